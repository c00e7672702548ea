// Package web serves a router over HTTP: Streamable HTTP in both eras at /mcp, and the older HTTP+SSE at /sse.
//
// A request passes the guard in server.go, which finds its credential, and then has its body read in post.go. A legacy
// message goes to the session that its header names. A modern one is checked in modern.go and goes to the one session
// of its credential. Whatever the router sends back waits in an outbox for the goroutine that writes the response, so
// a slow client holds up nobody.
package web
