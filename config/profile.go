package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/spell"
)

func (l *loader) profiles() error {
	var errs []error
	l.config.Profiles = make(map[string]*Profile, len(l.file.Profiles))
	byToken, joining := map[string]string{}, append(l.projectBackends(), l.standIns()...)
	for _, name := range slices.Sorted(maps.Keys(l.file.Profiles)) {
		entry := l.file.Profiles[name]
		p := parser{loader: l, path: []string{"profiles", name}}
		profile := &Profile{Name: name, Backends: entry.Backends, Filter: p.filter(entry.Allow, entry.Deny), Only: entry.Only}
		for _, backend := range entry.Backends {
			if _, err := l.config.Find(backend); err != nil && backend != Builtin {
				l.warn(l.at(err, "profiles", name, "backends"))
			}
		}
		for _, backend := range slices.Sorted(maps.Keys(entry.Only)) {
			p.globs("only", entry.Only[backend])
			_, err := l.config.Find(backend)
			l.warn(l.at(err, "profiles", name, "only"))
		}
		if layer, _ := l.locate(p.path); layer == l.layers[0] && l.file.takesNewBackends(name) {
			for _, backend := range joining {
				if !profile.Has(backend) {
					profile.Backends = append(profile.Backends, backend)
				}
			}
		}
		// A token that cannot be had leaves the profile closed to HTTP, and still of use on stdio.
		token, err := l.expander().expand(entry.Token)
		if err == nil {
			profile.Token = strings.TrimSpace(token)
		} else if !errors.Is(err, ErrKeyringSkipped) {
			l.warn(l.at(err, "profiles", name, "token"))
		}
		if other, ok := byToken[profile.Token]; ok && profile.Token != "" {
			p.fail("token", fmt.Errorf("profile %q has the same token; give each its own", other))
		}
		byToken[profile.Token] = name
		l.config.Profiles[name] = profile
		errs = append(errs, p.errs...)
	}
	l.config.newcomer = l.newcomerBackends()
	return errors.Join(errs...)
}

// takesNewBackends reports whether a profile lists the backends of one of the user's own AI tools, which should see a new
// backend too. One that serves other people, by a token or through the bot, never grows unasked.
func (f *file) takesNewBackends(profile string) bool {
	return f.Profiles[profile].Backends != nil && f.Profiles[profile].Token == "" && profile != f.Bot.Profile
}

// projectBackends returns the backends that the project's file defines.
func (l *loader) projectBackends() (names []string) {
	for _, b := range l.config.Backends {
		if owner := l.owners[b.Name]; owner != nil && owner != l.layers[0] {
			names = append(names, b.Name)
		}
	}
	return names
}

// Profile returns the profile of that name. The name "" gives one that allows all, and each of AITools always has one.
func (c *Config) Profile(name string) (*Profile, error) {
	if name == "" {
		return new(Profile), nil
	}
	if profile, ok := c.Profiles[name]; ok {
		return profile, nil
	}
	if slices.Contains(AITools(), name) {
		return &Profile{Name: name, Backends: c.newcomer}, nil
	}
	return nil, noProfile(name, slices.Collect(maps.Keys(c.Profiles)), c.Source.file())
}

func noProfile(name string, names []string, file string) error {
	return fmt.Errorf("no profile %q%s", name, cmp.Or(spell.Hint(name, names), "; define it under [profiles] in "+file))
}

// Has reports whether the backend of that name is in the profile.
func (p *Profile) Has(backend string) bool {
	return p.Backends == nil || slices.Contains(p.Backends, backend)
}

// AITools returns the names that the AI tools go by, on the command line and as profiles.
func AITools() []string {
	return []string{"claude", "codex", "gemini", "opencode", "cursor", "vscode", "claude-desktop", "windsurf", "zed"}
}

// OwnBackends returns the backends behind the product's own tools.
func (c *Config) OwnBackends() []string {
	names := []string{}
	for _, b := range c.Backends {
		routed := slices.ContainsFunc(c.Tools, func(route Route) bool {
			return route.Backend == b.Name && (strings.HasPrefix(route.Name, "memory_") || route.Name == "review_create" || route.Name == "project_setup")
		})
		if routed || b.Binary == buildinfo.Name && (b.Name == "memory" || b.Name == "review") {
			names = append(names, b.Name)
		}
	}
	return names
}

// standIns returns the outside backends that [tools] sends the product's own tools to, and that no profile lists.
// They take the place of bundled ones, which every AI tool had.
func (l *loader) standIns() []string {
	return slices.DeleteFunc(l.config.OwnBackends(), func(name string) bool {
		for _, profile := range l.file.Profiles {
			if slices.Contains(profile.Backends, name) {
				return true
			}
		}
		return slices.Contains(bundled, name)
	})
}

// Unserved returns the backends in use that are in no profile, once setup has given AI tools theirs.
func (c *Config) Unserved() (names []string) {
	profiles := slices.Collect(maps.Values(c.Profiles))
	for _, b := range c.Backends {
		if c.isSetUp() && b.Enabled && !slices.ContainsFunc(profiles, func(p *Profile) bool { return p.Has(b.Name) }) {
			names = append(names, b.Name)
		}
	}
	return names
}

func (c *Config) isSetUp() bool {
	return slices.ContainsFunc(AITools(), func(name string) bool { return c.Profiles[name] != nil })
}

// newcomerBackends returns the backends of an AI tool whose profile is not defined, as when a shared project file names it.
// Once other tools have profiles, the config holds their servers, and this one must not gain them.
func (l *loader) newcomerBackends() []string {
	if !l.config.isSetUp() {
		return nil
	}
	return append(l.config.OwnBackends(), l.projectBackends()...)
}
