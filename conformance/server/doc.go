// Package server runs the server scenarios of the official MCP conformance suite against `serve --http`. It has only
// tests, which skip unless CONFORMANCE_SUITE names the suite's folder; ../run sets that.
//
// The scenarios call tools of fixed names, which the Go SDK's everything-server has, so that is the router's backend.
// Each revision's scenarios run three times: with the backend held to the same era, to the other, and left to choose.
package server
