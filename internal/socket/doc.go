// Package socket places the local sockets by which one user's routers find each other.
package socket
