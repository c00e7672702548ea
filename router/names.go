package router

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// A name that is not listed may belong to a backend whose list is still to come. This file waits for that, and says why
// if the name stays unknown.

// relistWait is how long a name that is not listed waits for a change that its backend has announced.
const relistWait = time.Second

// waitsFor returns what has to end before a name can be called unknown.
func (s *Session) waitsFor(name string) []wait {
	waits := s.discoverFor(name)
	s.eachBackend(func(b *backends.Backend) {
		if done := b.Relisting(); done != nil {
			waits = append(waits, wait{done, time.Now().Add(relistWait)})
		}
	})
	return waits
}

// lookup finds a tool or a prompt by its listed name.
type lookup func(*view, string) *catalog.Entry

// afterListed calls then once a name is listed or can be called unknown, unless the call has ended.
func (c *call) afterListed(name string, find lookup, then func()) {
	s := c.session
	var waits []wait
	if find(s.view(), name) == nil {
		waits = s.waitsFor(name)
	}
	if len(waits) == 0 {
		then()
		return
	}
	c.aside(func() {
		s.awaitListed(s.ctx, waits, name, find)
		if c.isOpen() {
			then()
		}
	})
}

// awaitListed waits for all who might have a name as long as a list would, and after that only until one has it.
func (s *Session) awaitListed(ctx context.Context, waits []wait, name string, find lookup) {
	soon, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	await(soon, waits)

	ctx, found := context.WithCancel(ctx)
	defer found()
	var all sync.WaitGroup
	for _, w := range waits {
		all.Go(func() {
			await(ctx, []wait{w})
			if find(s.view(), name) != nil {
				found()
			}
		})
	}
	all.Wait()
}

// noTool says why a name cannot be called. A tool that is denied reads like one that does not exist.
func (s *Session) noTool(v *view, name string) error {
	if tool := v.Held(name); tool != nil {
		return heldBack(tool)
	}
	if err := s.whyUnlisted("tool", name); err != nil {
		return err
	}
	hint := ""
	if nearest := v.Nearest(name); len(nearest) > 0 {
		hint = "; the nearest are " + strings.Join(nearest, ", ")
	}
	return wire.Errorf(wire.CodeInvalidParams, "unknown tool %.100q%s", name, hint)
}

// whyUnlisted returns the trouble of a backend that a name could belong to, or nil.
func (s *Session) whyUnlisted(what, name string) error {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	for _, sl := range s.mayOwn(name) {
		if src := sl.source; src.unusable != nil && src.def.Prefix != "" {
			return wire.Errorf(wire.CodeInvalidParams, "unknown %s %.100q: backend %q is disabled: %v", what, name, sl.name, src.unusable)
		} else if src.failure != nil && sl.offer(catalog.ToolsHalf) == nil {
			return src.failure
		}
	}
	return nil
}
