package router

import (
	"errors"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// callTool finds the tool of a listed name, waiting for lists if need be, and runs it.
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

// runTool applies the session's rules to a call, and forwards it under the backend's own name for the tool.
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
