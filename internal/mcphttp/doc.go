// Package mcphttp holds what the programs on either end of MCP over HTTP have in common: the headers and how their values
// are written, the reading of server-sent events, and an HTTP client that keeps credentials on their origin.
package mcphttp
