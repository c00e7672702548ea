package clients

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
