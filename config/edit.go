package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	socraticshell "github.com/socratic-shell/socratic-shell"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
	"github.com/socratic-shell/socratic-shell/internal/tomledit"
)

// Edit changes the config's file, keeping every byte that change does not touch. A missing file starts from the default.
// Edits wait for each other, and nothing is written unless all of change succeeds and the result loads.
func Edit(source Source, change func(*Editor) error) error {
	source, err := source.absolute()
	if err != nil {
		return err
	}
	unlock, err := home.Lock(context.Background(), filepath.Join(source.Home, "config.lock"))
	if err != nil {
		return fmt.Errorf("locking the config: %w", err)
	}
	defer unlock()
	before, after, err := Preview(source, change)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	if err := home.CheckWritable(source.file()); err != nil {
		return err
	}
	return home.WriteFile(source.file(), after)
}

// Preview returns the bytes of the config's file, nil if it is missing, and what Edit would write. It writes nothing.
func Preview(source Source, change func(*Editor) error) (before, after []byte, err error) {
	if source, err = source.absolute(); err != nil {
		return nil, nil, err
	}
	before, err = textfile.ReadRaw(source.file(), maxFileSize)
	start := before
	if errors.Is(err, fs.ErrNotExist) {
		start = []byte(socraticshell.DefaultConfig)
	} else if err != nil {
		return nil, nil, err
	}
	text := textfile.UTF8(start)
	if isJSON(text) {
		return nil, nil, fmt.Errorf("%s is another program's JSON and is not edited; `socratic-shell import` turns it into TOML", source.file())
	}
	e := &Editor{source: source}
	if err := e.update(text, nil); err != nil {
		return nil, nil, err
	}
	if err := change(e); err != nil {
		return nil, nil, err
	}
	if after, err = textfile.EncodeLike(start, e.text); err != nil {
		return nil, nil, err
	}
	if len(after) > maxFileSize {
		return nil, nil, fmt.Errorf("%s would grow past its limit of %d MiB; shorten it first", source.file(), maxFileSize>>20)
	}
	_, err = LoadText(source.alone(), e.text)
	return before, after, err
}

// Editor is a config's text during an edit. A method that fails has changed nothing.
type Editor struct {
	source Source
	text   []byte
	root   *tomledit.Node
	file   file
}

// update takes the result of a tomledit function.
func (e *Editor) update(text []byte, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", e.source.file(), err)
	}
	l := &loader{decoder: newDecoder()}
	if err := l.addLayer(e.source.file(), "", text); err != nil {
		return err
	}
	e.text, e.root, e.file = text, l.layer.root, l.file
	return nil
}

// steps makes several changes as one.
func (e *Editor) steps(change func() error) error {
	before := *e
	err := change()
	if err != nil {
		*e = before
	}
	return err
}

// path returns the keys of table.name.key as the file spells them. The key is optional.
func (e *Editor) path(table string, nameAndKey ...string) []string {
	path := append([]string{table}, nameAndKey...)
	for _, node := range e.root.Items {
		if strings.EqualFold(node.Key, table) && (path[0] == table && e.root.Get(table) == nil || node.Get(path[1]) != nil) {
			path[0] = node.Key
		}
	}
	if entry := e.root.Get(path[:2]...); entry != nil && len(path) > 2 {
		if key := find(entry, path[2]); key != nil {
			path[2] = key.Key
		}
	}
	return path
}

// Backends returns the entries as written, by name.
func (e *Editor) Backends() map[string]Entry { return maps.Clone(e.file.Backends) }

// Profiles returns the profiles as written, by name.
func (e *Editor) Profiles() map[string]ProfileEntry { return maps.Clone(e.file.Profiles) }

// OwnProfiles returns the profiles that a new backend joins by default: those that list their backends and serve nobody
// else, by a token or through the bot.
func (e *Editor) OwnProfiles() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.file.Profiles)), func(name string) bool { return !e.file.takesNewBackends(name) })
}

// AddBackend adds an entry under a new name, and that name to the given profiles.
func (e *Editor) AddBackend(name string, entry Entry, profiles ...string) error {
	return e.steps(func() error {
		err := e.addBackends([]string{name}, map[string]Entry{name: entry})
		for _, profile := range profiles {
			if err == nil {
				err = e.Join(profile, name)
			}
		}
		return err
	})
}

