package backends

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/socratic-shell/socratic-shell/backends/process"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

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
	out := &output{File: p.Stdout, drained: make(chan struct{})}
	go func() {
		defer close(out.drained)
		defer out.Close()
		_ = wire.ReadLines(out, limit, to) // how the process ended says more
	}()
	go func() {
		to.Closed(awaitEnd(p, out, pipe.Broken()))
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

// output is a process's stdout.
type output struct {
	*os.File
	turns   atomic.Int64  // rises as a read begins and as it ends, so it is odd while one waits
	drained chan struct{} // closed when all that it held has been handled
}

func (o *output) Read(p []byte) (int, error) {
	o.turns.Add(1)
	defer o.turns.Add(1)
	return o.File.Read(p)
}

// longestRest bounds the wait for the output of a process that has exited, which a child of its own may go on adding to.
const longestRest = 5 * time.Second

// awaitRest returns once the output has ended or is silent. The time that a large last reply takes to handle is no silence.
func (o *output) awaitRest() {
	for range longestRest / exitGrace {
		before := o.turns.Load()
		select {
		case <-o.drained:
			return
		case <-time.After(exitGrace):
		}
		if before%2 == 1 && o.turns.Load() == before {
			return
		}
	}
}

// awaitEnd returns why a process can no longer be talked to, once that is so.
func awaitEnd(p *process.Process, out *output, deaf <-chan struct{}) error {
	select {
	case <-deaf:
		select {
		case <-p.Exited():
			return awaitEnd(p, out, nil)
		case <-time.After(2 * exitGrace):
			return errors.New("it closed its stdin")
		}
	case <-p.Exited():
		out.awaitRest()
	case <-out.drained:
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
