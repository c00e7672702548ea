package clients

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

// claudeProjects returns a scope for each project with settings of its own, of those that Claude Code knows and the current one.
// A name in a project's own servers or in its .mcp.json hides the user's server of that name.
func (s System) claudeProjects(all files, top *scope) []*scope {
	projects := top.list.file.at("projects")
	dirs := projects.keys()
	if here := home.Checkout(s.dir()); !slices.ContainsFunc(dirs, func(dir string) bool { return filepath.Clean(dir) == here }) {
		dirs = append(dirs, filepath.ToSlash(here))
	}
	var scopes []*scope
	for _, dir := range dirs {
		settings := projects.at(dir)
		sc := &scope{client: top.client, project: filepath.Clean(dir), parent: top, list: settings.at("mcpServers")}
		sc.add(readServers(sc.list, top.dialect), s.Program)
		off := read[[]string](settings.at("disabledMcpServers"))
		switchOff(sc.own, off)
		team := all.peek(filepath.Join(dir, ".mcp.json")).at("mcpServers").keys()
		if sc.router == nil && len(sc.own)+len(off)+len(team) == 0 && !exists(filepath.Join(dir, ".claude")) {
			continue // as most are, it is no different from anywhere else
		}
		for _, own := range sc.own {
			switch {
			case slices.Contains(team, own.name):
				own.stay("it hides a server of that name in .mcp.json")
			case slices.Contains(off, sc.entryName()):
				own.stay("the router is switched off in that project")
			}
		}
		refused := read[[]string](settings.at("disabledMcpjsonServers"))
		for _, inherited := range top.own {
			hidden := slices.Contains(team, inherited.name) && !slices.Contains(refused, inherited.name)
			if !hidden && !slices.Contains(off, inherited.name) && named(sc.own, inherited.name) == nil {
				sc.visible = append(sc.visible, inherited)
			}
		}
		scopes = append(scopes, sc)
	}
	return scopes
}

// claudePrefix is how the names of a server's tools begin.
func claudePrefix(server string) string { return "mcp__" + wordWithHyphens(server) + "__" }

func (s System) claudeManaged(all files) *file {
	dir := filepath.Join(s.Admin, "ClaudeCode")
	if s.OS == "linux" {
		dir = filepath.Join(s.Admin, "claude-code")
	}
	return all.peek(filepath.Join(dir, "managed-settings.json"))
}

// claudeSettings returns the files of a project that hold rules. The first is the user's own.
func claudeSettings(all files, sc *scope) []*file {
	dir := filepath.Join(sc.project, ".claude")
	settings := []*file{all.peek(filepath.Join(dir, "settings.local.json"))}
	if dir != sc.folder {
		settings = append(settings, all.peek(filepath.Join(dir, "settings.json")))
	}
	return settings
}

func claudeRules(s System, all files, sc *scope, server string) []rule {
	groups := [][]*file{{all.open(sc.hooks.file), s.claudeManaged(all)}}
	if sc.project != "" {
		groups = append(groups, claudeSettings(all, sc))
	}
	prefix := claudePrefix(server)
	var rules []rule
	for _, group := range groups {
		own := group[0]
		for _, f := range group {
			if f.raw == nil {
				continue
			}
			for d, key := range []string{allow: "allow", ask: "ask", deny: "deny"} {
				r := rule{decision: decision(d), rank: d, globs: true, foreign: f != own, twin: func(entry, listed string) {
					own.at("permissions", key).add(claudePrefix(entry) + listed)
				}}
				for _, pattern := range read[[]string](f.at("permissions", key)) {
					if pattern+"__" == prefix {
						pattern += "__*"
					}
					// Claude Code ignores an approval whose server is a glob.
					if strings.HasPrefix(pattern, prefix) || r.decision != allow && !strings.Contains(pattern, "(") {
						rules = append(rules, r.rulesFor(pattern, "mcp__", prefix)...)
					}
				}
			}
		}
	}
	return rules
}

// claudeObstacle returns why a server must keep its name: something that setup cannot rewrite depends on it.
func (s System) claudeObstacle(all files, sc *scope, name *regexp.Regexp) string {
	managed := s.claudeManaged(all)
	if managed.at("allowedMcpServers").exists() || managed.at("deniedMcpServers").exists() {
		return "your administrator chooses the servers, in " + managed.path
	}
	settings := []*file{all.open(sc.hooks.file), managed}
	if sc.project != "" {
		settings = claudeSettings(all, sc)
	}
	for _, f := range settings {
		if name.Match(f.at("hooks").raw()) {
			return "a hook in " + s.short(f.path) + " names its tools"
		}
		if f.err != nil && name.Match(f.raw) {
			return s.short(f.path) + " names it, and cannot be read"
		}
	}
	return ""
}
