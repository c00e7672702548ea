package slackapi

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrLoading says that a long list is still being fetched.
var ErrLoading = errors.New("still loading in the background")

// A listing is the fetching of one of a workspace's whole lists, which can take minutes, and so outlives whoever asked first.
// Its fields are guarded by the client's mu.
type listing struct {
	at  time.Time // when the last fetch that reached the end began
	run *fetch    // non-nil while one runs
}

type fetch struct {
	done chan struct{}
	err  error // set before done is closed
}

// start begins a fetch unless one runs or the list is younger than maxAge. It returns nil if there is nothing to wait for.
func (c *Client) start(l *listing, maxAge time.Duration, load func(context.Context) error) *fetch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(l.at) < maxAge {
		return nil
	}
	if l.run != nil {
		return l.run
	}
	run := &fetch{done: make(chan struct{}), err: c.life.Err()}
	if run.err != nil {
		close(run.done)
		return run
	}
	l.run = run
	c.background.Go(func() {
		defer close(run.done)
		began := time.Now()
		run.err = load(WithPatience(c.life, time.Hour))
		c.mu.Lock()
		defer c.mu.Unlock()
		if l.run = nil; run.err == nil {
			l.at = began
		}
	})
	return run
}

// await waits for a fetch that uses method, for as long as ctx has patience.
func (c *Client) await(ctx context.Context, run *fetch, method, what string) error {
	if run == nil {
		return nil
	}
	check := time.NewTicker(100 * time.Millisecond)
	defer check.Stop()
	for until := patience(ctx); ; {
		select {
		case <-run.done:
			return run.err
		case <-ctx.Done():
			return ctx.Err()
		case <-check.C:
		}
		switch wait := c.held(method); {
		case wait > 0 && wait > time.Until(until):
			return fmt.Errorf("the list of %s is %w: %w", what, ErrLoading, rateLimitError(method, wait))
		case time.Now().After(until):
			return fmt.Errorf("the list of %s is %w; ask again in a minute, or give an ID", what, ErrLoading)
		}
	}
}