// AddBackends adds the entries of these names, in that order. It tells refused of each that it leaves out, and why.
func (e *Editor) AddBackends(names []string, entries map[string]Entry, refused func(name string, why error)) {
	if len(names) == 0 {
		return
	}
	if err := e.addBackends(names, entries); err != nil && len(names) == 1 {
		refused(names[0], err)
	} else if err != nil { // each edit reads the whole file, so halving finds the faults soonest
		e.AddBackends(names[:len(names)/2], entries, refused)
		e.AddBackends(names[len(names)/2:], entries, refused)
	}
}

func (e *Editor) addBackends(names []string, entries map[string]Entry) error {
	for _, name := range names {
		if _, ok := e.file.Backends[name]; ok {
			return fmt.Errorf("%s already has a backend %q; remove it first, or choose another name", e.source.file(), name)
		}
		if strings.TrimSpace(name) == "" || strings.ContainsFunc(name, unicode.IsControl) {
			return errors.New("a backend's name must be one line of text")
		}
	}
	return e.steps(func() error {
		if err := e.update(tomledit.AddTables(e.text, e.path("backends", names[0])[:1], names, entries)); err != nil {
			return err
		}
		return e.checkBackends(names...)
	})
}

// checkBackends returns the first fault of some entries, but not what this environment happens to lack.
func (e *Editor) checkBackends(names ...string) error {
	config, err := LoadText(e.source.alone(), e.text)
	if err != nil {
		return err
	}
	for _, name := range names {
		err := config.Backend(name).Err
		if err == nil || errors.Is(err, ErrUnset) || errors.Is(err, ErrKeyringSkipped) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if fault, ok := errors.AsType[*Error](err); ok { // its line is in a text that will not be saved
			return fmt.Errorf("%s: %w", fault.Key, fault.Err)
		}
		return err
	}
	return nil
}

// Join adds a backend to a profile's list. A profile without a list has it already.
func (e *Editor) Join(profile, backend string) error {
	entry, ok := e.file.Profiles[profile]
	if !ok {
		return noProfile(profile, slices.Collect(maps.Keys(e.file.Profiles)), e.source.file())
	}
	if entry.Backends == nil {
		return nil
	}
	return e.update(tomledit.AddItem(e.text, backend, e.path("profiles", profile, "backends")...))
}

// RemoveBackend removes an entry, the [tools] entries that route to it, and its name from profiles.
func (e *Editor) RemoveBackend(name string) error {
	if err := e.has(name); err != nil {
		return err
	}
	return e.steps(func() error {
		was := e.file
		errs := []error{e.update(tomledit.Delete(e.text, e.path("backends", name)...))}
		for tool, route := range was.Tools {
			if route.Backend == name {
				errs = append(errs, e.update(tomledit.Delete(e.text, e.path("tools", tool)...)))
			}
		}
		for profile := range was.Profiles {
			errs = append(errs, e.update(tomledit.RemoveItem(e.text, name, e.path("profiles", profile, "backends")...)))
			if was.Profiles[profile].Only[name] != nil {
				errs = append(errs, e.update(tomledit.Delete(e.text, append(e.path("profiles", profile, "only"), name)...)))
			}
		}
		return errors.Join(errs...)
	})
}

func (e *Editor) has(backend string) error {
	if _, ok := e.file.Backends[backend]; !ok {
		return fmt.Errorf("%s has %w", e.source.file(), noBackend(backend, slices.Collect(maps.Keys(e.file.Backends))))
	}
	return nil
}

// SetKey sets one key of a backend, such as "enabled". A nil value removes the key.
func (e *Editor) SetKey(backend, key string, value any) error {
	if err := e.has(backend); err != nil {
		return err
	}
	return e.steps(func() error {
		if err := e.set(value, e.path("backends", backend, key)); err != nil {
			return err
		}
		return e.checkBackends(backend)
	})
}

// SetProfile adds or changes a profile.
func (e *Editor) SetProfile(name string, profile ProfileEntry) error {
	return e.set(profile, e.path("profiles", name))
}

func (e *Editor) set(value any, path []string) error {
	if value == nil {
		return e.update(tomledit.Delete(e.text, path...))
	}
	return e.update(tomledit.Set(e.text, value, path...))
}
