package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/spell"
)

const (
	defaultMaxMessageSize = "64MB"
	defaultHookTimeout    = 3 * time.Second
)

// resolve turns the decoded file into the Config.
func (l *loader) resolve() (*Config, error) {
	l.addRoutedBackends()
	l.env.withhold(&l.file, l.layers)
	c := l.config
	for _, name := range slices.Sorted(maps.Keys(l.file.Backends)) {
		c.Backends = append(c.Backends, l.backend(name))
	}
	if err := errors.Join(l.routes(), l.router(), l.profiles(), l.hooks(), l.bot()); err != nil {
		return nil, err
	}
	return c, nil
}

// addRoutedBackends defines the bundled backends that [tools] names and [backends] does not, with only the tools named.
func (l *loader) addRoutedBackends() {
	if l.file.Backends == nil {
		l.file.Backends = map[string]Entry{}
	}
	if _, ok := l.file.Backends[Builtin]; ok {
		l.badBackends[Builtin] = l.at(errors.New("this name is taken by the backend inside the router; choose another"), "backends", Builtin)
	}
	for _, name := range slices.Sorted(maps.Keys(l.file.Tools)) {
		route := l.file.Tools[name]
		if !slices.Contains(bundled, route.Backend) || l.owners[route.Backend] != nil {
			continue
		}
		entry := l.file.Backends[route.Backend]
		if route.Backend != Builtin {
			entry.Binary, entry.Args = buildinfo.Name, []string{route.Backend}
			entry.Allow = append(entry.Allow, cmp.Or(route.Tool, name))
		}
		l.file.Backends[route.Backend] = entry
	}
}

var bundled = []string{Builtin, "memory", "review", "slack", "connectors"}

func (l *loader) routes() error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(l.file.Tools)) {
		entry := l.file.Tools[name]
		p := parser{loader: l, path: []string{"tools", name}}
		route := Route{
			Name:          name,
			Backend:       entry.Backend,
			Tool:          cmp.Or(entry.Tool, name),
			Timeout:       p.duration("timeout", entry.Timeout, 0),
			MaxResultSize: p.size("max_result_size", entry.MaxResultSize),
		}
		switch backend, err := l.config.Find(route.Backend); {
		case route.Backend == "":
			p.fail("backend", errors.New("must name the backend that serves this tool"))
		case err != nil:
			l.warn(l.at(err, "tools", name))
		case backend.Enabled:
			l.config.Tools = append(l.config.Tools, route)
		}
		errs = append(errs, p.errs...)
	}
	return errors.Join(errs...)
}

func (l *loader) router() error {
	table := l.file.Router
	p := parser{loader: l, path: []string{"router"}}
	size := p.size("max_message_size", cmp.Or(table.MaxMessageSize, defaultMaxMessageSize))
	if size == 0 && p.errs == nil {
		p.fail("max_message_size", errors.New("must be more than zero"))
	}
	l.config.Router = Router{
		MaxProcesses:   table.MaxProcesses,
		MaxMessageSize: int(min(size, math.MaxInt32)),
		SearchTools:    table.ToolMode == "search",
	}
	return errors.Join(p.errs...)
}

func (l *loader) hooks() error {
	table := l.file.Hooks
	p := parser{loader: l, path: []string{"hooks"}}
	calls := func(key string, entries []hookEntry) (calls []HookCall) {
		for _, entry := range entries {
			if entry.Tool == "" {
				p.fail(key, errors.New(`each call needs a tool, as in { tool = "tracker__my_issues" }`))
			}
			if entry.Arguments == nil {
				entry.Arguments = []byte("{}")
			}
			calls = append(calls, HookCall{entry.Tool, entry.Arguments})
		}
		return calls
	}
	l.config.Hooks = Hooks{
		Timeout:           p.duration("timeout", table.Timeout, defaultHookTimeout),
		ConversationStart: calls("conversation_start", table.ConversationStart),
		PromptSubmit:      calls("prompt_submit", table.PromptSubmit),
	}
	for _, written := range table.Guidance {
		path, err := l.expander().expand(written)
		if err != nil {
			l.warn(l.at(err, "hooks", "guidance"))
			continue
		}
		layer, _ := l.locate([]string{"hooks", "guidance"})
		l.config.Hooks.Guidance = append(l.config.Hooks.Guidance, absolute(layer.dir, path))
	}
	return errors.Join(p.errs...)
}

// Backend returns the backend of that name, or nil.
func (c *Config) Backend(name string) *Backend {
	i, ok := slices.BinarySearchFunc(c.Backends, name, func(b *Backend, name string) int { return cmp.Compare(b.Name, name) })
	if !ok {
		return nil
	}
	return c.Backends[i]
}

// Find is Backend for a name that a person typed: its error suggests the nearest.
func (c *Config) Find(name string) (*Backend, error) {
	if backend := c.Backend(name); backend != nil {
		return backend, nil
	}
	names := make([]string, len(c.Backends))
	for i, backend := range c.Backends {
		names[i] = backend.Name
	}
	return nil, noBackend(name, names)
}

func noBackend(name string, names []string) error {
	return fmt.Errorf("no backend %q%s", name, spell.Hint(name, names))
}
