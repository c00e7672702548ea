// Package router is one MCP server made of many: it decides which backend gets each message of a client.
//
// A [Router] holds the config and what is known of each backend's lists. A [Session] is one client, with backends of
// its own. Every front (stdio, HTTP, the broker's socket, a command, a hook) gives a session messages through
// [Session.Handle], with the peer that replies go to.
//
// A tool call goes from session.go through tools.go and call.go to package backends, and its reply comes back through
// call.go. What a backend asks the client is in questions.go, and in bridge.go when the two are of different eras.
//
// Router.mu guards what is listed, and Session.mu the open calls. A backend calls back into both, so none of its
// methods is called with either held.
package router
