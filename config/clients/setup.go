package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/socratic-shell/socratic-shell/config"
)

// Setup moves the servers of AI tools behind the router, and back.
type Setup struct {
	System
	Only []string // the AI tools, as in config.AITools; none means all that are installed
	Out  io.Writer

	// Confirm is asked once the changes have been shown, and again if they turn out otherwise. False changes nothing.
	Confirm func() (bool, error)

	// Name returns the listed name of a backend's tool.
	Name func(prefix, tool string) string

	// Fill starts these backends of cfg and saves their tools in the catalog. It calls done for each, one call at a time.
	Fill func(ctx context.Context, cfg *config.Config, backends []string, done func(backend string, listing Listing))
}

// Listing is what a backend said when asked for its tools.
type Listing struct {
	Tools      map[string]string // the listed names, by the backend's own
	Err        error
	NeedsLogin bool
}

// learned is what Fill found out about one server, which may have been tried under several names.
type learned struct {
	Listing
	names map[string]map[string]string // Listing.Tools, by backend
}

// A probe is a backend to try, and the project to try it in.
type probe struct {
	launch  launch
	backend string
	project string
}

var errDeclined = errors.New("declined")

// Run shows the plan and asks. Then it fills the catalog, makes backups and writes.
// An AI tool whose files cannot be read is left out, and is the error once the others are done.
func (s *Setup) Run(ctx context.Context) (err error) {
	if s.Only, err = checkIDs(s.Only); err != nil {
		return err
	}
	listings := map[launch]learned{}
	plan, err := s.makePlan(listings)
	if err != nil {
		return err
	}
	shown := new(Plan)
	if err := s.agree(plan, shown); err != nil || len(plan.changes) == 0 {
		return s.finish(plan, err)
	}
	journal, err := openJournal(s.Source)
	if err != nil {
		return err
	}
	defer journal.close()
	err = retryStale(func() error {
		for tried := true; tried; {
			fresh, err := s.makePlan(listings)
			if err != nil {
				return err
			}
			plan = fresh
			if tried, err = s.fill(ctx, plan, listings); err != nil {
				return err
			}
		}
		if err := s.agree(plan, shown); err != nil {
			return err
		}
		return plan.write(journal.record)
	})
	if err == nil && len(plan.changes) > 0 {
		fmt.Fprintf(s.Out, "\nDone. `socratic-shell setup --undo` takes it back. The files as they were are in %s.\n", s.short(journal.dir))
	}
	return s.finish(plan, err)
}

// agree shows what in plan has not been shown yet, adds it to shown, and asks if that includes a change.
func (s *Setup) agree(plan, shown *Plan) error {
	diff := plan.diffSince(shown)
	notes := slices.DeleteFunc(slices.Clone(plan.Notes), func(note string) bool { return slices.Contains(shown.Notes, note) })
	if diff != "" && len(shown.changes) > 0 {
		fmt.Fprint(s.Out, "\nThe plan for these files is now another:\n\n")
	}
	fmt.Fprint(s.Out, diff)
	if diff != "" && len(notes) > 0 {
		fmt.Fprintln(s.Out)
	}
	for _, note := range notes {
		fmt.Fprintln(s.Out, note)
	}
	shown.changes, shown.Notes = plan.changes, append(shown.Notes, notes...)
	if diff == "" {
		return nil
	}
	ok, err := s.Confirm()
	if err == nil && !ok {
		return errDeclined
	}
	return err
}

func (s *Setup) finish(plan *Plan, err error) error {
	switch {
	case errors.Is(err, errDeclined):
		fmt.Fprintln(s.Out, "\nNothing was changed.")
	case err != nil:
		return err
	case len(plan.changes) == 0:
		fmt.Fprintln(s.Out, "Nothing to change.")
	case len(plan.ToDo) > 0:
		fmt.Fprintln(s.Out, "\nLeft for you to do:")
		for _, line := range plan.ToDo {
			fmt.Fprintln(s.Out, "  "+line)
		}
	}
	return errors.Join(plan.faults...)
}

// fill tries the plan's backends that have not been tried, and reports whether there were any.
func (s *Setup) fill(ctx context.Context, plan *Plan, listings map[launch]learned) (bool, error) {
	byDir := map[string][]string{}
	launches := map[string]launch{}
	for _, p := range plan.probes {
		if _, tried := listings[p.launch].names[p.backend]; !tried && launches[p.backend] == "" {
			if !exists(p.project) {
				p.project = ""
			}
			byDir[p.project], launches[p.backend] = append(byDir[p.project], p.backend), p.launch
		}
	}
	if len(launches) > 0 {
		fmt.Fprintln(s.Out, "\nListing the servers' tools:")
	}
	count := 0
	for _, dir := range sortedKeys(byDir) {
		source := s.Source
		source.Dir, source.NoProject = cmp.Or(dir, source.Dir), true
		cfg, err := config.LoadText(source, plan.config)
		if err != nil {
			return false, err
		}
		s.Fill(ctx, cfg, byDir[dir], func(backend string, listing Listing) {
			known := listings[launches[backend]]
			if known.names == nil {
				known.names = map[string]map[string]string{}
			}
			known.Listing, known.names[backend] = listing, listing.Tools
			listings[launches[backend]] = known

			outcome := fmt.Sprint(len(listing.Tools), " tools")
			if listing.Err != nil {
				outcome = cfg.Backend(backend).Mask(listing.Err.Error())
			}
			count++
			fmt.Fprintf(s.Out, "  [%d/%d] %s: %s\n", count, len(launches), backend, outcome)
		})
		if ctx.Err() != nil {
			return false, errors.New("interrupted; nothing was changed")
		}
	}
	return count > 0, nil
}
