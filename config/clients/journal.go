package clients

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

const journalVersion = 1

// A journal lists the changes that setup has made and that have not been undone, oldest first.
type journal struct {
	Version int      `json:"version"`
	Steps   []step   `json:"steps"`
	Logins  []launch `json:"logins,omitempty"` // the servers that asked for one, which later plans leave alone without trying

	dir  string
	lock *flock.Flock
}

// A step is a change on record. It is recorded before it is made, so it may never have been.
type step struct {
	Path    string `json:"path"`
	Client  string `json:"client,omitempty"`   // none for socratic.toml
	Before  string `json:"before,omitempty"`   // a copy, relative to the journal; none if setup made the file
	Seed    string `json:"seed,omitempty"`     // a copy of what a file that setup made started from
	After   string `json:"after"`              // a copy
	MadeDir bool   `json:"made_dir,omitempty"` // setup made the file's folder too
}

func journalDir(source config.Source) (string, error) {
	source.Path = ""
	file, err := source.File()
	return filepath.Join(filepath.Dir(file), "setup"), err
}

func readJournal(source config.Source) (*journal, error) {
	dir, err := journalDir(source)
	if err != nil {
		return nil, err
	}
	j := &journal{Version: journalVersion, dir: dir}
	raw, err := readRaw(j.path())
	if err == nil && raw != nil {
		err = json.Unmarshal(raw, j)
	}
	switch {
	case j.Version > journalVersion:
		return nil, fmt.Errorf("%s was written by a newer socratic-shell; upgrade this one", j.path())
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); the backups beside it can be copied back by hand, and removing it starts afresh", j.path(), err)
	}
	return j, nil
}

// openJournal is readJournal for the one setup that may write.
func openJournal(source config.Source) (*journal, error) {
	dir, err := journalDir(source)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, errors.Join(errors.New("another setup is running; wait for it to end"), err)
	}
	j, err := readJournal(source)
	if err == nil { // the copies hold secrets, and some people keep their home folder in git
		err = os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	j.lock = lock
	return j, nil
}

func (j *journal) close() { _ = j.lock.Close() }

func (j *journal) path() string { return filepath.Join(j.dir, "journal.json") }

func (j *journal) save() error {
	text, err := json.MarshalIndent(j, "", "  ")
	if err != nil {
		return err
	}
	return home.WriteFile(j.path(), append(text, '\n'))
}

func (j *journal) noteLogins(listings map[launch]learned) error {
	had := len(j.Logins)
	for server, known := range listings {
		if known.NeedsLogin && !slices.Contains(j.Logins, server) {
			j.Logins = append(j.Logins, server)
		}
	}
	if len(j.Logins) == had {
		return nil
	}
	return j.save()
}

// record backs a change up, and adds it to the journal.
func (j *journal) record(c change) error {
	folder := numbered(time.Now().UTC().Format("2006-01-02T150405")+"-"+cmp.Or(c.client, "config"), func(name string) bool {
		return !exists(filepath.Join(j.dir, name))
	})
	var errs []error
	keep := func(suffix string, content []byte) string {
		if content == nil {
			return ""
		}
		name := folder + "/" + filepath.Base(c.path) + suffix
		errs = append(errs, home.WriteFile(filepath.Join(j.dir, name), content))
		return name
	}
	s := step{Path: c.path, Client: c.client, Before: keep(".before", c.before), After: keep(".after", c.after), MadeDir: !exists(filepath.Dir(c.path))}
	if c.before == nil && c.seed != "" {
		s.Seed = keep(".seed", []byte(c.seed))
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("backing up %s: %w", c.path, err)
	}
	j.Steps = append(j.Steps, s)
	return j.save()
}

// change returns a step with the content of its copies.
func (j *journal) change(s step) (change, error) {
	var errs []error
	load := func(name string) []byte {
		if name == "" {
			return nil
		}
		content, err := os.ReadFile(filepath.Join(j.dir, name))
		errs = append(errs, err)
		return content
	}
	c := change{path: s.Path, client: s.Client, before: load(s.Before), after: load(s.After), seed: string(load(s.Seed))}
	return c, errors.Join(errs...)
}
