// Package broker holds the backends that sessions share. It is the router on a private socket: one Router for each
// distinct definition, with a session for each connection. The first session that needs it starts it, and it leaves
// after the last.
package broker
