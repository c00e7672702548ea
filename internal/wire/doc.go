// Package wire moves JSON-RPC messages without decoding them.
//
// [ReadLines] cuts a stream into frames and scans each once into a [Message]: the envelope, and the members of its params
// or result as raw JSON. A router edits the few members that it owns and hands the message to a [Writer], which splices
// the pieces together again. Whatever was not edited leaves byte for byte as it came.
//
// What differs between revisions of MCP is in revision.go and translate.go.
package wire
