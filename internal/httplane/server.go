package httplane

import (
	"context"
	"net"
	"net/http"
	"sync"
)

// Server runs an http.Server, with the lane before it.
type Server struct {
	plain *http.Server

	stopping, stopped context.Context // end at Shutdown and at Close
	shutdown, close   func()

	mu    sync.Mutex // orders the start of a lane before the wait for them all
	lanes sync.WaitGroup
}

// New takes over a server. The lane uses its Handler, and its ReadHeaderTimeout and IdleTimeout, which must be set.
func New(plain *http.Server) *Server {
	s := &Server{plain: plain}
	s.stopped, s.close = context.WithCancel(context.Background())
	s.stopping, s.shutdown = context.WithCancel(s.stopped)
	return s
}

// Serve is http.Server.Serve.
func (s *Server) Serve(listener net.Listener) error {
	exit := &exitRamp{listener, make(chan accepted), s.stopping.Done()}
	go func() {
		for {
			conn, err := listener.Accept()
			if err == nil {
				s.enter(conn, exit)
			} else if !exit.send(accepted{err: err}) { // net/http decides whether to go on, and when
				return
			}
		}
	}()
	return s.plain.Serve(exit)
}

func (s *Server) enter(conn net.Conn, exit *exitRamp) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping.Err() != nil {
		_ = conn.Close()
		return
	}
	s.lanes.Go(func() {
		unread, leaves := newLane(s, conn).run()
		if !leaves || !exit.send(accepted{conn: &rewound{conn, unread}}) {
			_ = conn.Close()
		}
	})
}

// Shutdown is http.Server.Shutdown.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	s.shutdown()
	s.mu.Unlock()
	err := s.plain.Shutdown(ctx)
	empty := make(chan struct{})
	go func() {
		s.lanes.Wait()
		close(empty)
	}()
	select {
	case <-empty:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close is http.Server.Close.
func (s *Server) Close() error {
	s.close()
	return s.plain.Close()
}

// exitRamp is the listener that net/http sees. It gives the connections that have left the lane.
type exitRamp struct {
	net.Listener
	next   chan accepted
	closed <-chan struct{}
}

type accepted struct {
	conn net.Conn
	err  error
}

func (r *exitRamp) send(a accepted) bool {
	select {
	case r.next <- a:
		return true
	case <-r.closed:
		return false
	}
}

func (r *exitRamp) Accept() (net.Conn, error) {
	select {
	case a := <-r.next:
		return a.conn, a.err
	case <-r.closed:
		return nil, http.ErrServerClosed
	}
}

// rewound is a connection with the bytes put back that the lane has read and not used.
type rewound struct {
	net.Conn
	unread []byte
}

func (c *rewound) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		c.unread = nil
		return c.Conn.Read(p)
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *rewound) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}
