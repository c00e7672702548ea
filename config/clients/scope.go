package clients

import (
	"path/filepath"
	"slices"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// A scope is where an AI tool has one set of servers, and so gets one entry and one profile: everywhere, or in one project.
type scope struct {
	*client
	project string // "" for everywhere
	parent  *scope // of a project's scope: the one that holds everywhere

	list    node      // where the entry is, or would go
	router  *server   // the entry, if there is one
	own     []*server // the other servers that are defined here
	visible []*server // all that the tool has here, with its parent's
}

// readScope reads the servers in places, whose relative paths start from dir.
func (s System) readScope(all files, c *client, dir string, places []place) *scope {
	sc := &scope{client: c, project: dir}
	for _, p := range places {
		list := all.open(filepath.Join(dir, p.file)).at(p.keys...)
		if sc.list.file == nil || sc.list.file.raw == nil && list.file.raw != nil && !c.entry.firstPlaceOnly {
			sc.list = list
		}
		sc.add(readServers(list, c.dialect), s.Program)
	}
	if c.id == gemini {
		applyGeminiSwitches(all, sc.list.file, sc.own)
		if sc.router != nil {
			applyGeminiSwitches(all, sc.list.file, []*server{sc.router})
		}
	}
	return sc
}

func (sc *scope) add(servers []*server, self string) {
	for _, s := range servers {
		switch twin := named(sc.own, s.name); {
		case s.isRouter(self) && sc.router == nil:
			sc.router = s
			continue
		case s.isRouter(self):
			s.stay("it is a second entry for the router")
		case twin != nil:
			twin.stay("two files define it")
			s.stay(twin.stays)
		}
		sc.own = append(sc.own, s)
	}
	sc.visible = slices.Clone(sc.own)
}

func named(servers []*server, name string) *server {
	if i := slices.IndexFunc(servers, func(s *server) bool { return s.name == name }); i >= 0 {
		return servers[i]
	}
	return nil
}

// entryName is what the tool calls the router here. A project's entry takes the place of its parent's by having its name.
func (sc *scope) entryName() string {
	switch {
	case sc.router != nil:
		return sc.router.name
	case sc.parent != nil:
		return sc.parent.entryName()
	}
	return buildinfo.Name
}

func (sc *scope) entryNode() node {
	if sc.router != nil {
		return sc.router.list.at(sc.router.name)
	}
	return sc.list.at(sc.entryName())
}

// label names the scope to a person.
func (s System) label(sc *scope) string {
	if sc.project == "" {
		return sc.title
	}
	return sc.title + " in " + s.short(sc.project)
}

// scopes returns the scopes in a tool's own files: the one that holds everywhere comes first.
func (s System) scopes(all files, c *client) []*scope {
	top := s.readScope(all, c, "", c.places)
	if c.id == claudeCode {
		return append([]*scope{top}, s.claudeProjects(all, top)...)
	}
	return []*scope{top}
}

// moved returns the visible servers that go behind the router.
func (sc *scope) moved() []*server {
	return slices.DeleteFunc(slices.Clone(sc.visible), func(s *server) bool { return s.backend == "" })
}
