package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// This file is the front for the program's own commands, which use a session as a client with no capabilities would.

// replyPeer passes on a request's reply and nothing else.
type replyPeer struct{ reply func(*wire.Message) }

func (p *replyPeer) Send(m *wire.Message) error {
	if !m.IsReply() {
		return errors.New("there is no client to take it")
	}
	p.reply(m)
	return nil
}

// Catalog returns what the session offers, once each backend that was not known has been listed or has failed.
// If ctx ends first, it returns what there is. Status tells which backends are missing, and why.
func (s *Session) Catalog(ctx context.Context) *catalog.Catalog {
	waits := s.prepare(catalog.ToolsHalf)
	for _, w := range waits {
		await(ctx, []wait{{done: w.done}})
	}
	await(ctx, s.refreshes())
	return s.view().Catalog
}

// Known returns what the session offers of the lists that are known. It starts nothing.
func (s *Session) Known() *catalog.Catalog { return s.view().Catalog }

// refreshes returns the readings of old lists that are under way. A command, unlike a client, cannot be told of them later.
func (s *Session) refreshes() (waits []wait) {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	for _, sl := range s.slots {
		if d := sl.source.discovery; d != nil {
			waits = append(waits, wait{d.read[catalog.ToolsHalf].opened, d.began.Add(listWait)})
		}
	}
	return waits
}

// Tool returns the tool of a listed name, or nil. For a name that is not listed yet, it waits as a call would.
func (s *Session) Tool(ctx context.Context, name string) *catalog.Entry {
	if tool := s.view().Tool(name); tool != nil {
		return tool
	}
	s.awaitListed(ctx, s.waitsFor(name), name, (*view).Tool)
	return s.view().Tool(name)
}

// ToolResult is what a tool has answered.
type ToolResult struct {
	JSON    wire.Raw // the whole result
	Texts   []string // its text blocks
	AllText bool     // it has those and no others
	IsError bool
}

// Call calls a tool by its listed name. Only the backend that may have it is started.
// arguments must be a JSON object or nil. A JSON-RPC error is returned as a *wire.Error.
func (s *Session) Call(ctx context.Context, name string, arguments wire.Raw) (*ToolResult, error) {
	if arguments == nil {
		arguments = wire.Raw("{}")
	}
	arguments = wire.Compact(arguments)
	if arguments.Kind() != '{' {
		return nil, errors.New(`the arguments must be one JSON object, such as {"name": "value"}`)
	}
	replies := make(chan *wire.Message, 1)
	request := wire.Request(wire.Raw("null"), wire.MethodCallTool, wire.Field("name", wire.Quote(name)), wire.Field("arguments", arguments))
	ticket := s.Handle(request, &replyPeer{func(reply *wire.Message) { replies <- reply.Clone() }})
	select {
	case <-ctx.Done():
		ticket.Cancel()
		return nil, context.Cause(ctx)
	case reply := <-replies:
		if refusal := reply.Err(); refusal != nil {
			return nil, refusal
		}
		result := &ToolResult{JSON: reply.Content(), IsError: wire.IsTrue(reply.Body.Get("isError"))}
		blocks := wire.ParseArray(reply.Body.Get("content"))
		for _, block := range blocks {
			if text := wire.Path(block, "text"); text != nil {
				result.Texts = append(result.Texts, wire.Unquote(text))
			}
		}
		result.AllText = len(blocks) > 0 && len(blocks) == len(result.Texts)
		return result, nil
	}
}

// Try runs a backend even if its lists are saved, and returns what it offers now.
func (r *Router) Try(ctx context.Context, name string) (offer *catalog.Offer, err error) {
	var src *source
	var read gate
	r.change(func(func(func())) {
		if src = r.sources[name]; src == nil {
			err = fmt.Errorf("backend %q is not in use", name)
		} else if err = src.unusable; err == nil {
			read = r.discover(src).read[catalog.ToolsHalf]
		}
	})
	if err != nil {
		return nil, err
	}
	if await(ctx, []wait{{done: read.opened}}); !read.isOpen() {
		return nil, context.Cause(ctx)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if saved := src.lists(catalog.ToolsHalf); saved != nil && src.failure == nil {
		return saved.Full, nil
	}
	return nil, cmp.Or(src.failure, ErrClosed)
}
