package router

import (
	"context"
	"io"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// A session on a stream ends within 400 ms of its input, since AI tools kill a server soon after that.
const (
	lastReplies = 200 * time.Millisecond // for a script that writes its requests and closes the pipe
	lastWrites  = 50 * time.Millisecond
)

// Serve runs one session on a stream of lines, such as stdio, until the input or ctx ends.
// A read that is under way is left behind: the caller closes in, or exits.
func (r *Router) Serve(ctx context.Context, options SessionOptions, in io.Reader, out io.Writer) error {
	limit := r.host.MaxMessageSize()
	writer := wire.NewWriter(out, 2*limit)
	defer writer.Close()
	options.Peer = writer
	s, err := r.Open(options)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- wire.ReadLines(in, limit, streamFront{s, writer}) }()
	select {
	case err = <-ended:
		within(lastReplies, s.Drain)
	case <-ctx.Done():
	case <-s.Done():
	}
	s.Close()
	within(lastWrites, writer.Drain)
	return err
}

func within(limit time.Duration, do func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	do(ctx)
}

type streamFront struct {
	session *Session
	writer  *wire.Writer
}

func (f streamFront) Receive(m *wire.Message) { f.session.Handle(m, f.writer) }

func (f streamFront) Reject(bad *wire.BadFrame) { f.session.Reject(bad, f.writer) }
