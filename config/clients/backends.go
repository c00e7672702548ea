package clients

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
)

// A launch is all that decides which server an entry reaches. Entries with one launch are the same server.
// It is a hash, so that it can be stored without the secrets.
type launch string

func launchOf(e config.Entry) launch {
	key, _ := json.Marshal(config.Entry{Binary: e.Binary, Args: e.Args, Env: e.Env, EnvFile: e.EnvFile, Cwd: e.Cwd, URL: e.URL, Headers: e.Headers})
	return launch(fmt.Sprintf("%x", sha256.Sum256(key)))
}

// addBackends gives each server that moves a backend.
func (p *planner) addBackends(visits []*visit) {
	each := func(do func(*scope, *server)) {
		for _, v := range visits {
			for _, sc := range v.scopes {
				for _, s := range sc.own {
					if v.chosen && s.stays == "" {
						do(sc, s)
					}
				}
			}
		}
	}
	each(func(_ *scope, s *server) { p.movers = append(p.movers, s) })
	each(func(sc *scope, s *server) {
		var err error
		if s.backend = p.sameBackend(sc, s); s.backend != "" {
			err = p.lengthen(s)
		} else {
			s.backend = p.freeName(sc, s.name)
			err = p.editor.AddBackend(s.backend, p.merged(s))
		}
		if err != nil {
			s.backend = ""
			s.stay(s.entry.Secrets().Mask(err.Error()))
			return
		}
		p.plan.probes = append(p.plan.probes, probe{s.launch, s.backend, sc.project})
	})
}

// sameBackend finds a backend that already is this server, and that offers all that the server did.
func (p *planner) sameBackend(sc *scope, s *server) string {
	backends := p.editor.Backends()
	for _, name := range append([]string{s.name}, sortedKeys(backends)...) {
		e, ok := backends[name]
		// Two names for one server may have different rules.
		taken := slices.ContainsFunc(sc.visible, func(other *server) bool { return other.backend == name })
		if ok && !taken && launchOf(e) == s.launch && (e.Enabled == nil || *e.Enabled) && e.WhenSet == nil && e.Prefix == nil &&
			(e.Allow == nil || same(e.Allow, s.entry.Allow)) && (e.Deny == nil || same(e.Deny, s.entry.Deny)) {
			return name
		}
	}
	return ""
}

// merged returns the backend that suits every AI tool which has this server. What only one tool hides goes in its profile.
func (p *planner) merged(s *server) config.Entry {
	e := s.entry
	e.Deny = nil
	for _, other := range p.movers {
		if other.launch == s.launch {
			e.Timeout = longer(e.Timeout, other.entry.Timeout, config.DefaultTimeout)
			e.StartTimeout = longer(e.StartTimeout, other.entry.StartTimeout, config.DefaultStartTimeout)
			if !same(e.Allow, other.entry.Allow) {
				e.Allow = nil
			}
		}
	}
	return e
}

// longer returns the longer of two timeouts as written.
func longer(a, b string, byDefault time.Duration) string {
	first, _ := time.ParseDuration(a)
	second, _ := time.ParseDuration(b)
	if cmp.Or(second, byDefault) > cmp.Or(first, byDefault) {
		return b
	}
	return a
}

// lengthen gives a backend that is already there as long as this server had.
func (p *planner) lengthen(s *server) error {
	has := p.editor.Backends()[s.backend]
	raise := func(key, now, wanted string, byDefault time.Duration) error {
		if longer(now, wanted, byDefault) == now {
			return nil
		}
		return p.editor.SetKey(s.backend, key, cmp.Or(wanted, formatDuration(byDefault)))
	}
	return errors.Join(
		raise("timeout", has.Timeout, s.entry.Timeout, config.DefaultTimeout),
		raise("start_timeout", has.StartTimeout, s.entry.StartTimeout, config.DefaultStartTimeout))
}

// freeName returns a name whose tools no other backend's could be taken for, so that a rule on name__* holds for it alone.
func (p *planner) freeName(sc *scope, wanted string) string {
	taken := slices.Concat(sortedKeys(p.editor.Backends()), []string{config.Builtin, "memory", "review"})
	for _, b := range p.config.Backends {
		taken = append(taken, b.Name, b.Prefix)
	}
	isFree := func(name string) bool {
		return !slices.ContainsFunc(taken, func(other string) bool {
			return strings.HasPrefix(word(name)+"__", word(other)+"__") || strings.HasPrefix(word(other)+"__", word(name)+"__")
		})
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

func (p *planner) namer(s *server) namer {
	return namer{s.backend, p.listings[s.launch].names[s.backend], p.Name}
}
