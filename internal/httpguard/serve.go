package httpguard

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// Serve answers requests until ctx ends. Then it takes no new ones, and gives those in flight up to drain to finish.
// A GET may be a stream that would never finish, so its context ends as soon as the other requests have.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, drain time.Duration) error {
	streams, endStreams := context.WithCancel(context.Background())
	defer endStreams()
	var working sync.RWMutex // read-locked by each request that is not a GET
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				defer context.AfterFunc(streams, cancel)()
				r = r.WithContext(ctx)
			} else {
				working.RLock()
				defer working.RUnlock()
			}
			handler.ServeHTTP(w, r)
		}),
	}
	server.RegisterOnShutdown(func() {
		working.Lock()
		defer working.Unlock()
		endStreams()
	})
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer server.Close()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), drain)
	defer cancel()
	_ = server.Shutdown(grace) // what outlasts the drain is cut by Close
	return nil
}
