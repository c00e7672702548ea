// Package httpguard stands before every HTTP server of the program. It keeps web pages out, wants a bearer token, and caps bodies.
//
// A server on loopback is within reach of any page that the user opens. The Origin check refuses such a page's own requests, and
// the Host check refuses one whose name was pointed at 127.0.0.1 after it loaded.
package httpguard
