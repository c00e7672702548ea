package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/internal/linediff"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// Change is a tool that is not as the user first saw or last approved it.
type Change struct {
	ID      string `json:"id"` // names the new definition
	Config  string `json:"config,omitempty"`
	Backend string `json:"backend"`
	Tool    string `json:"tool"` // the backend's own name for it
	New     bool   `json:"new"`
	Held    bool   `json:"held"` // the backend is pinned, so the tool cannot be called
	Diff    string `json:"diff"` // with secrets masked, and invisible characters spelt out
}

// Changes returns the changed tools of every backend that is in use.
func Changes(cfg *config.Config) (changes []Change) {
	for _, def := range cfg.Backends {
		if def.Enabled {
			changes = append(changes, ChangesOf(cfg, def)...)
		}
	}
	return changes
}

// ChangesOf returns one backend's changed tools.
func ChangesOf(cfg *config.Config, def *config.Backend) (changes []Change) {
	for _, c := range catalog.BaselineOf(cfg, def).Load().Changes() {
		changes = append(changes, Change{
			ID: changeID(c), Config: cfg.Path, Backend: def.Name, Tool: def.Mask(c.Tool), New: c.Before == nil, Held: def.Pin,
			Diff: inert.Text(def.Mask(linediff.Hunks(readable(c.Before), readable(c.After)))),
		})
	}
	return changes
}

func changeID(c catalog.Change) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s", c.Tool, []byte(c.After)))
	return fmt.Sprintf("%x", sum[:16])
}

// readable gives each member of a definition, and each line of a description, a line of its own.
func readable(definition wire.Raw) string {
	if definition == nil {
		return ""
	}
	text := definition.Clone()
	_ = text.Indent(jsontext.WithIndent("  ")) // else it stays on one line
	return strings.NewReplacer(`\\`, `\\`, `\n`, "\\n\n      ").Replace(string(text)) + "\n"
}

var errChangedAgain = errors.New("a tool is no longer as it was shown, so nothing was approved; look at the change again")

// Approve accepts the changes with these ids, and no others, and has the running sessions list those tools.
// missed names the sessions that could not be told.
func Approve(ctx context.Context, cfg *config.Config, def *config.Backend, ids []string) (missed, err error) {
	file := catalog.BaselineOf(cfg, def)
	shown := slices.DeleteFunc(file.Load().Changes(), func(c catalog.Change) bool { return !slices.Contains(ids, changeID(c)) })
	if len(shown) == 0 || len(shown) != len(ids) {
		return nil, errChangedAgain
	}
	if err := file.Approve(shown); err != nil {
		return nil, err
	}
	processes, err := askAll(ctx, cfg.Home, request{Refresh: true})
	return errors.Join(err, failures(processes)), nil
}
