// Package shared is a session's side of the broker: it finds the broker, starts one if there is none, and asks it
// for a backend that other sessions use too.
//
// A connection begins with one line, a [Hello], and the broker's answer [Welcome]. From then on it is MCP, with the
// broker as the server.
package shared
