package backends

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/socratic-shell/socratic-shell/backends/process"
	"github.com/socratic-shell/socratic-shell/backends/remote"
	"github.com/socratic-shell/socratic-shell/backends/shared"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// dial opens a pipe to the server. Nothing else in the package knows what carries it.
func (b *Backend) dial(ctx context.Context, to wire.Listener) (wire.Pipe, error) {
	limit := b.host.MaxMessageSize()
	switch {
	case b.def.URL != "":
		return remote.Dial(b.def, b.host.Home, limit, to)
	case b.def.Binary == "":
		conn := b.host.Builtin()
		return wire.NewPipe(conn, conn, limit, to), nil
	}
	program, err := b.def.LookPath()
	if err != nil {
		return nil, err
	}
	if b.def.Share != config.ShareSession && b.purpose != ForSharing {
		hello := shared.NewHello(b.def, program, limit)
		if b.def.Pin {
			hello.Approved = b.host.ApprovalFile(b.def)
		}
		b.update(func() { hello.Eras = []byte(wire.Marshal(b.eras)) })
		hello.Pipes = !b.host.Polled
		stream, err := shared.Dial(ctx, b.host.Home, hello)
		if err == nil {
			// The broker has checked each frame against the limit, and may have added a little to it.
			return brokerPipe{wire.NewPipe(stream.In, stream.Out, 2*limit, brokerListener{to})}, nil
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		slog.Warn("no broker can be had, so this session runs the backend itself", "backend", b.def.Name, "cause", err)
	}
	return b.spawn(ctx, program, limit, to)
}

// brokerPipe leads to a shared process. The broker speaks both eras, and explains that process's failures itself.
type brokerPipe struct{ wire.Pipe }

func (r *run) isBrokered() bool {
	_, ok := r.pipe.(brokerPipe)
	return ok
}

// KeyEras is where the broker's opening gives, in _meta, what it has found out about its server. It saves nothing itself.
const KeyEras = "socratic-shell/eras"

// ErrToolChanged is how the broker hands back a call that it has not run, because the start that the call waited for
// showed another definition of the tool. The session reads the list again, and decides by its own rules.
var ErrToolChanged = &wire.Error{Code: wire.CodeInternal, Message: "the tool was not called: it changed as its shared backend was restarted"}

type brokerListener struct{ wire.Listener }

func (l brokerListener) Closed(error) {
	l.Listener.Closed(errors.New("the broker that held its shared process has ended"))
}

// exitGrace is how long the end of a process's output and its exit wait for each other. Replies may still lie in the
// pipe when it exits, and a child of its own may keep the pipe open for ever.
const exitGrace = 300 * time.Millisecond

// processPipe is a Pipe to a process's stdin and stdout.
type processPipe struct {
	*wire.Writer
	process *process.Process
	leave   func()
}

func (b *Backend) spawn(ctx context.Context, path string, limit int, to wire.Listener) (wire.Pipe, error) {
	var yield func()
	if b.purpose == ForDiscovery {
		yield = b.yield
	}
	place, err := b.host.takePlace(ctx, b.def.Name, yield)
	if err != nil {
		return nil, err
	}
	spec := process.Spec{Path: path, Args: b.def.Args, Dir: b.def.Dir, Detach: b.def.Detach, Stderr: b.log, Polled: b.host.Polled}
	b.update(func() { spec.Env = b.environ })
	b.log.begin()
	p, err := process.Start(spec)
	if err != nil {
		b.host.freePlace(place)
		return nil, err
	}
	pipe := &processPipe{wire.NewWriter(p.Stdin, limit), p, func() { b.host.leavePlace(place) }}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer p.Stdout.Close()
		_ = wire.ReadLines(p.Stdout, limit, to) // how the process ended says more
	}()
	go func() {
		to.Closed(awaitEnd(p, drained, pipe.Broken()))
		<-p.Exited()
		b.host.freePlace(place)
		b.log.end()
	}()
	return pipe, nil
}

// yield gives up the reading of the lists, for a call that needs the place of its process.
func (b *Backend) yield() {
	b.update(func() {
		b.failWaiting(b.failure(fmt.Errorf("%w, and a call needed its place while it was starting", errNoPlace)))
		b.close()
	})
}

// awaitEnd returns why a process can no longer be talked to, once that is so.
func awaitEnd(p *process.Process, drained, deaf <-chan struct{}) error {
	select {
	case <-deaf:
		select {
		case <-p.Exited():
			return awaitEnd(p, drained, nil)
		case <-time.After(2 * exitGrace):
			return errors.New("it closed its stdin")
		}
	case <-p.Exited():
		select {
		case <-drained:
		case <-time.After(exitGrace):
		}
	case <-drained:
		select {
		case <-p.Exited():
		case <-time.After(exitGrace):
			return errors.New("it closed its stdout")
		}
	}
	return p.Err()
}

func (p *processPipe) Close() error {
	defer p.process.Stop()
	p.leave()
	return p.Writer.Close()
}
