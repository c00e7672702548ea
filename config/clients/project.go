package clients

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

const starterConfig = `# This project's own MCP servers, laid over the user's config.
# Nothing here runs until you have read it and run ` + "`socratic-shell trust`" + `, and again after each change.
# The file may be shared, so name a secret as ${VARIABLE} rather than writing it down.

# [backends.docs]
# binary = "npx"
# args = ["-y", "@modelcontextprotocol/server-filesystem", "./docs"]

# [hooks]
# guidance = ["CONTRIBUTING.md"]
`

// SetUpProject gives the current project the router's entry and hooks, and a socratic.toml to start from. It writes only
// with apply. only names the AI tools; none means those that the project shows signs of, or else those that are installed.
func (s System) SetUpProject(only []string, apply bool) (plan *Plan, err error) {
	if only, err = checkIDs(only); err != nil {
		return nil, err
	}
	root := home.Checkout(s.dir())
	if home.SameFile(root, s.User) || root == filepath.Dir(root) {
		return nil, fmt.Errorf("%s is no project; start the AI tool in a project's folder, or run `socratic-shell setup` for all projects", root)
	}
	err = retryStale(func() error {
		if plan, err = s.planProject(root, only); err != nil || !apply {
			return err
		}
		if err := plan.write(func(c change) error { return os.MkdirAll(filepath.Dir(c.path), 0o755) }); err != nil {
			return err
		}
		for _, c := range plan.changes {
			if c.before == nil {
				_ = os.Chmod(c.path, 0o644) // like the project's other files, where there are modes
			}
		}
		return nil
	})
	return plan, err
}

func (s System) planProject(root string, only []string) (*Plan, error) {
	plan := &Plan{system: s}
	cfg, entries, err := s.readConfig()
	if err != nil {
		return nil, err
	}
	// A path of this machine is of no use to the rest of a team.
	program := buildinfo.Name
	if _, err := exec.LookPath(program); err != nil {
		program = s.Program
	}
	s.Source.Path = ""
	for _, c := range s.projectClients(root, only) {
		if c.projectPlaces == nil {
			plan.note("%s has no project files; `socratic-shell setup --client %s` sets it up", c.title, c.id)
			continue
		}
		all := files{}
		user, sc := s.readScope(files{}, c, "", c.places), s.readScope(all, c, root, c.projectPlaces)
		switch {
		case sc.router != nil:
		case user.router != nil:
			plan.note("%s has the router in every project; an entry here would replace that one and its profile", c.title)
		case named(sc.own, buildinfo.Name) != nil:
			plan.note("%s: %s has another server called %q, which stays", c.title, s.short(sc.list.file.path), buildinfo.Name)
		default:
			profile, _ := cfg.Profile(c.id) // every AI tool has one
			sc.writeEntry([]string{program, "serve", "--profile", c.id}, needsOf(cfg, entries, profile.Backends))
			if sc.id == gemini && (sc.list.file.at("mcp", "allowed").exists() || user.list.file.at("mcp", "allowed").exists()) {
				plan.todo("%s loads the entry once mcp.allowed names %q, and then runs all its tools unasked.", c.title, buildinfo.Name)
			}
		}
		if c.hooks.file != "" && len(s.missingHooks(files{}, c)) > 0 { // else they would run twice
			plan.installHooks(c, all.open(filepath.Join(root, c.hooks.projectFile)), program)
		}
		if err := all.fault(); err != nil {
			return nil, err
		}
		for _, path := range sortedKeys(all) {
			plan.addFile(all[path], c)
		}
	}
	if program != buildinfo.Name && len(plan.changes) > 0 {
		plan.todo("%s is not on PATH, so these files name it by its path on this machine. Mend that before you share them.", buildinfo.Name)
	}
	starter := filepath.Join(root, config.FileName)
	if _, err := os.Lstat(starter); err != nil {
		plan.add(change{path: starter, after: []byte(starterConfig)})
		plan.todo("%s counts only once you have run `socratic-shell trust` in a terminal.", config.FileName)
	}
	for _, c := range plan.changes {
		if !home.Within(root, c.path) {
			return nil, fmt.Errorf("%s is a link that leads out of the project; nothing is written through it", c.path)
		}
	}
	return plan, nil
}

func (s System) projectClients(root string, only []string) []*client {
	inProject := func(name string) bool { return exists(filepath.Join(root, name)) }
	pick := func(wanted func(*client) bool) []*client {
		return slices.DeleteFunc(s.clients(), func(c *client) bool { return !wanted(c) })
	}
	if len(only) > 0 {
		return pick(func(c *client) bool { return slices.Contains(only, c.id) })
	}
	if used := pick(func(c *client) bool {
		return slices.ContainsFunc(c.projectSigns, inProject) || slices.ContainsFunc(c.projectPlaces, func(p place) bool { return inProject(p.file) })
	}); len(used) > 0 {
		return used
	}
	return pick(func(c *client) bool { return c.projectPlaces != nil && c.installed() })
}
