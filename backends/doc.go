// Package backends runs one MCP server for the sessions that use it: it starts the server when a call needs it,
// forwards calls, watches its health, and explains its failures.
//
// A [Backend] has one lock, taken through update, and at most one run (a process or a connection) that takes new calls.
// call.go follows a call in, receive.go follows its reply out, and life.go decides when a run begins and ends.
package backends
