package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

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
	Path    string
	Secrets []string

	kin string // for a pinned backend, how the paths of its baselines for all directories begin
}

// BaselineDir returns the folder of all baselines. Its time of change is that of the last change to any.
func BaselineDir(home string) string { return filepath.Join(home, "approved") }

// BaselineOf returns the file for a backend of a config.
func BaselineOf(cfg *config.Config, def *config.Backend) BaselineFile {
	stem := filepath.Join(BaselineDir(cfg.Home), strings.TrimSuffix(fileName(def.Name, []byte(cfg.Path)), ".json"))
	f := BaselineFile{Path: stem + ".json", Secrets: def.Secrets}
	if def.DirMatters {
		f.Path = stem + "-" + shortHash([]byte(def.Dir)) + ".json"
	}
	if def.Pin {
		f.kin = stem
	}
	return f
}

// inherited returns what was last approved of a pinned backend in another directory, or nil.
// Without it, one whose entry gained or changed a cwd would have any tools accepted as its first.
func (f BaselineFile) inherited() *Baseline {
	if f.kin == "" {
		return nil
	}
	dir, stem := filepath.Split(f.kin)
	entries, _ := os.ReadDir(dir)
	var newest time.Time
	var path string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, stem) && filepath.Ext(name) == ".json" {
			if info, err := entry.Info(); err == nil && info.ModTime().After(newest) {
				path, newest = filepath.Join(dir, name), info.ModTime()
			}
		}
	}
	if other := (BaselineFile{Path: path, Secrets: f.Secrets}).Load(); other != nil {
		return &Baseline{Approved: other.Approved} // with no Format it differs from any that is saved, so the next change saves it
	}
	return nil
}

// Load returns the baseline, or nil if the backend has never been listed.
// One that cannot be read approves nothing, until Approve replaces it.
func (f BaselineFile) Load() *Baseline {
	data, err := os.ReadFile(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return f.inherited()
	}
	b := new(Baseline)
	if err != nil || wire.UnmarshalInPlace(reveal(data, f.Secrets), b) != nil || b.Format != baselineFormat {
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
	unlock, err := home.Lock(context.Background(), f.Path+".lock")
	defer unlock()

	old := f.Load()
	b := &Baseline{Format: baselineFormat, Approved: map[string]wire.Raw{}, Changed: map[string]wire.Raw{}}
	if old != nil {
		maps.Copy(b.Approved, old.Approved)
		maps.Copy(b.Changed, old.Changed)
	}
	edit(b, old == nil)
	if err == nil && (old == nil || !b.equal(old)) {
		err = home.WriteFile(f.Path, conceal(wire.MarshalLarge(b), f.Secrets))
	}
	if err != nil {
		return b, fmt.Errorf("saving the approved tools: %w", err)
	}
	return b, nil
}

func (b *Baseline) equal(other *Baseline) bool {
	same := func(x, y wire.Raw) bool { return bytes.Equal(x, y) }
	return b.Format == other.Format && maps.EqualFunc(b.Approved, other.Approved, same) && maps.EqualFunc(b.Changed, other.Changed, same)
}

// canonical returns a tool's definition in a form that the order of its keys does not change.
func canonical(tool *Item) wire.Raw { return wire.Canonical(tool.Rest) }

// Holds reports whether a tool is new or changed. A nil Baseline holds none.
func (b *Baseline) Holds(tool *Item) bool {
	return b != nil && !bytes.Equal(b.Approved[tool.Key], canonical(tool))
}

// Keeping returns b, with those tools of an offer let through as well that earlier did.
func (b *Baseline) Keeping(earlier *Baseline, offer *Offer) *Baseline {
	kept := b
	for i := range offer.Tools {
		if tool := &offer.Tools[i]; earlier != nil && b.Holds(tool) && !earlier.Holds(tool) {
			if kept == b {
				kept = &Baseline{Approved: map[string]wire.Raw{}}
				maps.Copy(kept.Approved, b.Approved)
			}
			kept.Approved[tool.Key] = earlier.Approved[tool.Key]
		}
	}
	return kept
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
