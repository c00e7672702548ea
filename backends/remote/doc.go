// Package remote connects to an MCP server over HTTP, and makes it look like one on stdio: see [Dial].
//
// It speaks Streamable HTTP in both eras, taking the era from each request, and falls back to the HTTP+SSE transport of
// 2024-11-05. It owns what HTTP adds to the messages: headers, the session, streams and their resumption, and the order of
// messages that travel on separate connections. Handshakes, timeouts and sending again are left to its caller, which it
// tells for each lost request whether the server can have acted on it.
package remote
