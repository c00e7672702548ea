package remote

import (
	"log/slog"
	"net/http"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// receiver takes the frames of one response.
type receiver struct {
	*pipe
	own *call // whose response it is; nil for the session's stream
}

// Receive implements wire.Receiver.
func (r receiver) Receive(m *wire.Message) {
	if r.ctx.Err() != nil {
		return
	}
	if r.own != nil {
		m.Cause = r.own.id
		if m.Error != nil && (m.ID == nil || string(m.ID) == "null") {
			m.ID = wire.Number(r.own.id)
		}
	}
	if !m.IsReply() {
		r.to.Receive(m)
		return
	}
	r.settle(m.ID, func(c *call) {
		if m.Error == nil {
			r.learn(c, m)
		}
		r.to.Receive(m)
	})
}

// Reject implements wire.Receiver.
func (r receiver) Reject(bad *wire.BadFrame) {
	switch {
	case r.ctx.Err() != nil:
	case bad.IsReply && bad.ID != nil:
		r.settle(bad.ID, func(*call) { r.to.Reject(bad) })
	default:
		r.to.Reject(bad)
	}
}

// settle delivers the outcome of the call with this id, unless it has had one.
func (r receiver) settle(id wire.Raw, deliver func(*call)) {
	r.mu.Lock()
	c := r.calls[wire.ParseNumber(id)]
	r.mu.Unlock()
	if c == nil || c.settled.Swap(true) {
		return
	}
	deliver(c)
	if c != r.own {
		c.stop()
	}
}

// learn takes from a result what later requests need in their headers.
func (p *pipe) learn(c *call, result *wire.Message) {
	switch {
	case c.method == wire.MethodInitialize:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.revision = result.Body.Text("protocolVersion")
	case c.modern && c.method == wire.Lists[wire.Tools].Method:
		p.learnTools(result)
	}
}

// learnTools notes which arguments are mirrored in headers, and removes the tools that ask for a header that cannot be sent.
func (p *pipe) learnTools(page *wire.Message) {
	tools := wire.ParseArray(page.Body.Get("tools"))
	kept := tools[:0]
	for _, raw := range tools {
		tool := wire.ParseObject(raw)
		name := tool.Text("name")
		mirrors, err := mcphttp.Mirrors(tool.Get("inputSchema"))
		if err != nil {
			slog.Warn("a tool is left out", "backend", p.def.Name, "tool", name, "reason", err)
			continue
		}
		kept = append(kept, raw)
		p.mu.Lock()
		if p.mirrors[name] = mirrors; mirrors == nil {
			delete(p.mirrors, name)
		}
		p.mu.Unlock()
	}
	if len(kept) < len(tools) {
		page.Body.Set("tools", wire.Array(kept...))
	}
}

// modernHeader returns the headers that repeat parts of a message.
func modernHeader(m *wire.Message, mirrors map[string][]mcphttp.Mirror) http.Header {
	header := http.Header{}
	if m.Method != "" {
		header.Set(mcphttp.HeaderMethod, m.Method)
	}
	name, named := m.Target()
	if named {
		header.Set(mcphttp.HeaderName, mcphttp.Encode(name))
	}
	if m.Method == wire.MethodCallTool {
		for _, mirror := range mirrors[name] {
			if value, ok := mirror.Value(m.Body.Get("arguments")); ok {
				header.Set(mirror.Header, mcphttp.Encode(value))
			}
		}
	}
	return header
}
