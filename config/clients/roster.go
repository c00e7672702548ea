package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
)

// roster is the backends that the config has, and those that it is about to get.
type roster struct {
	entries  map[string]config.Entry
	byLaunch map[launch][]string
	stems    []string // what the names of their tools begin with
}

func newRoster(entries map[string]config.Entry, loaded *config.Config) *roster {
	r := &roster{entries: map[string]config.Entry{}, byLaunch: map[launch][]string{}}
	for name, e := range entries {
		r.add(name, e)
	}
	r.reserve(config.Builtin, "memory", "review")
	for _, b := range loaded.Backends {
		r.reserve(b.Name, b.Prefix)
	}
	return r
}

func (r *roster) add(name string, e config.Entry) {
	key := launchOf(e)
	r.entries[name], r.byLaunch[key] = e, append(r.byLaunch[key], name)
	r.reserve(name)
}

func (r *roster) reserve(names ...string) {
	for _, name := range names {
		r.stems = append(r.stems, word(name)+"__")
	}
}

// sameAs finds a backend that already is this server, and that offers all that the server did.
func (r *roster) sameAs(sc *scope, s *server) string {
	names := slices.Sorted(slices.Values(r.byLaunch[s.launch]))
	if slices.Contains(names, s.name) {
		names = slices.Insert(names, 0, s.name)
	}
	for _, name := range names {
		e := r.entries[name]
		// Two names for one server may have different rules.
		taken := slices.ContainsFunc(sc.visible, func(other *server) bool { return other.backend == name })
		if !taken && (e.Enabled == nil || *e.Enabled) && e.WhenSet == nil && e.Prefix == nil &&
			(e.Allow == nil || same(e.Allow, s.entry.Allow)) && (e.Deny == nil || same(e.Deny, s.entry.Deny)) {
			return name
		}
	}
	return ""
}

// freeName returns a name whose tools no other backend's could be taken for, so that a rule on name__* holds for it alone.
func (r *roster) freeName(sc *scope, wanted string) string {
	isFree := func(name string) bool {
		stem := word(name) + "__"
		return !slices.ContainsFunc(r.stems, func(other string) bool { return strings.HasPrefix(stem, other) || strings.HasPrefix(other, stem) })
	}
	const longest = 30 // leaves the name whole in every listed name, however that is cut
	if len(wanted) <= longest && isFree(wanted) {
		return wanted
	}
	parts := strings.FieldsFunc(word(wanted), func(r rune) bool { return r == '_' })
	if sc.project != "" {
		parts = append(parts, strings.Trim(word(filepath.Base(sc.project)), "_"))
	}
	stem := cmp.Or(strings.Trim(strings.Join(parts, "-"), "-"), "server")
	for strings.Contains(stem, "__") {
		stem = strings.ReplaceAll(stem, "__", "_")
	}
	return numbered(strings.TrimRight(stem[:min(len(stem), longest)], "-_"), isFree)
}

// numbered returns the first of name, name-2, name-3… that suits.
func numbered(name string, suits func(string) bool) string {
	candidate := name
	for n := 2; !suits(candidate); n++ {
		candidate = fmt.Sprint(name, "-", n)
	}
	return candidate
}
