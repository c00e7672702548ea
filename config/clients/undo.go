package clients

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/linediff"
)

// Undo takes back what every Run has done. A file that has not changed since gets its old bytes; any other keeps its edits.
// socratic.toml is restored along with the last AI tool, since until then some tool needs its backends.
func (s *Setup) Undo() (err error) {
	if s.Only, err = checkIDs(s.Only); err != nil {
		return err
	}
	j, err := readJournal(s.Source)
	if err != nil {
		return err
	}
	plan, undone := s.planUndo(j)
	shown := new(Plan)
	if err := s.agree(plan, shown); err != nil || len(undone) == 0 {
		return s.finish(plan, err)
	}
	planned := j.Steps
	if j, err = openJournal(s.Source); err != nil {
		return err
	}
	defer j.close()
	stale := !slices.Equal(planned, j.Steps)
	err = retryStale(func() error {
		if stale {
			plan, undone = s.planUndo(j)
			if err := s.agree(plan, shown); err != nil {
				return err
			}
		}
		stale = true
		return plan.write(func(change) error { return nil })
	})
	if err != nil {
		return s.finish(plan, err)
	}
	for _, done := range undone {
		if done.MadeDir && done.Client != "" {
			_ = os.Remove(filepath.Dir(done.Path)) // stays unless it is empty
		}
	}
	j.Steps = slices.DeleteFunc(j.Steps, func(st step) bool { return slices.Contains(undone, st) })
	return s.finish(plan, j.save())
}

// planUndo returns the plan, and the steps that it takes back.
func (s *Setup) planUndo(j *journal) (*Plan, []step) {
	plan := &Plan{system: s.System}
	var paths []string
	byPath := map[string][]step{}
	for _, st := range slices.Backward(j.Steps) {
		paths, byPath[st.Path] = append(paths, st.Path), append(byPath[st.Path], st)
	}
	paths = distinct(paths)
	slices.SortStableFunc(paths, func(a, b string) int { // socratic.toml, which has no client, goes last
		return min(len(byPath[b][0].Client), 1) - min(len(byPath[a][0].Client), 1)
	})
	var undone []step
	needed := false // some AI tool keeps its entry, and so needs socratic.toml as it is
	for _, path := range paths {
		client := byPath[path][0].Client
		if client == "" && needed || client != "" && len(s.Only) > 0 && !slices.Contains(s.Only, client) {
			needed = true
			continue
		}
		c, err := undoSteps(j, byPath[path])
		if err != nil {
			plan.faults, needed = append(plan.faults, fmt.Errorf("%s is left as it is: %w", s.short(path), err)), true
			continue
		}
		undone = append(undone, byPath[path]...)
		if !bytes.Equal(c.before, c.after) || c.before != nil && c.after == nil {
			plan.add(c)
			plan.todo("Restart the AI tools. A rule that you have since given a tool behind the router needs that tool's old name.")
		}
	}
	return plan, undone
}

// undoSteps takes back the steps of one file, which are newest first.
func undoSteps(j *journal, steps []step) (change, error) {
	now, err := readRaw(steps[0].Path)
	undo := change{path: steps[0].Path, client: steps[0].Client, before: now, after: now}
	for _, st := range steps {
		var done change
		if err == nil {
			done, err = j.change(st)
		}
		if err == nil {
			undo.after, err = done.revert(undo.after)
		}
	}
	return undo, err
}

// revert returns what a file that is now current would be, had the change not been made.
func (c change) revert(current []byte) ([]byte, error) {
	if current == nil || bytes.Equal(current, c.after) || bytes.Equal(current, c.before) {
		return c.before, nil
	}
	original := c.before
	if original == nil {
		original = []byte(c.seed)
	}
	f, before, after := c.parse(current), c.parse(original), c.parse(c.after)
	if err := cmp.Or(before.err, after.err); err != nil {
		return nil, fmt.Errorf("setup's copy of it is damaged (%w); take the entry out by hand", errors.Unwrap(err))
	}
	c.revertMembers(before.at(), after.at(), f.at())
	if version := after.at("version"); version.exists() && f.at("hooks").exists() && !f.at("version").exists() {
		f.at("version").set(version.raw()) // Cursor needs it for the hooks that the user has added
	}
	byValue := f.bytes()
	if f.err != nil {
		return nil, errors.Unwrap(f.err)
	}
	if c.before == nil && c.seed == "" && len(f.at().keys()) == 0 {
		return nil, nil
	}
	// The values are now right. Merging lines brings back their comments and layout too, if it comes to the same values.
	if merged, ok := linediff.Merge(c.after, original, current); ok && !bytes.Equal(merged, byValue) {
		if byLine := c.parse(merged); byLine.err == nil && same(byLine.at().raw(), f.at().raw()) {
			return merged, nil
		}
	}
	return byValue, nil
}

// fate is what is left to do to a member as a whole. That is done for all of an object's members at once.
type fate int

const (
	kept fate = iota
	removed
	restored
)

// revertMembers is revertValue for each member of an object.
func (c change) revertMembers(before, after, current node) {
	keys := map[fate][]string{}
	for _, key := range distinct(append(before.keys(), after.keys()...)) {
		what := c.revertValue(before.at(key), after.at(key), current.at(key))
		keys[what] = append(keys[what], key)
	}
	current.copyKeys(before, keys[restored])
	current.deleteKeys(keys[removed]...)
}

// revertValue takes out of current what turned before into after, wherever the user has not changed it again.
func (c change) revertValue(before, after, current node) fate {
	if len(before.keys()) > 0 && len(after.keys()) > 0 && len(current.keys()) > 0 { // without copying all that is below
		c.revertMembers(before, after, current)
		return kept
	}
	was, became, is := before.raw(), after.raw(), current.raw()
	kind := func(raw json.RawMessage, want byte) bool { return raw == nil || raw[0] == want }
	switch {
	case bytes.Equal(was, became), is == nil && was == nil:
	case was == nil && (same(became, is) || c.isDisposable(current)):
		return removed
	case became == nil && is != nil: // the user has put something else in its place
	case became == nil:
		return restored
	case was == nil && c.client == "" && len(current.path) == 2: // a backend that the user has made their own
	case kind(was, '{') && kind(became, '{') && kind(is, '{'):
		c.revertMembers(before, after, current)
		if was == nil && len(current.keys()) == 0 {
			return removed
		}
	case same(became, is):
		current.set(was)
	case is != nil && kind(was, '[') && kind(became, '[') && kind(is, '['):
		old, made := decode[[]json.RawMessage](was), decode[[]json.RawMessage](became)
		items := without(decode[[]json.RawMessage](is), without(made, old))
		items = withoutHooks(items, slices.DeleteFunc(hookCommands(made), func(command string) bool { return slices.Contains(hookCommands(old), command) }))
		if items = append(items, without(without(old, made), items)...); len(items) == 0 && was == nil {
			return removed
		}
		list, _ := json.Marshal(items)
		current.set(json.RawMessage(list))
	}
	return kept
}

func without(items, others []json.RawMessage) []json.RawMessage {
	return slices.DeleteFunc(slices.Clone(items), func(item json.RawMessage) bool {
		return slices.ContainsFunc(others, func(other json.RawMessage) bool { return same(other, item) })
	})
}

// isDisposable reports whether something that setup added goes even if it has been edited: the entry, and its profile.
func (c change) isDisposable(n node) bool {
	if c.client == "" {
		return len(n.path) == 2 && n.path[0] == "profiles" && !n.at("token").exists()
	}
	return len(n.path) > 0 && n.path[len(n.path)-1] == buildinfo.Name
}
