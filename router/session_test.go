package router

import (
	"context"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// The router is tested through the built program, in e2e. These tests are for what cannot be brought about from outside.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// inMemory returns a router whose one backend has the tool "b__work".
func inMemory(t *testing.T, options Options) *Router {
	options.Builtin = func() io.ReadWriteCloser {
		server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "work"}, func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.ResourceLink{Name: "done", URI: "test://done"}}}, nil, nil
		})
		ours, theirs := net.Pipe()
		go func() { _ = server.Run(context.Background(), &mcp.IOTransport{Reader: theirs, Writer: theirs}) }()
		return ours
	}
	def := &config.Backend{
		Name: config.Builtin, Prefix: "b", Enabled: true, Protocol: config.ProtocolLegacy,
		Timeout: time.Minute, StartTimeout: time.Minute, HealthInterval: time.Minute,
	}
	r := New(&config.Config{Home: t.TempDir(), Backends: []*config.Backend{def}, Router: config.Router{MaxMessageSize: 1 << 20}}, options)
	t.Cleanup(r.Close)
	return r
}

func open(t *testing.T, r *Router) *Session {
	t.Helper()
	s, err := r.Open(SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustWork(t *testing.T, s *Session) {
	t.Helper()
	if result, err := s.Call(t.Context(), "b__work", nil); err != nil || result.IsError {
		t.Fatalf("the call gave %+v, %v", result, err)
	}
}

func TestPanicFailsOnlyItsOwnCall(t *testing.T) {
	for stage, spoil := range map[string]func(*Session){
		"on the way in":  func(s *Session) { s.current.Store(&view{Catalog: s.view().Catalog}) },
		"on the way out": func(s *Session) { s.links = nil },
	} {
		t.Run(stage, func(t *testing.T) {
			r := inMemory(t, Options{})
			s := open(t, r)
			s.Catalog(t.Context())
			links := s.links
			spoil(s)
			result, err := s.Call(t.Context(), "b__work", nil)
			if err != nil || !result.IsError || !strings.Contains(result.Texts[0], "a fault of its own") {
				t.Fatalf("the call gave %+v, %v", result, err)
			}
			s.links = links
			r.Refresh()
			mustWork(t, s)
		})
	}
}

func TestEachRequestThatRacesWithCloseIsAnsweredOnce(t *testing.T) {
	r := inMemory(t, Options{Record: func(Record) {}})
	mustWork(t, open(t, r))
	modern := wire.Request(nil, wire.MethodCallTool, wire.Field("name", wire.Quote("b__work")))
	wire.RequestFor(wire.Modern, modern, wire.AnyClient(wire.Modern))
	requests := []*wire.Message{
		wire.Request(nil, wire.MethodInitialize), modern,
		wire.Request(nil, wire.MethodCallTool, wire.Field("name", wire.Quote("b__work"))),
	}
	for range 100 {
		s := open(t, r)
		var unanswered sync.WaitGroup // panics at a second answer
		var closed atomic.Bool
		peer := &replyPeer{func(*wire.Message) { unanswered.Done() }}
		for id := int64(0); !closed.Load(); id++ {
			if id == 3 {
				go func() { s.Close(); closed.Store(true) }()
			}
			request := requests[id%3]
			request.ID = wire.Number(id)
			unanswered.Add(1)
			s.Handle(request, peer)
		}
		unanswered.Wait()
	}
}
