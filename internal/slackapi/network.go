package slackapi

import (
	"net/http"
	"time"
)

// NewTransport returns the transport that a client has by default, for a caller to adjust.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = Parallel
	// A post on a connection that the other end has just dropped cannot be repeated, so idle ones are let go early.
	transport.IdleConnTimeout = 20 * time.Second
	return transport
}
