package clients

import (
	"bytes"
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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
	known := p.listings[s.launch]
	switch {
	case s.err != nil:
		return s.err.Error()
	case !s.enabled():
		return "it is switched off"
	case p.exposes(s):
		return "its secrets would land in a git repository with the config; write them as ${VARIABLE}"
	case known.lacks != "":
		return "it needs " + known.lacks + ", which the router would keep for another backend; name that in its env"
	case s.entry.URL == "":
		return ""
	case known.NeedsLogin:
		return heldLogin
	case sc.logins != "":
		if logins, _ := readRaw(sc.logins); bytes.Contains(logins, []byte(`"`+s.entry.URL+`"`)) {
			return heldLogin
		}
	}
	if known.Err != nil && s.entry.Headers == nil {
		return "it did not answer, and the AI tool may hold a login for it"
	}
	return ""
}

// exposes reports whether moving a server would copy a secret into a git checkout that does not have it yet.
func (p *planner) exposes(s *server) bool {
	file, _ := p.Source.File()
	checkout := home.Checkout(filepath.Dir(home.Target(file)))
	if !exists(filepath.Join(checkout, ".git")) || home.Within(checkout, s.list.file.path) {
		return false
	}
	return slices.ContainsFunc(s.entry.Secrets(), func(value string) bool { return !strings.Contains(value, "${") && !strings.Contains(value, "%24%7B") })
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
		case isGlob(r.tools) && !r.globs && p.listings[s.launch].Err != nil:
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

// mention returns what matches where a hook or a prompt names a server's tools: one, all, or some by a glob or an expression.
// It is nil for an AI tool that has neither.
func mention(tool, server string) *regexp.Regexp {
	switch tool {
	case claudeCode:
		return regexp.MustCompile(`mcp__` + wordWithHyphens(server) + `(__|_?[^\w-]|$)`)
	case codex:
		return regexp.MustCompile(`mcp__` + word(server) + `(__|_?\W|$)`)
	case gemini:
		return regexp.MustCompile(regexp.QuoteMeta(strings.TrimSuffix(geminiPrefix(server), "_")) + `[_.*]`)
	case opencode: // a key in an agent's front matter
		return regexp.MustCompile(`(^|[^\w-])` + wordWithHyphens(server) + `[_*][\w*?-]*["']?\s*:`)
	}
	return nil
}

// nameObstacle returns what depends on a server's name, in a file that setup does not rewrite.
func (p *planner) nameObstacle(sc *scope, server string) string {
	name := mention(sc.id, server)
	if sc.id == claudeCode {
		dir := sc.folder
		if sc.project != "" {
			dir = filepath.Join(sc.project, ".claude")
		}
		return cmp.Or(p.claudeObstacle(p.files, sc, name), p.promptNaming(dir, name))
	}
	naming := func(folder, hooks string) string {
		if name == nil {
			return ""
		}
		if sc.hooks.file != "" && name.Match(p.files.peek(hooks).at("hooks").raw()) {
			return "a hook in " + p.short(hooks) + " names its tools"
		}
		return p.promptNaming(folder, name)
	}
	if reason := naming(sc.folder, sc.hooks.file); reason != "" {
		return reason
	}
	for _, dir := range p.knownProjects() {
		if filepath.Dir(sc.folder) == dir { // the home folder is a project whose files are the user's
			continue
		}
		if reason := naming(filepath.Join(dir, "."+sc.id), filepath.Join(dir, sc.hooks.projectFile)); reason != "" {
			return reason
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
func (p *planner) promptNaming(dir string, name *regexp.Regexp) string {
	if p.prompts[dir] == nil {
		p.prompts[dir] = map[string][]byte{}
		for _, pattern := range []string{"agent*/*.md", "agent*/*/*.md", "mode*/*.md", "commands/*.md", "commands/*/*.md", "skills/*/SKILL.md"} {
			for _, path := range filesIn(dir, pattern) {
				p.prompts[dir][path], _ = readRaw(path)
			}
		}
	}
	for _, path := range sortedKeys(p.prompts[dir]) {
		if name.Match(p.prompts[dir][path]) {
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
