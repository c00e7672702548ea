package slackapi

import (
	"net/http"
	"time"
)

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = Parallel
	// A post on a connection that the other end has just dropped cannot be repeated, so idle ones are let go early.
	transport.IdleConnTimeout = 20 * time.Second
	return transport
}
