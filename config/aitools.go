package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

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
