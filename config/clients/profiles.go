package clients

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
)

// setProfiles gives each scope the backends that it had, and those of its servers that move.
func (p *planner) setProfiles(visits []*visit) error {
	had := p.editor.Profiles()
	grew := slices.ContainsFunc(p.movers, func(s *server) bool { return s.backend != "" && p.config.Backend(s.backend) == nil })
	for _, v := range visits {
		p.files = v.files
		for _, sc := range v.scopes {
			name, start := p.startingProfile(sc, had)
			profile := p.extend(start, sc)
			switch {
			case sc.router != nil && len(sc.moved()) == 0:
				if _, defined := had[name]; had[name].Backends != nil || !grew && (defined || name == "") {
					v.profiles[sc], v.names[sc] = had[name], name
					continue
				}
			case sc.router == nil && sc.parent != nil && (same(profile, v.profiles[sc.parent]) || len(sc.moved())+len(sc.parent.moved()) == 0):
				// The entry that holds everywhere serves this project as it should.
				continue
			}
			v.profiles[sc], v.names[sc] = profile, p.profileName(sc, name, profile, visits)
			if err := p.editor.SetProfile(v.names[sc], profile); err != nil {
				return err
			}
		}
	}
	return nil
}

// startingProfile returns what a scope got from the router before this run, and the name of that profile if it has one.
// Where the router is new, that is the product's own tools and no more.
func (p *planner) startingProfile(sc *scope, had map[string]config.ProfileEntry) (string, config.ProfileEntry) {
	if sc.router == nil && sc.parent != nil {
		_, inherited := p.startingProfile(sc.parent, had)
		return "", inherited
	}
	var name string
	if sc.router != nil {
		name = flagValue(sc.router.argv, "--profile")
	}
	profile := had[name]
	served, _ := p.config.Profile(name)
	profile.Token = ""
	switch {
	case profile.Backends != nil:
	case sc.router != nil && served != nil && served.Backends == nil:
		profile.Backends = []string{}
		for _, b := range p.config.Backends {
			profile.Backends = append(profile.Backends, b.Name)
		}
	default:
		profile.Backends = p.config.OwnBackends()
	}
	return name, profile
}

// extend adds the scope's moved servers to a profile, less the tools that the AI tool hid or denied.
func (p *planner) extend(profile config.ProfileEntry, sc *scope) config.ProfileEntry {
	profile.Backends, profile.Allow, profile.Deny = slices.Clone(profile.Backends), slices.Clone(profile.Allow), slices.Clone(profile.Deny)
	profile.Only = maps.Clone(profile.Only)
	backends := p.editor.Backends()
	for _, s := range sc.moved() {
		names := p.namer(s)
		allowed := s.entry.Allow
		if allowed == nil {
			allowed = []string{"*"}
		}
		if profile.Only[s.backend] != nil || s.entry.Allow != nil && backends[s.backend].Allow == nil && !slices.Contains(profile.Backends, s.backend) {
			profile.Only = with(profile.Only, s.backend, distinct(append(slices.Clone(allowed), profile.Only[s.backend]...)))
		}
		for _, tools := range allowed {
			if profile.Allow != nil {
				profile.Allow = append(profile.Allow, names.listed(tools, true)...)
			}
		}
		denied := slices.Clone(s.entry.Deny)
		rules := p.rulesOf(sc, s.name)
		for _, r := range rules {
			if r.final(rules) {
				denied = append(denied, r.tools)
			}
		}
		for _, tools := range denied {
			profile.Deny = append(profile.Deny, names.listed(tools, true)...)
		}
		profile.Backends = append(profile.Backends, s.backend)
	}
	profile.Backends, profile.Allow, profile.Deny = distinct(profile.Backends), distinct(profile.Allow), distinct(profile.Deny)
	return profile
}

// profileName keeps a scope's profile only if setup made it and nothing else uses it, since others would gain what it gains.
func (p *planner) profileName(sc *scope, current string, profile config.ProfileEntry, visits []*visit) string {
	stem := sc.id
	if sc.project != "" {
		stem += "-" + wordWithHyphens(filepath.Base(sc.project))
	}
	inUse := func(name string) bool {
		for _, v := range visits {
			for _, other := range v.scopes {
				if other != sc && (v.names[other] == name || other.router != nil && flagValue(other.router.argv, "--profile") == name) {
					return true
				}
			}
		}
		return name == p.config.Bot.Profile
	}
	profiles := p.editor.Profiles()
	if strings.TrimRight(current, "-0123456789") == strings.TrimRight(stem, "-0123456789") && !inUse(current) && profiles[current].Token == "" {
		return current
	}
	return numbered(stem, func(name string) bool {
		old, defined := profiles[name]
		return !inUse(name) && (!defined || same(old, profile))
	})
}
