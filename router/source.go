package router

import (
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// source is what the router knows of one enabled backend, for all its sessions. Router.mu guards it.
type source struct {
	def      *config.Backend
	located  bool
	unusable error // its entry is wrong or its program is missing, so it is not listed
	dropped  bool  // the config no longer has it

	store    catalog.Store
	loaded   [2]bool           // by catalog.Half
	saved    [2]*catalog.Saved // nil where the lists are not known
	approved *catalog.Baseline // nil unless it is pinned

	discovery         *discovery // non-nil while its lists are being fetched
	asked             [2]bool    // a list has already had this half fetched
	failure           error      // why the last discovery failed, until one works
	failedAt          time.Time
	backoff           backoff.BackOff
	triedWithoutLogin bool // when its last retry began
	retry             *time.Timer
}

// locate finds out whether a source can be run, and where its lists are saved. r.mu is held.
func (r *Router) locate(src *source) {
	def := src.def
	src.approved = nil
	if def.Pin {
		src.approved = catalog.BaselineOf(r.config, def).Load()
	}
	if src.located {
		return
	}
	var program string
	src.unusable = def.Err
	switch {
	case def.Err != nil:
	case def.Binary != "":
		if program, src.unusable = def.LookPath(); src.unusable != nil {
			r.awaitInstall()
		}
	case def.URL == "":
		program, _ = os.Executable() // only for its date
	}
	if src.unusable != nil {
		r.warn("backend disabled", "backend", def.Name, "cause", src.unusable.Error())
		return
	}
	src.located, src.store = true, catalog.NewStore(r.config, def, program)
}

// lists returns one half of what is known of the source, or nil. r.mu is held.
func (src *source) lists(half catalog.Half) *catalog.Saved {
	if !src.loaded[half] && src.located {
		src.loaded[half], src.saved[half] = true, src.store.Load(half)
	}
	return src.saved[half]
}

// loadLists reads the saved tools of several backends side by side, since that is most of a session's start. r.mu is held.
func loadLists(slots []*slot) {
	var loading errgroup.Group
	loading.SetLimit(runtime.GOMAXPROCS(0))
	for _, sl := range slots {
		if src := sl.source; src.located && !src.loaded[catalog.ToolsHalf] {
			loading.Go(func() error {
				src.lists(catalog.ToolsHalf)
				return nil
			})
		}
	}
	_ = loading.Wait() // none fails
}

// lacks reports whether a half of the lists has yet to be fetched. r.mu is held.
func (src *source) lacks(half catalog.Half) bool {
	tools := src.lists(catalog.ToolsHalf)
	return src.located && (tools == nil || half == catalog.ResourcesHalf && tools.Full.Has("resources") && src.lists(half) == nil)
}

func (src *source) eras() backends.Eras {
	if saved := src.lists(catalog.ToolsHalf); saved != nil {
		return saved.Eras
	}
	return backends.Eras{}
}

func (src *source) drop(then func(func())) {
	src.dropped = true
	if src.retry != nil {
		src.retry.Stop()
	}
	if d := src.discovery; d != nil {
		then(func() { d.end(nil) })
	}
}

func halfOf(listing *backends.Listing) catalog.Half {
	if _, ok := listing.Lists[wire.Tools]; ok {
		return catalog.ToolsHalf
	}
	return catalog.ResourcesHalf
}

func describeRepairs(offer *catalog.Offer) string {
	const shown = 10
	n := len(offer.Problems)
	return fmt.Sprintf("some clients would refuse its list, so it was repaired in %s: %s",
		english.Plural(n, "place", ""), strings.Join(offer.Problems[:min(n, shown)], " | "))
}

// adopt turns what a backend has listed into an offer, and saves it unless it is a session's own affair.
// full says that the backend was told of every capability. publish is called under r.mu, with the source up to date.
func (r *Router) adopt(src *source, listing *backends.Listing, full bool, publish func(*catalog.Offer)) {
	half := halfOf(listing)
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return
	}
	r.saving.Add(1)
	defer r.saving.Done()
	cfg, def, saved, approved := r.config, src.def, src.lists(half), src.approved
	r.mu.Unlock()

	offer := saved.For(listing.Kind)
	isNew := offer == nil || offer.Digest != catalog.Digest(listing.Lists, listing.Capabilities, listing.Instructions)
	if isNew {
		offer = catalog.NewOffer(listing.Lists, listing.Capabilities, listing.Instructions)
		if len(offer.Problems) > 0 {
			slog.Warn(def.Mask(describeRepairs(offer)), "backend", def.Name)
		}
	}
	private := r.options.ManyClients && listing.Changed && !full
	if half == catalog.ToolsHalf && (isNew && !private || def.Pin) {
		baseline, err := catalog.BaselineOf(cfg, def).Observe(offer)
		approved = baseline
		if err != nil {
			slog.Warn("changes of tools cannot be noted", "backend", def.Name, "cause", err)
		}
	}
	next := saved
	if !private && (half == catalog.ToolsHalf || offer.Has("resources")) {
		next = saved.With(offer, listing.Kind, full, listing.Eras)
		if next != saved {
			if err := src.store.Save(half, next); err != nil {
				slog.Warn("the list cannot be saved, so the next session will start the backend for it", "backend", def.Name, "cause", err)
			}
			go r.prune.Do(func() { catalog.Prune(cfg.Home) })
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if next != saved {
		src.saved[half] = next
	}
	if def.Pin && half == catalog.ToolsHalf {
		src.approved = approved
	}
	publish(offer)
}
