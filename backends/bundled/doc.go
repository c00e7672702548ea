// Package bundled holds what the MCP servers inside the program share. Each server is a package below it, and an
// ordinary backend: the router spawns and supervises it like any other.
package bundled
