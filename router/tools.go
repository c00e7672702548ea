package router

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

func (s *Session) callTool(c *call, name string, burst *wire.Burst) {
	v := s.view()
	if tool := v.Tool(name); tool != nil {
		s.runTool(c, v, tool, c.began, burst)
		return
	}
	c.afterListed(name, (*view).Tool, func() {
		v := s.view()
		tool := v.Tool(name)
		if tool == nil && c.client.Apps {
			tool = v.PageTool(name)
		}
		switch {
		case tool != nil:
			s.runTool(c, v, tool, time.Now(), nil)
		case c.viaCaller: // the caller exists, so this is its failure, for the model to read
			c.Fail(errors.New(s.noTool(v, name).Error()))
		default:
			c.Fail(s.noTool(v, name))
		}
	})
}

// relistWait is how long a name that is not listed waits for a change that its backend has announced.
const relistWait = time.Second

// waitsFor returns what has to end before a name can be called unknown.
func (s *Session) waitsFor(name string) []wait {
	waits := s.discoverFor(name)
	s.eachBackend(func(b *backends.Backend) {
		if done := b.Relisting(); done != nil {
			waits = append(waits, wait{done, time.Now().Add(relistWait)})
		}
	})
	return waits
}

// lookup finds a tool or a prompt by its listed name.
type lookup func(*view, string) *catalog.Entry

// afterListed calls then once a name is listed or can be called unknown, unless the call has ended.
func (c *call) afterListed(name string, find lookup, then func()) {
	s := c.session
	var waits []wait
	if find(s.view(), name) == nil {
		waits = s.waitsFor(name)
	}
	if len(waits) == 0 {
		then()
		return
	}
	c.aside(func() {
		s.awaitListed(s.ctx, waits, name, find)
		if c.isOpen() {
			then()
		}
	})
}

// awaitListed waits for all who might have a name as long as a list would, and after that only until one has it.
func (s *Session) awaitListed(ctx context.Context, waits []wait, name string, find lookup) {
	soon, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	await(soon, waits)

	ctx, found := context.WithCancel(ctx)
	defer found()
	var all sync.WaitGroup
	for _, w := range waits {
		all.Go(func() {
			await(ctx, []wait{w})
			if find(s.view(), name) != nil {
				found()
			}
		})
	}
	all.Wait()
}

func (s *Session) runTool(c *call, v *view, tool *catalog.Entry, now time.Time, burst *wire.Burst) {
	if tool.Source == nil {
		s.runOwnTool(c, tool.Name)
		return
	}
	if c.readOnly && !tool.ReadOnly {
		c.Fail(notReadOnly(tool.Name))
		return
	}
	if s.pin.holds(tool.Item) {
		c.Fail(heldBack(tool))
		return
	}
	sl := v.slots[tool.Source.Def.Name]
	c.tool = tool
	c.describeTool(tool.Item)
	if tool.Route != nil {
		c.out.Timeout = tool.Route.Timeout
	}
	c.request().Body.Set("name", tool.Own)
	if tool.Source.Def.CacheTTL > 0 && c.fromCache(sl) {
		return
	}
	c.forward(sl, now, burst)
}

func (c *call) describeTool(tool *catalog.Item) {
	c.out.Repeatable, c.out.AsTask = tool.ReadOnly || tool.Idempotent, tool.AsTask
}

// Vet implements backends.Caller. The tool was chosen from a saved list, and the start may have shown another.
func (c *call) Vet() error {
	if c.tool == nil {
		return nil
	}
	if common := c.session.router.common; common != nil {
		return common.vet(c.tool)
	}
	latest := c.out.User.(*slot).latest.Load()
	if latest == nil {
		return nil
	}
	now := latest.Tools.Tool(c.tool.Key)
	switch {
	case now == nil && latest.Approved == nil && !c.readOnly:
		c.out.Repeatable = false // the backend says best what has become of it
	case now == nil:
		return wire.Errorf(wire.CodeInvalidParams, "unknown tool %q: its backend no longer has it", c.tool.Name)
	case latest.Approved.Holds(now):
		return heldBack(c.tool)
	case c.readOnly && !now.ReadOnly:
		return notReadOnly(c.tool.Name)
	default:
		c.describeTool(now)
	}
	return nil
}

// noTool says why a name cannot be called. A tool that is denied reads like one that does not exist.
func (s *Session) noTool(v *view, name string) error {
	if tool := v.Held(name); tool != nil {
		return heldBack(tool)
	}
	if err := s.whyUnlisted("tool", name); err != nil {
		return err
	}
	hint := ""
	if nearest := v.Nearest(name); len(nearest) > 0 {
		hint = "; the nearest are " + strings.Join(nearest, ", ")
	}
	return wire.Errorf(wire.CodeInvalidParams, "unknown tool %.100q%s", name, hint)
}

// whyUnlisted returns the trouble of a backend that a name could belong to, or nil.
func (s *Session) whyUnlisted(what, name string) error {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	for _, sl := range s.mayOwn(name) {
		if src := sl.source; src.unusable != nil && src.def.Prefix != "" {
			return wire.Errorf(wire.CodeInvalidParams, "unknown %s %.100q: backend %q is disabled: %v", what, name, sl.name, src.unusable)
		} else if src.failure != nil && sl.offer(catalog.ToolsHalf) == nil {
			return src.failure
		}
	}
	return nil
}

// withPrompt calls then with the prompt of a listed name, or fails the call.
func (s *Session) withPrompt(c *call, name string, then func(*slot, *catalog.Entry)) {
	c.afterListed(name, (*view).Prompt, func() {
		v := s.view()
		if prompt := v.Prompt(name); prompt != nil {
			then(v.slots[prompt.Source.Def.Name], prompt)
		} else if err := s.whyUnlisted("prompt", name); err != nil {
			c.Fail(err)
		} else {
			c.Fail(wire.Errorf(wire.CodeInvalidParams, "unknown prompt %.100q", name))
		}
	})
}

func (s *Session) getPrompt(c *call) {
	params := &c.request().Body
	s.withPrompt(c, params.Text("name"), func(sl *slot, prompt *catalog.Entry) {
		params.Set("name", prompt.Own)
		c.out.Repeatable = true
		c.forward(sl, time.Now(), nil)
	})
}

func (s *Session) complete(c *call) {
	params := &c.request().Body
	ref := wire.ParseObject(params.Get("ref"))
	send := func(sl *slot, source *catalog.Source, member, own string) {
		if !source.Tools.Has("completions") {
			c.finish(wire.Result(nil, wire.Field("completion", wire.Raw(`{"values":[]}`))), wire.Legacy)
			return
		}
		ref.Set(member, wire.Quote(own))
		params.Set("ref", ref.Raw())
		c.out.Repeatable = true
		c.forward(sl, time.Now(), nil)
	}
	switch kind := ref.Text("type"); kind {
	case "ref/prompt":
		s.withPrompt(c, ref.Text("name"), func(sl *slot, prompt *catalog.Entry) { send(sl, prompt.Source, "name", prompt.Key) })
	case "ref/resource":
		s.withResource(c, ref.Text("uri"), func(sl *slot, source *catalog.Source, own string) { send(sl, source, "uri", own) })
	default:
		c.Fail(wire.Errorf(wire.CodeInvalidParams, `the type of ref is %.100q; it must be "ref/prompt" or "ref/resource"`, kind))
	}
}
