package clients

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

// A Plan is a set of changes to files, and what there is to say about them.
type Plan struct {
	Notes []string // what happens, and why

	system  System
	todos   []string
	restart []string // the AI tools whose files change
	changes []change // in the order of writing
	faults  []error  // of the AI tools that had to be left out

	config []byte  // socratic.toml as it will be
	probes []probe // the backends that servers move to
}

// A change replaces one file. A file that does not exist is nil.
type change struct {
	path          string
	before, after []byte
	seed          string // what a new file started from, if not from nothing
	client        string // "" for socratic.toml
}

func (p *Plan) add(c change) { p.changes = append(p.changes, c) }

// addFile adds a file's edits, and reports whether it had any.
func (p *Plan) addFile(f *file, c *client) bool {
	after := f.bytes()
	if bytes.Equal(after, f.raw) {
		return false
	}
	p.add(change{path: f.path, before: f.raw, after: after, client: c.id})
	p.restart = append(p.restart, c.title)
	return true
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = appendNew(p.Notes, fmt.Sprintf(format, args...))
}

func (p *Plan) todo(format string, args ...any) {
	p.todos = appendNew(p.todos, fmt.Sprintf(format, args...))
}

func appendNew(lines []string, line string) []string {
	if slices.Contains(lines, line) {
		return lines
	}
	return append(lines, line)
}

// ToDo returns what is left for the user, once the changes are made.
func (p *Plan) ToDo() []string {
	if len(p.restart) == 0 {
		return p.todos
	}
	return append([]string{"Restart " + english.WordSeries(distinct(p.restart), "and") + "."}, p.todos...)
}

func (p *Plan) installHooks(c *client, f *file, program string) {
	had := f.at("hooks").raw()
	p.system.writeHooks(f, c, program)
	if !bytes.Equal(had, f.at("hooks").raw()) && c.afterHooks != "" {
		p.todo("%s: %s", c.title, c.afterHooks)
	}
}

// Files returns the paths of the files that change.
func (p *Plan) Files() []string {
	paths := make([]string, len(p.changes))
	for i, c := range p.changes {
		paths[i] = c.path
	}
	return paths
}

// Diff returns the changes as a unified diff, with secrets masked.
func (p *Plan) Diff() string { return p.diffSince(new(Plan)) }

// diffSince is Diff for the files whose edits are not those in an earlier plan.
func (p *Plan) diffSince(shown *Plan) string {
	var diffs []string
	for _, c := range p.changes {
		var old change
		if i := slices.IndexFunc(shown.changes, func(old change) bool { return old.path == c.path }); i >= 0 {
			old = shown.changes[i]
		}
		if reflect.DeepEqual(old, c) {
			continue
		}
		if diff := c.diff(p.system.short(c.path)); old.path == "" || editsIn(old.diff("")) != editsIn(diff) {
			diffs = append(diffs, diff)
		}
	}
	return strings.Join(diffs, "\n")
}

// errStale means that a file is no longer what the plan was made from. Some AI tools rewrite theirs all the time.
var errStale = errors.New("keeps changing; quit the AI tool that it belongs to, and try again")

func (c change) check() error {
	now, err := readRaw(c.path)
	if err == nil && !bytes.Equal(now, c.before) {
		return fmt.Errorf("%s %w", c.path, errStale)
	}
	return err
}

// write makes the changes, and calls record before each.
func (p *Plan) write(record func(change) error) error {
	for _, c := range p.changes {
		if err := c.check(); err != nil {
			return err
		}
	}
	for _, c := range p.changes {
		if err := record(c); err != nil {
			return err
		}
		if err := c.check(); err != nil {
			return err
		}
		var err error
		if c.after == nil {
			err = os.Remove(home.Target(c.path))
		} else {
			err = home.WriteFile(c.path, c.after)
		}
		if err != nil {
			return fmt.Errorf("writing %s: %w", c.path, err)
		}
	}
	return nil
}

// retryStale runs a plan and its writing again, while the files change under it.
func retryStale(attempt func() error) (err error) {
	const attempts = 8
	for range attempts {
		if err = attempt(); !errors.Is(err, errStale) {
			break
		}
	}
	return err
}
