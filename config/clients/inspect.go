package clients

import (
	"fmt"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
)

// Installation is the state of one installed AI tool.
type Installation struct {
	ID, Title string
	File      string // where its servers are
	Entry     bool   // it has the router's entry
	Hooks     bool   // it has both hooks; false for a tool that has no command hooks
	Broken    bool   // a file of its cannot be read, so nothing else is known
	Findings  []Finding
}

// Finding is something wrong with an Installation. Neither part holds a secret.
type Finding struct {
	Problem string
	Cure    string
}

// Inspect looks at how each installed AI tool reaches the router. It starts nothing and changes nothing.
func (s System) Inspect() []Installation {
	var found []Installation
	for _, c := range s.clients() {
		if c.installed() {
			found = append(found, s.inspect(c))
		}
	}
	return found
}

func (s System) inspect(c *client) Installation {
	all := files{}
	scopes := s.scopes(all, c)
	in := Installation{ID: c.id, Title: c.title, File: scopes[0].list.file.path, Entry: scopes[0].router != nil}
	setup := "run `socratic-shell setup --client " + c.id + "`"
	missing := s.missingHooks(all, c)
	if err := all.fault(); err != nil {
		in.Broken, in.Findings = true, []Finding{{err.Error(), "mend the file; " + c.title + " cannot read it either"}}
		return in
	}
	if !in.Entry {
		in.Findings = append(in.Findings, Finding{"it has no entry for the router", setup})
	}
	for _, sc := range scopes {
		if sc.router != nil {
			in.Findings = append(in.Findings, s.inspectEntry(sc, setup)...)
		}
	}
	in.Hooks = c.hooks.file != "" && len(missing) == 0
	for _, problem := range missing {
		in.Findings = append(in.Findings, Finding{problem, setup})
	}
	return in
}

func (s System) inspectEntry(sc *scope, setup string) (findings []Finding) {
	entry := fmt.Sprintf("its entry %q", sc.router.name)
	if sc.project != "" {
		entry += " for " + s.short(sc.project)
	}
	add := func(cure, format string, args ...any) {
		findings = append(findings, Finding{entry + " " + fmt.Sprintf(format, args...), cure})
	}
	if !sc.router.enabled() {
		add("switch it on in "+s.short(sc.list.file.path), "is switched off")
	}
	if s.Source.Path = flagValue(sc.router.entry.Args, "--config"); s.Source.Path != "" {
		setup = strings.TrimSuffix(setup, "`") + " --config " + s.Source.Path + "`"
	}
	if isMissing(sc.router.argv[0]) {
		add(setup, "runs %s, which is not there", sc.router.argv[0])
	}
	cfg, entries, err := s.readConfig()
	if err != nil {
		add("mend the config", "serves a config that does not load: %v", err)
		return findings
	}
	profile, err := cfg.Profile(flagValue(sc.router.argv, "--profile"))
	if err != nil {
		add(setup, "asks for what the config lacks: %v", err)
		return findings
	}
	n := needsOf(cfg, entries, profile.Backends)
	if withheld := sc.withheld(n.variables); len(withheld) > 0 {
		add(setup, "does not forward %s", strings.Join(withheld, ", "))
	}
	if sc.entry.timeout != "" && sc.timeout() < n.timeout {
		add(setup, "gives up on a call before the router does, which is after %s", formatDuration(n.timeout))
	}
	return findings
}

// missingHooks says what is wrong with the hooks in a tool's own file, if it has one.
func (s System) missingHooks(all files, c *client) (problems []string) {
	if c.hooks.file == "" {
		return nil
	}
	for i, name := range hookNames {
		program, _, found := s.findHook(all.open(c.hooks.file).at("hooks", c.hooks.events[i]), name)
		if !found {
			problems = append(problems, "it lacks the hook "+name)
		} else if isMissing(unquote(program)) {
			problems = append(problems, fmt.Sprintf("its hook %s runs %s, which is not there", name, unquote(program)))
		}
	}
	return problems
}

// readConfig returns the user's config, and its entries as written. A config in another program's JSON has none of those.
func (s System) readConfig() (cfg *config.Config, entries map[string]config.Entry, err error) {
	s.Source.NoProject, s.Source.SkipKeyring = true, true
	_, _, _ = config.Preview(s.Source, func(e *config.Editor) error { // Load has the same faults to report
		entries = e.Backends()
		return nil
	})
	cfg, err = config.Load(s.Source)
	return cfg, entries, err
}
