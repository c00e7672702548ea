package clients

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	socraticshell "github.com/socratic-shell/socratic-shell"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// A planner works out one Plan of Setup, from the files as they are now.
type planner struct {
	*Setup
	plan     *Plan
	listings map[launch]learned

	config   *config.Config // before the move
	editor   *config.Editor
	files    files // of the AI tool in hand
	prompts  map[string]map[string][]byte
	projects []string
	movers   []*server // those that holdBack let through, in all tools
}

// A visit is one AI tool's part of a plan.
type visit struct {
	scopes   []*scope
	files    files
	chosen   bool                           // else it is visited only to keep it from gaining servers
	profiles map[*scope]config.ProfileEntry // of the scopes that have an entry
	names    map[*scope]string              // of those profiles; "" for an entry that serves all
}

// makePlan starts again without any AI tool whose files turn out not to take their edits.
func (s *Setup) makePlan(listings map[launch]learned) (*Plan, error) {
	faults := map[string]error{}
	for {
		p := &planner{Setup: s, plan: &Plan{system: s.System}, listings: listings, prompts: map[string]map[string][]byte{}}
		known := len(faults)
		if err := p.run(faults); err != nil {
			return nil, err
		}
		if len(faults) == known {
			for _, id := range sortedKeys(faults) {
				p.plan.faults = append(p.plan.faults, faults[id])
			}
			return p.plan, nil
		}
	}
}

func (p *planner) run(faults map[string]error) (err error) {
	source := p.Source
	source.NoProject, source.SkipKeyring = true, true
	var visits []*visit
	fail := func(v *visit, err error) {
		if c := v.scopes[0].client; err != nil && v.chosen {
			faults[c.id] = fmt.Errorf("%s is left as it is: %w", c.title, err)
		}
	}
	before, start, err := config.Preview(source, func(*config.Editor) error { return nil })
	if err != nil {
		return err
	}
	if p.config, err = config.LoadText(source, start); err != nil {
		return err
	}
	for _, c := range p.clients() {
		chosen := len(p.Only) == 0 || slices.Contains(p.Only, c.id)
		if faults[c.id] != nil || !c.installed() && !slices.Contains(p.Only, c.id) {
			continue
		}
		p.files = files{}
		v := &visit{p.scopes(p.files, c), p.files, chosen, map[*scope]config.ProfileEntry{}, map[*scope]string{}}
		if chosen {
			p.holdBack(v.scopes)
		}
		if err := cmp.Or(v.files.fault(), p.checkEntries(v.scopes)); err != nil {
			fail(v, err)
		} else if chosen || v.scopes[0].router != nil {
			visits = append(visits, v)
		}
	}
	if len(visits) == 0 {
		if len(faults) > 0 {
			return nil
		}
		return errors.New("found the files of no AI tool; name one with --client: " + strings.Join(config.AITools(), ", "))
	}

	var entries map[string]config.Entry
	_, after, err := config.Preview(source, func(e *config.Editor) error {
		p.editor = e
		p.addBackends(visits)
		entries = e.Backends()
		return p.setProfiles(visits)
	})
	if err != nil {
		return err
	}
	result, err := config.LoadText(source, after)
	if err != nil {
		return err
	}
	path, _ := source.File()
	if string(after) != string(start) || before == nil && source.Path != "" {
		if err := home.CheckWritable(path); err != nil {
			return err
		}
		p.plan.add(change{path: path, before: before, after: after, seed: socraticshell.DefaultConfig})
	}
	p.plan.config = after
	for _, v := range visits {
		p.files = v.files
		p.rewrite(v, result, entries)
		fail(v, v.files.fault())
	}
	p.noteUnserved(result, visits)
	if strings.Contains(filepath.ToSlash(p.Program), "/_npx/") {
		p.plan.todo("This copy is in npx's cache, which npm may clear. Run `npm install -g socratic-shell`, and setup again if it does.")
	}
	return nil
}

// checkEntries returns why the router's entry in a tool would not serve what is moved behind it.
func (p *planner) checkEntries(scopes []*scope) error {
	ours, _ := p.Source.File()
	for _, sc := range scopes {
		switch {
		case named(sc.own, sc.entryName()) != nil:
			return fmt.Errorf("%s has another server called %q; rename it", p.short(sc.list.file.path), sc.entryName())
		case sc.router == nil:
		case !sc.router.enabled():
			return fmt.Errorf("its entry %q is switched off; switch it on", sc.router.name)
		case p.configOf(sc.router) != ours:
			return fmt.Errorf("its entry %q serves another config; run setup with --client %s --config %s", sc.router.name, sc.id, p.configOf(sc.router))
		}
	}
	return nil
}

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
	moved := false
	for _, sc := range v.scopes {
		for _, s := range sc.own {
			if s.backend != "" {
				s.node.delete()
				moved = true
			}
			if v.chosen {
				p.describe(sc, s, result)
			}
		}
	}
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
				if isGlob(r.tools) && !r.globs && r.decision == allow && p.listings[launchOf(s.entry)].Err != nil {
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
		if f.at(place.keys...).keys() != nil && filepath.Dir(c.folder) != dir {
			p.plan.note("%s: the servers in %s stay: that file is the project's, and may be shared", c.title, p.short(f.path))
		}
	}
}

// noteUnserved names the backends that the config had before, and that no AI tool gets.
func (p *planner) noteUnserved(result *config.Config, visits []*visit) {
	servesAll := slices.ContainsFunc(visits, func(v *visit) bool { return v.names[v.scopes[0]] == "" })
	if servesAll || len(p.plan.changes) == 0 {
		return
	}
	for _, name := range result.Unserved() {
		p.plan.todo("No AI tool had the backend %q, so none gets it. To change that, add it to a profile's backends.", name)
	}
}
