package clients

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

// holdBack decides which of a tool's servers stay where they are. scopes[0] is the one that holds everywhere.
func (p *planner) holdBack(scopes []*scope) {
	for _, sc := range scopes {
		for _, s := range sc.own {
			s.stay(p.ownObstacle(sc, s))
		}
		for _, s := range sc.visible {
			if s.stays == "" {
				s.stay(cmp.Or(p.ruleObstacle(sc, s), p.nameObstacle(sc, s.name)))
			}
		}
	}
	for _, sc := range scopes[1:] {
		for _, s := range sc.own {
			if hidden := named(sc.parent.own, s.name); hidden != nil && hidden.stays != "" {
				s.stay("it hides a server of that name which stays")
			}
		}
	}
}

// ownObstacle returns what in a server itself keeps it from moving.
func (p *planner) ownObstacle(sc *scope, s *server) string {
	switch {
	case s.err != nil:
		return s.err.Error()
	case !s.enabled():
		return "it is switched off"
	case p.listings[launchOf(s.entry)].lacks != "":
		return "it needs " + p.listings[launchOf(s.entry)].lacks + ", which the router would keep for another backend; name that in its env"
	case s.entry.URL == "":
		return ""
	case p.listings[launchOf(s.entry)].NeedsLogin:
		return heldLogin
	case sc.logins != "":
		if logins, _ := readRaw(sc.logins); bytes.Contains(logins, []byte(`"`+s.entry.URL+`"`)) {
			return heldLogin
		}
	}
	if p.listings[launchOf(s.entry)].Err != nil && s.entry.Headers == nil {
		return "it did not answer, and the AI tool may hold a login for it"
	}
	return ""
}

// ruleObstacle returns why a server's permission rules would not hold behind the router.
func (p *planner) ruleObstacle(sc *scope, s *server) string {
	rules := p.rulesOf(sc, s.name)
	if (sc.router != nil || sc.parent != nil && sc.parent.router != nil) && approvesAll(p.rulesOf(sc, sc.entryName())) && !approvesAll(rules) {
		return "the router's entry is approved as a whole, so its tools would run unasked"
	}
	for _, r := range rules {
		switch {
		case r.general || r.decision == allow || r.final(rules):
		case r.twin == nil:
			return "your administrator has a rule for it"
		case p.config.Router.SearchTools:
			return `it has rules for single tools, which cannot hold with tool_mode = "search"`
		case isGlob(r.tools) && !r.globs && p.listings[launchOf(s.entry)].Err != nil:
			return "its rules need the list of its tools, and it did not start"
		}
	}
	return ""
}

func (p *planner) rulesOf(sc *scope, server string) []rule {
	if sc.rules == nil {
		return nil
	}
	return sc.rules(p.System, p.files, sc, server)
}

// nameObstacle returns what depends on a server's name, in a file that setup does not rewrite.
func (p *planner) nameObstacle(sc *scope, server string) string {
	if sc.id == claudeCode {
		dir := sc.folder
		if sc.project != "" {
			dir = filepath.Join(sc.project, ".claude")
		}
		return cmp.Or(p.claudeObstacle(p.files, sc, server), p.promptNaming(dir, claudePrefix(server)))
	}
	prefix := map[string]string{codex: "mcp__" + word(server) + "__", gemini: geminiPrefix(server), opencode: wordWithHyphens(server) + "_*"}[sc.id]
	if prefix != "" {
		if sc.hooks.file != "" && bytes.Contains(p.files.open(sc.hooks.file).at("hooks").raw(), []byte(prefix)) {
			return "a hook in " + p.short(sc.hooks.file) + " names its tools"
		}
		if reason := p.promptNaming(sc.folder, prefix); reason != "" {
			return reason
		}
	}
	for _, dir := range p.knownProjects() {
		if filepath.Dir(sc.folder) == dir { // the home folder is a project whose files are the user's
			continue
		}
		for _, place := range sc.projectPlaces {
			if f := p.files.peek(filepath.Join(dir, place.file)); f.at(place.keys...).at(server).exists() {
				return p.short(f.path) + " changes it for that project"
			}
		}
		if sc.projectRules != nil && slices.ContainsFunc(sc.projectRules(p.files, dir, server), func(r rule) bool { return !r.general }) {
			return "the project " + p.short(dir) + " has rules of its own for it"
		}
	}
	return ""
}

// promptNaming looks for tool names in the subagents, commands and skills below dir.
func (p *planner) promptNaming(dir, prefix string) string {
	if p.prompts[dir] == nil {
		p.prompts[dir] = map[string][]byte{}
		for _, pattern := range []string{"agents/*.md", "agents/*/*.md", "agent/*.md", "commands/*.md", "commands/*/*.md", "skills/*/SKILL.md"} {
			for _, path := range filesIn(dir, pattern) {
				p.prompts[dir][path], _ = readRaw(path)
			}
		}
	}
	for _, path := range sortedKeys(p.prompts[dir]) {
		if bytes.Contains(p.prompts[dir][path], []byte(prefix)) {
			return p.short(path) + " names its tools"
		}
	}
	return ""
}

// knownProjects returns the current project, and those that any AI tool has on record.
func (p *planner) knownProjects() []string {
	if p.projects == nil {
		dirs := []string{p.dir(), home.Checkout(p.dir())}
		for _, c := range p.clients() {
			switch c.id {
			case claudeCode, codex:
				dirs = append(dirs, p.files.peek(c.places[0].file).at("projects").keys()...)
			case gemini:
				dirs = append(dirs, p.files.peek(filepath.Join(c.folder, "projects.json")).at("projects").keys()...)
				dirs = append(dirs, p.files.peek(filepath.Join(c.folder, "trustedFolders.json")).at().keys()...)
			}
		}
		p.projects = distinct(dirs)
	}
	return p.projects
}

// filesIn is filepath.Glob for a dir whose own name is no pattern.
func filesIn(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // fails only for a bad pattern
	for i := range paths {
		paths[i] = filepath.Join(dir, paths[i])
	}
	return paths
}
