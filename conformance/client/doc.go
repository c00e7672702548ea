// Package client runs the client scenarios of the official MCP conformance suite, in which the router is the client of
// the suite's servers. It has only tests, which skip unless CONFORMANCE_SUITE names the suite's folder; ../run sets that.
//
// For each scenario the suite starts the test binary as a driver, which plays the user and their AI tool: it writes a
// config, runs serve, calls tools, and runs login when it is told to.
package client
