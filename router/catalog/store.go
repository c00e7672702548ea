package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Half is one of the two parts that a backend's lists are saved in.
type Half int

// Resources often describe the project, so unlike tools and prompts they are saved for each directory.
const (
	ToolsHalf Half = iota
	ResourcesHalf
)

// format is part of every file's name. Raise it when Saved or the repairs change: old files are then never opened.
const format = 1

// keepUnused is how long a file stays that no run has confirmed.
const keepUnused = 60 * 24 * time.Hour

// Store keeps one backend's lists on disk. It is a cache: a file that cannot be read is as good as none.
type Store struct {
	paths   [2]string
	secrets []string
}

// NewStore returns the store of what def would run, with program as its binary if it is local.
// Another command, environment or address, or a new build of the program, has another store.
func NewStore(cfg *config.Config, def *config.Backend, program string) Store {
	key := fmt.Appendf(nil, "%d %q %q %q %q %q", format, program, def.Args, def.URL, def.Protocol, def.OAuth.ClientID)
	if info, err := os.Stat(program); err == nil {
		key = fmt.Appendf(key, " %d %d", info.Size(), info.ModTime().UnixNano())
	}
	for _, settings := range [...]map[string]string{def.Env, def.Headers} {
		for _, name := range slices.Sorted(maps.Keys(settings)) {
			key = fmt.Appendf(key, " %q=%q", name, settings[name])
		}
	}
	if def.DirMatters {
		key = fmt.Appendf(key, " %q", def.Dir)
	}
	path := func(key []byte) string { return filepath.Join(cfg.Home, "catalog", fileName(def.Name, key)) }
	return Store{[2]string{path(key), path(fmt.Appendf(key, " resources %q", cfg.Dir))}, def.Secrets}
}

func fileName(backend string, key []byte) string {
	return fit(backend) + "-" + shortHash(append([]byte(backend), key...)) + ".json"
}

func shortHash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// Load returns what was saved, or nil.
func (s Store) Load(half Half) *Saved {
	data, err := os.ReadFile(s.paths[half])
	if err != nil {
		return nil
	}
	saved := new(Saved)
	data = reveal(data, s.secrets)
	if bytes.Contains(data, secretMark) || wire.UnmarshalInPlace(data, saved) != nil || !saved.Full.isSound() {
		return nil
	}
	for _, offer := range saved.Kinds {
		if offer != nil && !offer.isSound() {
			return nil
		}
	}
	return saved
}

func (o *Offer) isSound() bool {
	for list := range wire.Lists {
		if o == nil || slices.ContainsFunc(*o.list(wire.List(list)), func(item Item) bool { return item.Rest.Kind() != '{' }) {
			return false
		}
	}
	return true
}

// Save replaces a file in one step. Of several routers that save at once the last wins, and each list is as good.
func (s Store) Save(half Half, saved *Saved) error {
	return home.WriteFile(s.paths[half], conceal(wire.MarshalLarge(saved), s.secrets))
}

// Prune removes the files of backends that have not run for a long time.
func Prune(homeDir string) { home.RemoveOld(filepath.Join(homeDir, "catalog"), keepUnused) }

// A server may repeat a secret in its lists, such as a password in a resource's URI. On disk a mark stands in its
// place, which only a router that knows the same secret can turn back.
var secretMark = []byte("⟦secret ")

func markAndText(secret string) (mark, text []byte) {
	quoted := wire.Quote(secret)
	return fmt.Appendf(nil, "%s%s⟧", secretMark, shortHash([]byte(secret))[:8]), quoted[1 : len(quoted)-1]
}

func conceal(data []byte, secrets []string) []byte {
	for _, secret := range secrets {
		mark, text := markAndText(secret)
		data = replace(data, text, mark)
	}
	return data
}

func reveal(data []byte, secrets []string) []byte {
	if !bytes.Contains(data, secretMark) {
		return data
	}
	for _, secret := range slices.Backward(secrets) {
		mark, text := markAndText(secret)
		data = replace(data, mark, text)
	}
	return data
}

// replace is bytes.ReplaceAll, but makes no copy if there is nothing to replace.
func replace(data, from, to []byte) []byte {
	if !bytes.Contains(data, from) {
		return data
	}
	return bytes.ReplaceAll(data, from, to)
}
