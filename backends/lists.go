package backends

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Listing is what a running server offers: its tools and prompts, or its resources and templates.
// The two halves come apart because resources can be many and slow, and calls need not wait for them.
type Listing struct {
	Lists        map[wire.List][]wire.Raw // as the server sent them
	Capabilities wire.Raw
	Instructions string
	Eras         Eras
	Kind         string // of the client that the server was told it has
	Changed      bool   // it was read again while the server ran
}

type listPair [2]wire.List

var (
	toolLists     = listPair{wire.Tools, wire.Prompts}
	resourceLists = listPair{wire.Resources, wire.Templates}
)

const (
	relistEvery = 400 * time.Millisecond // however many changes a server announces
	minListTTL  = 30 * time.Second
	graceTime   = 2 * time.Second // for a list that the server may not know at all
	maxListSize = 128 << 20
	maxPages    = 10_000
)

// listChanged notes an announcement, if method is one.
func (r *run) listChanged(method string) {
	for _, pair := range [...]listPair{toolLists, resourceLists} {
		if method != wire.Lists[pair[0]].Changed && method != wire.Lists[pair[1]].Changed {
			continue
		}
		r.stale[pair] = true
		if r.listed == nil {
			r.listed = make(chan struct{})
		}
		select {
		case r.changed <- struct{}{}:
		default:
		}
	}
}

// Relisting returns a channel that is closed once a change that the server has announced is read, or nil if there is none.
func (b *Backend) Relisting() (done <-chan struct{}) {
	b.update(func() {
		if b.run != nil {
			done = b.run.listed
		}
	})
	return done
}

// keepListed reads the resources, and then each list again when it changes, until the run ends.
func (r *run) keepListed() {
	b := r.backend
	go r.relist(resourceLists)
	for pace := rate.NewLimiter(rate.Every(relistEvery), 1); ; {
		var expired <-chan time.Time
		b.update(func() {
			if r.listTTL > 0 {
				expired = time.After(max(r.listTTL, minListTTL))
			}
		})
		select {
		case <-r.changed:
		case <-expired:
			b.update(func() { r.stale[toolLists], r.stale[resourceLists] = true, true })
		case <-r.ctx.Done():
		}
		if pace.Wait(r.ctx) != nil {
			return
		}
		var stale []listPair
		var listed chan struct{}
		b.update(func() {
			stale, listed = slices.Collect(maps.Keys(r.stale)), r.listed
			clear(r.stale)
		})
		for _, pair := range stale {
			r.relist(pair)
		}
		b.update(func() {
			if listed != nil {
				close(listed)
				r.listed = nil
				if len(r.stale) > 0 {
					r.listed = make(chan struct{})
				}
			}
		})
	}
}

// relist reads lists whose failure leaves the last ones in force.
func (r *run) relist(pair listPair) {
	if err := r.list(pair); err != nil && r.ctx.Err() == nil {
		r.backend.log.note("%v", err)
	}
}

// list reads a pair of lists and gives them to the users.
func (r *run) list(pair listPair) (err error) {
	defer func() { // a list is the server's own data, and must not end the router
		if cause := recover(); cause != nil {
			err = Panicked(cause)
		}
	}()
	b, turn := r.backend, &r.listing[pair[0]]
	turn.Lock()
	defer turn.Unlock()
	ctx, cancel := context.WithTimeout(r.ctx, b.def.Timeout+b.def.StartTimeout)
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)

	// The second of a pair is the lesser: a server that fails at it still has the first listed.
	lesser := make(chan []wire.Raw, 1)
	go func() {
		items, err := r.readList(ctx, pair[1])
		if err != nil && r.ctx.Err() == nil {
			b.log.note("%v", err)
		}
		lesser <- items
	}()
	first, err := r.readList(ctx, pair[0])
	if err != nil {
		return err
	}
	defer time.AfterFunc(graceTime, func() {
		giveUp(fmt.Errorf("it was not answered within %v after %s", graceTime, wire.Lists[pair[0]].Method))
	}).Stop()
	listing := &Listing{Lists: map[wire.List][]wire.Raw{pair[0]: first, pair[1]: <-lesser}, Changed: turn.taken}
	if err := context.Cause(r.ctx); err != nil {
		return err
	}
	turn.taken = true
	b.update(func() {
		listing.Capabilities, listing.Instructions, listing.Eras, listing.Kind = r.capabilities, r.instructions, b.eras, r.client.Kind
		for user := range b.users {
			b.then(func() { user.Listed(listing) })
		}
	})
	return nil
}

// readList reads every page of a list.
func (r *run) readList(ctx context.Context, list wire.List) (items []wire.Raw, err error) {
	info := wire.Lists[list]
	declared := r.offers(info.Capability)
	if !declared {
		if list != wire.Tools || len(wire.ParseObject(r.capabilities)) > 0 {
			return nil, nil
		}
		// A server that declares nothing at all has most likely forgotten its tools.
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, graceTime)
		defer cancel()
	}
	request, seen, size := wire.Request(nil, info.Method), map[string]bool{"": true}, 0
	for range maxPages {
		page, err := r.request(ctx, request)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.CodeNoMethod || err != nil && !declared {
			return items, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s failed: %w", info.Method, err)
		}
		items = append(items, wire.ParseArray(page.Body.Get(info.Member))...)
		size += page.Size()
		if size > maxListSize {
			break
		}
		cursor := page.Body.Text("nextCursor")
		if seen[cursor] { // there is none, or the server goes in a circle
			if list == wire.Tools {
				r.backend.update(func() { r.listTTL = time.Duration(wire.ParseNumber(page.Body.Get("ttlMs"))) * time.Millisecond })
			}
			return items, nil
		}
		seen[cursor] = true
		request = wire.Request(nil, info.Method, wire.Field("cursor", page.Body.Get("nextCursor")))
	}
	return nil, fmt.Errorf("%s has no end: it is over %d pages or %d MiB", info.Method, maxPages, maxListSize>>20)
}
