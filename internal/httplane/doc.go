// Package httplane gives an http.Server a fast lane for small POSTs.
//
// For each request, net/http starts a goroutine that watches the connection, stops it again, and sets several timers.
// Together they wake other threads more often than a whole tool call does. The lane does without: it keeps a connection
// on one goroutine, and watches it only if the handler turns out to be slow.
//
// The lane takes only the plainest request: an HTTP/1.1 POST of a stated length that fits in its buffer, as read by
// http.ReadRequest. At anything else, valid or not, it gives the connection to net/http for good, with no byte consumed.
// So what is refused, and how, is still for net/http to decide.
//
// A handler in the lane must set its own Content-Type, and may send no 1xx status and no trailer. It must neither change
// nor keep its request, whose context ends with the connection.
package httplane
