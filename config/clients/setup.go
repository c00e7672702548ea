package clients

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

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

	// List starts a backend and saves its tools in the catalog. Several calls run at once.
	List func(ctx context.Context, cfg *config.Config, backend *config.Backend) Listing
}

var errDeclined = errors.New("declined")

// Run shows the plan and asks. Then it fills the catalog, makes backups and writes.
// An AI tool whose files cannot be read is left out, and is the error once the others are done.
func (s *Setup) Run(ctx context.Context) (err error) {
	if s.Only, err = checkIDs(s.Only); err != nil {
		return err
	}
	journal, err := readJournal(s.Source)
	if err != nil {
		return err
	}
	listings := map[launch]learned{}
	for _, server := range journal.Logins {
		listings[server] = learned{Listing: Listing{NeedsLogin: true}}
	}
	plan, err := s.makePlan(listings)
	if err != nil {
		return err
	}
	shown := new(Plan)
	if err := s.agree(plan, shown); err != nil || len(plan.changes) == 0 {
		return s.finish(plan, err)
	}
	if journal, err = openJournal(s.Source); err != nil {
		return err
	}
	defer journal.close()
	if _, err := s.fill(ctx, plan, listings); err != nil {
		return err
	}
	steps := len(journal.Steps)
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
		if err := errors.Join(s.agree(plan, shown), journal.noteLogins(listings)); err != nil {
			return err
		}
		return plan.write(func(c change) error {
			if c.client == "" && c.before != nil {
				_ = os.Chmod(c.path, 0o600) // it is about to hold the servers' secrets
			}
			return journal.record(c)
		})
	})
	if err != nil && len(journal.Steps) > steps {
		return fmt.Errorf("%w\nSome files have been changed. Mend this and run setup again, or take them back with `socratic-shell setup --undo`", err)
	}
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
		fmt.Fprint(s.Out, "\nThe plan has changed for these files:\n\n")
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
	todo := func(heading string) {
		if lines := plan.ToDo(); len(lines) > 0 {
			fmt.Fprintf(s.Out, "\n%s\n  %s\n", heading, strings.Join(lines, "\n  "))
		}
	}
	switch {
	case errors.Is(err, errDeclined):
		todo("This would be left for you to do:")
		fmt.Fprintln(s.Out, "\nNothing was changed.")
	case err != nil:
		return err
	case len(plan.changes) == 0:
		fmt.Fprintln(s.Out, "Nothing to change.")
	default:
		todo("Left for you to do:")
	}
	return errors.Join(plan.faults...)
}
