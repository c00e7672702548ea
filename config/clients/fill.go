package clients

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/inert"
)

// Listing is what a backend said when asked for its tools.
type Listing struct {
	Tools      map[string]string // the listed names, by the backend's own
	Err        error
	NeedsLogin bool
}

// learned is what is known of one server, which may have been tried under several names.
type learned struct {
	Listing
	names map[string]map[string]string // Listing.Tools, by backend
	lacks string                       // a variable that it used to inherit, and seems to need
}

// A probe is a backend to try, and the project to try it in.
type probe struct {
	launch  launch
	backend string
	project string
}

// fill tries the plan's backends that have not been tried, and reports whether there were any.
func (s *Setup) fill(ctx context.Context, plan *Plan, listings map[launch]learned) (bool, error) {
	var probes []probe
	configs := map[string]*config.Config{}
	for _, p := range plan.probes {
		if _, tried := listings[p.launch].names[p.backend]; tried || slices.ContainsFunc(probes, func(other probe) bool { return other.backend == p.backend }) {
			continue
		}
		if probes = append(probes, p); configs[p.project] != nil {
			continue
		}
		source := s.Source
		if source.NoProject = true; exists(p.project) {
			source.Dir = p.project
		}
		var err error
		if configs[p.project], err = config.LoadText(source, plan.config); err != nil {
			return false, err
		}
	}
	if len(probes) > 0 {
		fmt.Fprintf(s.Out, "\nListing the tools of %s. A first download can take minutes.\n", english.Plural(len(probes), "server", ""))
	}
	const atOnce = 8
	var group errgroup.Group
	group.SetLimit(atOnce)
	var mu sync.Mutex
	count := 0
	for _, p := range probes {
		group.Go(func() error {
			def := configs[p.project].Backend(p.backend)
			listing := s.List(ctx, configs[p.project], def)
			if ctx.Err() != nil {
				return errors.New("interrupted; nothing was changed")
			}
			mu.Lock()
			defer mu.Unlock()
			known := learned{listing, listings[p.launch].names, s.lacks(def, listing.Err)}
			if known.names == nil {
				known.names = map[string]map[string]string{}
			}
			known.names[p.backend], listings[p.launch] = listing.Tools, known

			outcome := english.Plural(len(listing.Tools), "tool", "")
			if listing.Err != nil {
				outcome = strings.ReplaceAll(inert.Log(def.Mask(listing.Err.Error())), "\n", "\n      ")
			}
			count++
			fmt.Fprintf(s.Out, "  [%d/%d] %s: %s\n", count, len(probes), p.backend, outcome)
			return nil
		})
	}
	return len(probes) > 0, group.Wait()
}

// lacks returns a variable that a backend's arguments or its failure speak of, and that the router keeps from it because
// another entry names it.
func (s *Setup) lacks(def *config.Backend, failure error) string {
	if def.Binary == "" {
		return ""
	}
	environ := s.Source.Environ
	if environ == nil {
		environ = os.Environ()
	}
	spoken := fmt.Sprint(def.Args, failure)
	for _, pair := range environ {
		name, _, _ := strings.Cut(pair, "=")
		if name != "" && strings.Contains(spoken, name) && !slices.ContainsFunc(def.Environ, func(has string) bool { return strings.HasPrefix(has, name+"=") }) {
			return name
		}
	}
	return ""
}
