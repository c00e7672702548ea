package clients

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// rewrite edits one AI tool's files, and adds them and what there is to say about them to the plan.
func (p *planner) rewrite(v *visit, result *config.Config, entries map[string]config.Entry) {
	top := v.scopes[0]
	twins := p.twins(v.scopes) // read before anything changes
	for _, sc := range v.scopes {
		profile, ok := v.profiles[sc]
		if !ok {
			continue
		}
		argv := p.command(sc)
		if v.names[sc] != "" {
			argv = withFlag(argv, "--profile", v.names[sc])
		}
		sc.writeEntry(argv, needsOf(result, entries, profile.Backends))
		sc.admit(v.files)
		if at := sc.env().at(home.Variable); p.Getenv(home.Variable) != "" && !at.exists() {
			at.set(result.Home)
		}
	}
	for _, write := range twins {
		write()
	}
	leaving := map[*node][]string{} // by list, since each edit of TOML reads the whole file
	for _, sc := range v.scopes {
		for _, s := range sc.own {
			if s.backend != "" {
				leaving[s.list] = append(leaving[s.list], s.name)
			}
			if v.chosen {
				p.describe(sc, s, result)
			}
		}
	}
	for list, names := range leaving {
		list.deleteKeys(names...)
	}
	moved := len(leaving) > 0
	if moved && top.router == nil && approvesAll(p.rulesOf(top, top.entryName())) {
		p.plan.note("%s: a rule of yours approves all of %q, and so every server that moves", top.title, top.entryName())
	}
	if moved && top.afterMove != "" {
		p.plan.todo("%s: %s", top.title, top.afterMove)
	}
	if v.chosen {
		p.noteProjectFiles(top.client)
		if top.hooks.file != "" {
			p.plan.installHooks(top.client, v.files.open(top.hooks.file), p.Program)
		}
	}
	// The servers go last, so that the rules are in force before their tools can be called.
	paths := slices.DeleteFunc(sortedKeys(v.files), func(path string) bool { return path == top.list.file.path })
	changed := false
	for _, path := range append(paths, top.list.file.path) {
		changed = p.plan.addFile(v.files[path], top.client) || changed
	}
	if changed && !v.chosen {
		p.plan.note("%s: its entry gets a profile, so that it does not gain the other tools' servers", top.title)
	}
}

// twins returns the writes that give the rules of the moved servers their new names.
func (p *planner) twins(scopes []*scope) (writes []func()) {
	for _, sc := range scopes {
		for _, s := range sc.moved() {
			rules := p.rulesOf(sc, s.name)
			for _, r := range rules {
				if r.general || r.twin == nil || r.foreign && r.final(rules) {
					continue
				}
				if isGlob(r.tools) && !r.globs && r.decision == allow && p.listings[s.launch].Err != nil {
					p.plan.todo("%s: approve the tools of %q again; it did not start, so their names are unknown.", sc.title, s.name)
				}
				for _, listed := range p.namer(s).listed(r.tools, r.globs) {
					writes = append(writes, func() { r.twin(sc.entryName(), listed) })
				}
			}
		}
	}
	return writes
}

func (p *planner) describe(sc *scope, s *server, result *config.Config) {
	switch where := p.label(sc); s.backend {
	case "":
		p.plan.note("%s: %q stays: %s", where, s.name, s.stays)
		return
	case s.name:
		p.plan.note("%s: %q moves", where, s.name)
	default:
		p.plan.note("%s: %q moves, as the backend %q", where, s.name, s.backend)
	}
	for _, lost := range s.lost {
		if !strings.HasSuffix(lost, approvals) || sc.id != codex && sc.id != gemini {
			p.plan.note("%s: %q loses a setting: %s", p.label(sc), s.name, lost)
		}
	}
	if b := result.Backend(s.backend); errors.Is(b.Err, config.ErrUnset) {
		unset := slices.DeleteFunc(s.entry.Variables(), func(name string) bool { return p.Getenv(name) != "" })
		p.plan.todo("Set %s where the AI tool starts, unless you have: %q is off until then.", english.WordSeries(unset, "and"), s.backend)
	}
}

// noteProjectFiles says that the servers in the current project's own files are not touched.
func (p *planner) noteProjectFiles(c *client) {
	dir := home.Checkout(p.dir())
	for _, place := range c.projectPlaces {
		f := p.files.peek(filepath.Join(dir, place.file))
		others := slices.ContainsFunc(readServers(f.at(place.keys...), c.dialect), func(s *server) bool { return !s.isRouter(p.Program) })
		if others && filepath.Dir(c.folder) != dir {
			p.plan.note("%s: the servers in %s stay: that file is the project's, and may be shared", c.title, p.short(f.path))
		}
	}
}
