package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Baseline is a backend's tools as the user first saw or last approved them, and how they have changed since.
// Unlike the saved lists it outlives upgrades and edits of the entry, which is when tools change.
type Baseline struct {
	Format   int                 `json:"format"`
	Approved map[string]wire.Raw `json:"approved"` // by the backend's own names, in canonical JSON
	Changed  map[string]wire.Raw `json:"changed,omitempty"`
}

const baselineFormat = 1

// Change is a tool that is not as it was approved.
type Change struct {
	Tool          string
	Before, After wire.Raw // Before is nil for a new tool
}

// BaselineFile is where a backend's Baseline is kept.
type BaselineFile struct {
	path    string
	secrets []string
}

// BaselineOf returns the file for a backend of a config.
func BaselineOf(cfg *config.Config, def *config.Backend) BaselineFile {
	key := cfg.Path
	if def.DirMatters {
		key += "\x00" + def.Dir
	}
	return BaselineFile{filepath.Join(cfg.Home, "approved", fileName(def.Name, []byte(key))), def.Secrets}
}

// Load returns the baseline, or nil if the backend has never been listed.
// One that cannot be read approves nothing, until Approve replaces it.
func (f BaselineFile) Load() *Baseline {
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	b := new(Baseline)
	if err != nil || wire.Unmarshal(reveal(data, f.secrets), b) != nil || b.Format != baselineFormat {
		return &Baseline{Format: baselineFormat}
	}
	return b
}

// Observe compares an offer with the baseline and notes what differs. The first offer becomes the baseline.
func (f BaselineFile) Observe(offer *Offer) (*Baseline, error) {
	return f.change(func(b *Baseline, first bool) {
		for i := range offer.Tools {
			switch name, now := offer.Tools[i].Key, canonical(&offer.Tools[i]); {
			case first:
				b.Approved[name] = now
			case bytes.Equal(b.Approved[name], now):
				delete(b.Changed, name)
			default:
				b.Changed[name] = now
			}
		}
	})
}

// Approve accepts the changes that were shown to the user, and no later ones.
func (f BaselineFile) Approve(changes []Change) error {
	_, err := f.change(func(b *Baseline, _ bool) {
		for _, change := range changes {
			b.Approved[change.Tool] = change.After
			if bytes.Equal(b.Changed[change.Tool], change.After) {
				delete(b.Changed, change.Tool)
			}
		}
	})
	return err
}

// change returns the edited baseline even when it cannot be saved.
func (f BaselineFile) change(edit func(b *Baseline, first bool)) (*Baseline, error) {
	lock := flock.New(f.path + ".lock")
	err := errors.Join(os.MkdirAll(filepath.Dir(f.path), 0o700), lock.Lock())
	defer lock.Close()

	old := f.Load()
	b := &Baseline{Format: baselineFormat, Approved: map[string]wire.Raw{}, Changed: map[string]wire.Raw{}}
	if old != nil {
		maps.Copy(b.Approved, old.Approved)
		maps.Copy(b.Changed, old.Changed)
	}
	edit(b, old == nil)
	if data := wire.Marshal(b); err == nil && (old == nil || !bytes.Equal(data, wire.Marshal(old))) {
		err = home.WriteFile(f.path, conceal(data, f.secrets))
	}
	if err != nil {
		return b, fmt.Errorf("saving the approved tools: %w", err)
	}
	return b, nil
}

// canonical returns a tool's definition in a form that the order of its keys does not change.
func canonical(tool *Item) wire.Raw { return wire.Canonical(tool.Rest) }

// Holds reports whether a tool is new or changed. A nil Baseline holds none.
func (b *Baseline) Holds(tool *Item) bool {
	return b != nil && !bytes.Equal(b.Approved[tool.Key], canonical(tool))
}

// Changes returns the tools that are new or changed, by name.
func (b *Baseline) Changes() []Change {
	if b == nil {
		return nil
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(b.Changed)) {
		changes = append(changes, Change{name, b.Approved[name], b.Changed[name]})
	}
	return changes
}
