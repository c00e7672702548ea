// Package webtest starts the built program as an HTTP server, and speaks raw frames to it. Like package mcptest, on which
// it builds, it shares no code with the router.
package webtest
