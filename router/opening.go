package router

import (
	"fmt"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// capabilities are always all of them: none can be added later, and an empty list is legal.
var capabilities = wire.Raw(`{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
	`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`)

// openWait is how long the opening waits, on a first run, for the backends' instructions. They can be given only then.
const openWait = 750 * time.Millisecond

func (s *Session) initialize(c *call) {
	params := c.request().Body
	revision := wire.Revision(params.Text("protocolVersion"))
	if !revision.IsKnown() || revision.IsModern() {
		revision = wire.Legacy
	}
	s.meet(wire.NewClient(revision, params.Get("capabilities"), params.Get("clientInfo")))
	s.introduce(c, wire.Field("protocolVersion", wire.Quote(string(revision))), wire.Field("serverInfo", wire.Identity()))
}

// describe serves server/discover, which stands for initialize in the modern era.
func (s *Session) describe(c *call) {
	s.introduce(c, wire.Field("supportedVersions", wire.Marshal(wire.Revisions)))
}

// introduce answers the opening of either era with these members, the capabilities and the instructions.
func (s *Session) introduce(c *call, members ...wire.Member) {
	reply := wire.Result(nil, append(members, wire.Field("capabilities", capabilities))...)
	if common := s.router.common; common != nil {
		common.introduce(c, reply)
		return
	}
	waits := s.prepare(catalog.ToolsHalf)
	for i := range waits {
		waits[i].deadline = waits[i].deadline.Add(openWait - listWait)
	}
	c.after(waits, func() {
		v := s.view()
		if text := v.Instructions(s.ownInstructions(v)); text != "" {
			reply.Body.Set("instructions", wire.Quote(text))
		}
		c.finish(reply, wire.Legacy)
	})
}

// ownInstructions tells the model how tools are named or found, and which backends the user has to mend.
func (s *Session) ownInstructions(v *view) string {
	text := "This server joins several MCP servers, called backends. The tool NAME of backend B is listed as B__NAME."
	if v.Tool(catalog.SearchTool) != nil {
		text += " Most tools are not listed: find them with " + catalog.SearchTool + "."
	}
	var down []string
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	for _, sl := range s.slots {
		if sl.source.failure != nil && sl.offer(catalog.ToolsHalf) == nil {
			down = append(down, sl.name)
		}
	}
	if len(down) > 0 {
		text += fmt.Sprintf(" These backends do not work now, and `socratic-shell doctor` tells the user why: %.300s.", strings.Join(down, ", "))
	}
	return text
}

func (s *Session) setLevel(c *call) {
	level := c.request().Body.Text("level")
	if wire.Severity(level) < 0 {
		c.Fail(wire.Errorf(wire.CodeInvalidParams, "%q is not a log level", level))
		return
	}
	s.client.Store(c.client.WithLogLevel(level))
	s.eachBackend(func(b *backends.Backend) { b.SetLevel(level) })
	c.finish(wire.Result(nil), wire.Legacy)
}
