package clients

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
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
	known := newRoster(p.editor.Backends(), p.config)
	var added []string
	faults := map[string]error{} // by backend
	each(func(sc *scope, s *server) {
		if s.backend = known.sameAs(sc, s); s.backend == "" {
			s.backend = known.freeName(sc, s.name)
			known.add(s.backend, p.merged(s))
			added = append(added, s.backend)
		} else if err := p.lengthen(s, known.entries[s.backend]); err != nil {
			faults[s.backend] = err
		}
	})
	p.editor.AddBackends(added, known.entries, func(name string, why error) { faults[name] = why })
	each(func(sc *scope, s *server) {
		if err := faults[s.backend]; err != nil {
			s.backend = ""
			s.stay(s.entry.Secrets().Mask(err.Error()))
		} else {
			p.plan.probes = append(p.plan.probes, probe{s.launch, s.backend, sc.project})
		}
	})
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

// lengthen gives a backend that is already there as long as any AI tool gave this server.
func (p *planner) lengthen(s *server, has config.Entry) error {
	longest := p.merged(s)
	raise := func(key, now, wanted string, byDefault time.Duration) error {
		if longer(now, wanted, byDefault) == now {
			return nil
		}
		return p.editor.SetKey(s.backend, key, cmp.Or(wanted, formatDuration(byDefault)))
	}
	return errors.Join(
		raise("timeout", has.Timeout, longest.Timeout, config.DefaultTimeout),
		raise("start_timeout", has.StartTimeout, longest.StartTimeout, config.DefaultStartTimeout))
}

func (p *planner) namer(s *server) namer {
	return namer{s.backend, p.listings[s.launch].names[s.backend], p.Name}
}
