package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/spell"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/search"
)

// Source is one backend's part of a catalog.
type Source struct {
	Def       *config.Backend
	Tools     *Offer
	Resources *Offer    // nil if they have not been read
	Approved  *Baseline // nil unless the backend is pinned
}

// Plan is all that a catalog is made from.
type Plan struct {
	Sources  []Source // by name
	Routes   []config.Route
	Filter   config.Filter       // on listed names
	Only     map[string][]string // by backend: allows only these of its own names
	Own      []Item              // the router's own tools, by their listed names
	Search   bool                // list only those and the routes
	Verbatim bool                // keep the backend's own names
}

// Catalog is what one session offers. It is never changed, so sessions share it.
type Catalog struct {
	// Problems are the routes that lead to no tool.
	Problems []string

	plan        Plan
	tools       []*Entry
	prompts     []*Entry
	byName      map[string]*Entry
	promptNamed map[string]*Entry
	held        map[string]*Entry
	resources   func() *resources
	index       func() *index

	mu      sync.Mutex
	encoded map[listKey]wire.Raw
}

// Entry is a listed tool or prompt.
type Entry struct {
	*Item
	Name   string
	Own    wire.Raw      // Key as JSON, ready for a request
	Source *Source       // nil for one of the router's own
	Route  *config.Route // nil unless it is an entry of [tools]

	// alias is the name that a tool would have if denied tools contested names too. Calls and a profile's rules may
	// use either, so that to deny one tool does not break what names another.
	alias string
}

// Definition returns the entry as it is listed.
func (e *Entry) Definition() wire.Raw { return appendItem(nil, "name", e.Name, e.Rest) }

// MaskedDescription returns the description for the screen, without any secret that its backend has put there.
func (e *Entry) MaskedDescription() string {
	text := wire.Unquote(wire.Path(e.Rest, "description"))
	if e.Source == nil {
		return text
	}
	return e.Source.Def.Mask(text)
}

// Tokens estimates how much of a model's context a tool takes. Models are not shown its icons, hints or output schema.
func (e *Entry) Tokens() int {
	const bytesPerToken = 4
	definition := wire.ParseObject(e.Rest)
	return 1 + (len(e.Name)+len(definition.Get("description"))+len(definition.Get("inputSchema")))/bytesPerToken
}

// Build makes a catalog.
func Build(plan Plan) *Catalog {
	c := &Catalog{plan: plan, held: map[string]*Entry{}, promptNamed: map[string]*Entry{}, encoded: map[listKey]wire.Raw{}}
	c.resources = sync.OnceValue(func() *resources { return newResources(plan.Sources) })
	c.index = sync.OnceValue(c.newIndex)
	c.addTools()
	c.addPrompts()
	return c
}

// addTools names the tools, and sorts them into those that are denied, held back and listed.
func (c *Catalog) addTools() {
	tools := c.gatherTools()
	c.name(tools)
	for i := range tools {
		tools[i].alias = tools[i].Name
	}
	all := len(tools)
	if tools = slices.DeleteFunc(tools, c.backendDenies); len(tools) < all {
		c.name(tools) // what is denied contests no name
	}
	c.tools, c.byName = make([]*Entry, 0, len(tools)), make(map[string]*Entry, len(tools))
	for i := range tools {
		switch tool := &tools[i]; {
		case tool.Source != nil && !c.profileAllows(tool):
		case tool.Source != nil && tool.Source.Approved.Holds(tool.Item):
			c.held[tool.Name] = tool
		default:
			c.tools, c.byName[tool.Name] = append(c.tools, tool), tool
			if tool.alias != tool.Name && c.byName[tool.alias] == nil {
				c.byName[tool.alias] = tool
			}
		}
	}
}

func (c *Catalog) addPrompts() {
	var prompts []Entry
	for i := range c.plan.Sources {
		source := &c.plan.Sources[i]
		for j := range source.Tools.Prompts {
			prompts = append(prompts, Entry{Item: &source.Tools.Prompts[j], Source: source})
		}
	}
	c.name(prompts)
	for i := range prompts {
		c.prompts, c.promptNamed[prompts[i].Name] = append(c.prompts, &prompts[i]), &prompts[i]
	}
}

// gatherTools returns the router's own tools, then the routes, then each backend's other tools.
func (c *Catalog) gatherTools() []Entry {
	count := len(c.plan.Own) + len(c.plan.Routes)
	for _, source := range c.plan.Sources {
		count += len(source.Tools.Tools)
	}
	tools, routed := make([]Entry, 0, count), map[*Item]bool{}
	for i := range c.plan.Own {
		tools = append(tools, Entry{Item: &c.plan.Own[i]})
	}
	for i, route := range c.plan.Routes {
		source := c.Source(route.Backend)
		if source == nil {
			continue
		}
		if item := source.Tools.Tool(route.Tool); item != nil {
			tools, routed[item] = append(tools, Entry{Item: item, Source: source, Route: &c.plan.Routes[i]}), true
			continue
		}
		var names []string
		for _, item := range source.Tools.Tools {
			names = append(names, item.Key)
		}
		c.Problems = append(c.Problems, fmt.Sprintf("[tools] %s is not listed: backend %q has no tool %q%s",
			route.Name, route.Backend, route.Tool, spell.Hint(route.Tool, names)))
	}
	for i := range c.plan.Sources {
		source := &c.plan.Sources[i]
		for j := range source.Tools.Tools {
			if item := &source.Tools.Tools[j]; !routed[item] {
				tools = append(tools, Entry{Item: item, Source: source})
			}
		}
	}
	return tools
}

