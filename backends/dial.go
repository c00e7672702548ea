package backends

import (
	"context"
	"errors"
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
		return wire.NewPipe(b.host.Builtin(), limit, to), nil
	}
	program, err := b.def.LookPath()
	if err != nil {
		return nil, err
	}
	if b.def.Share != config.ShareSession && b.purpose != ForSharing {
		approved := ""
		if b.def.Pin {
			approved = b.host.ApprovalFile(b.def)
		}
		conn, err := shared.Dial(ctx, b.host.Home, b.def, program, approved, limit)
		if err == nil {
			// The broker has checked each frame against the limit, and may have added a little to it.
			return brokerPipe{wire.NewPipe(conn, 2*limit, brokerListener{to})}, nil
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		slog.Warn("no broker can be had, so this session runs the backend itself", "backend", b.def.Name, "cause", err)
	}
	return b.spawn(ctx, program, limit, to)
}

// brokerPipe leads to a shared process. The broker speaks both eras, and explains that process's failures itself.
type brokerPipe struct{ wire.Pipe }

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
	place, err := b.host.takePlace(ctx, b.def.Name, b.purpose == ForDiscovery)
	if err != nil {
		return nil, err
	}
	spec := process.Spec{Path: path, Args: b.def.Args, Dir: b.def.Dir, Detach: b.def.Detach, Stderr: b.log}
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
		to.Closed(awaitEnd(p, drained))
		<-p.Exited()
		b.host.freePlace(place)
		b.log.end()
	}()
	return pipe, nil
}

// awaitEnd returns why a process can no longer be talked to, once that is so.
func awaitEnd(p *process.Process, drained <-chan struct{}) error {
	select {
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
