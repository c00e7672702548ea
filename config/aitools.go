package config

import (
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

// newcomerBackends returns the backends of an AI tool whose profile is not defined, as when a shared project file names it.
// Once other tools have profiles, the config holds their servers, and this one must not gain them.
func (l *loader) newcomerBackends() []string {
	if !slices.ContainsFunc(AITools(), func(name string) bool { return l.config.Profiles[name] != nil }) {
		return nil
	}
	return append(l.config.OwnBackends(), l.projectBackends()...)
}