// name sets the Name and Own of entries that share one list.
func (c *Catalog) name(entries []Entry) {
	claims := make([]claim, len(entries))
	for i, e := range entries {
		switch {
		case e.Source == nil:
			claims[i] = claim{whole: e.Key, own: true}
		case e.Route != nil:
			claims[i] = claim{OwnPrefix + e.Route.Name, e.Route.Backend, true}
		default:
			claims[i] = claim{join(e.Source.Def.Prefix, e.Key), e.Source.Def.Name, false}
		}
	}
	for i, name := range assign(claims) {
		e := &entries[i]
		e.Name, e.Own = name, wire.Quote(e.Key)
		if c.plan.Verbatim || e.Source == nil {
			e.Name = e.Key
		}
	}
}

// backendDenies applies the rules that are written in a backend's own names.
func (c *Catalog) backendDenies(tool Entry) bool {
	if tool.Source == nil {
		return false
	}
	def := tool.Source.Def
	return !def.Filter.Allows(tool.Key) || !(config.Filter{Allow: c.plan.Only[def.Name]}).Allows(tool.Key)
}

// profileAllows applies the rules that are written in listed names. One may also name the tool as it would be listed
// with no route and no hash, so that it holds whatever the name becomes.
func (c *Catalog) profileAllows(tool *Entry) bool {
	allow, deny := config.Filter{Allow: c.plan.Filter.Allow}, config.Filter{Deny: c.plan.Filter.Deny}
	if allow.Allow == nil && deny.Deny == nil {
		return true
	}
	whole := join(tool.Source.Def.Prefix, tool.Key)
	names := []string{tool.Name, tool.alias, plain(whole), whole}
	return slices.ContainsFunc(names, allow.Allows) && !slices.ContainsFunc(names, func(name string) bool { return !deny.Allows(name) })
}

// Source returns a backend's part, or nil.
func (c *Catalog) Source(backend string) *Source {
	i, ok := slices.BinarySearchFunc(c.plan.Sources, backend, func(s Source, name string) int { return cmp.Compare(s.Def.Name, name) })
	if !ok {
		return nil
	}
	return &c.plan.Sources[i]
}

// Tools returns every tool that can be called, in the order of the list. The slice must not be changed.
func (c *Catalog) Tools() []*Entry { return c.tools }

// Tool returns the tool of a listed name, or nil.
func (c *Catalog) Tool(name string) *Entry { return c.byName[name] }

// Held returns the tool of that name if it is held back until it is approved, or nil.
func (c *Catalog) Held(name string) *Entry { return c.held[name] }

// Prompt returns the prompt of a listed name, or nil.
func (c *Catalog) Prompt(name string) *Entry { return c.promptNamed[name] }

// PageTool returns the tool that the page of an MCP App means by its backend's own name, if only one backend with pages has it.
func (c *Catalog) PageTool(own string) (found *Entry) {
	for _, tool := range c.tools {
		if tool.Key != own || tool.Source == nil || !slices.ContainsFunc(tool.Source.Tools.Tools, func(item Item) bool { return item.Page != "" }) {
			continue
		}
		if found != nil && found.Source != tool.Source {
			return nil
		}
		found = tool
	}
	return found
}

// Nearest returns the names of the tools that a wrong name may stand for.
func (c *Catalog) Nearest(name string) []string {
	var names []string
	for _, tool := range c.tools {
		if !tool.AppOnly {
			names = append(names, tool.Name)
		}
	}
	return spell.Nearest(name, names, 3)
}

type index struct {
	*search.Index
	tools []*Entry
}

func (c *Catalog) newIndex() *index {
	var tools []*Entry
	var documents []search.Document
	for _, tool := range c.tools {
		if tool.Source == nil || tool.AppOnly {
			continue
		}
		definition := wire.ParseObject(tool.Rest)
		document := search.Document{
			Server: tool.Source.Def.Name, Name: tool.Key, Description: definition.Text("description"), Schema: definition.Get("inputSchema"),
			Title: cmp.Or(definition.Text("title"), wire.Unquote(wire.Path(definition.Get("annotations"), "title"))),
		}
		if tool.Route != nil {
			document.Title += " " + tool.Route.Name
		}
		tools, documents = append(tools, tool), append(documents, document)
	}
	return &index{search.NewIndex(documents), tools}
}

// Search returns up to limit tools that fit a query, best first.
func (c *Catalog) Search(query string, limit int) []*Entry {
	index := c.index()
	var found []*Entry
	exact := c.byName[query]
	if exact != nil && exact.Source != nil && !exact.AppOnly {
		found = append(found, exact)
	}
	for _, i := range index.Search(query, limit) {
		if index.tools[i] != exact && len(found) < limit {
			found = append(found, index.tools[i])
		}
	}
	return found
}
