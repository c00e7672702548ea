package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
	"golang.org/x/sync/singleflight"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/router/catalog"
	"github.com/socratic-shell/socratic-shell/router/search"
)

const (
	// The router speaks its client's era to a backend that has both, and many that ask questions can do so only in this one.
	routerRevision = "2025-11-25"

	connectTimeout = 30 * time.Second
	listTimeout    = 3 * time.Minute
	maxSearched    = 50 // before the asker's permissions thin them out
)

// router is the bot's one connection to socratic-shell serve. When that ends, the next use makes another.
type router struct {
	log     *slog.Logger
	client  *mcp.Client
	dial    func() mcp.Transport
	flights *flights

	life context.Context // of work that turns share
	end  context.CancelFunc

	mu      sync.Mutex // held while connecting
	session *mcp.ClientSession

	changes atomic.Int64 // counts what made the list stale
	latest  atomic.Pointer[toolList]
	listing singleflight.Group
}

// toolList is the router's list of tools at one time.
type toolList struct {
	changes int64
	tools   []*tool
	partial bool // the router is in search mode
	index   func() *search.Index
}

func (b *bot) newRouter() (*router, error) {
	dial, err := b.transport()
	if err != nil {
		return nil, err
	}
	r := &router{log: b.Log, dial: dial, flights: &flights{log: b.Log, mayHaveAsked: b.servers.mayHaveAsked}}
	r.life, r.end = context.WithCancel(context.Background())
	r.client = mcp.NewClient(&mcp.Implementation{Name: "socratic-bot", Version: buildinfo.Version()}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{}, // no roots: servers would take them in place of their configured folders
		ElicitationHandler:     r.flights.elicit,
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { r.changes.Add(1) },
	})
	return r, nil
}

func (r *router) connection(ctx context.Context) (*mcp.ClientSession, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session != nil || r.life.Err() != nil {
		return r.session, r.life.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	session, err := r.client.Connect(ctx, r.dial(), &mcp.ClientSessionOptions{ProtocolVersion: routerRevision})
	if err != nil {
		return nil, fmt.Errorf("no connection to the router: %w", err)
	}
	r.session = session
	go func() {
		if err := session.Wait(); r.drop(session) {
			r.log.Warn("the router is gone; the next question connects again", "cause", err)
		}
	}()
	return session, nil
}

// drop forgets a session, and reports whether it was the current one.
func (r *router) drop(session *mcp.ClientSession) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session != session {
		return false
	}
	r.session = nil
	r.changes.Add(1)
	return true
}

func (r *router) close() {
	r.end()
	r.mu.Lock()
	session := r.session
	r.session = nil
	r.mu.Unlock()
	if session != nil {
		_ = session.Close()
	}
}

// use runs a request. It runs it again only if the router did not know the session, and so did nothing.
func (r *router) use(ctx context.Context, request func(*mcp.ClientSession) error) (err error) {
	for range 2 {
		var session *mcp.ClientSession
		if session, err = r.connection(ctx); err != nil {
			return err
		}
		if err = request(session); !errors.Is(err, mcp.ErrSessionMissing) {
			return err
		}
		r.drop(session)
	}
	return err
}

func (r *router) list(ctx context.Context) (*toolList, error) {
	changes := r.changes.Load()
	if c := r.latest.Load(); c != nil && c.changes == changes {
		return c, nil
	}
	select {
	case listed := <-r.listing.DoChan(fmt.Sprint(changes), func() (any, error) { return r.fetch(changes) }):
		return listed.Val.(*toolList), listed.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *router) fetch(changes int64) (*toolList, error) {
	ctx, cancel := context.WithTimeout(r.life, listTimeout)
	defer cancel()
	var c *toolList
	err := r.use(ctx, func(session *mcp.ClientSession) error {
		c = &toolList{changes: changes}
		for listed, err := range session.Tools(ctx, nil) {
			switch {
			case err != nil:
				return err
			case listed.Name == catalog.SearchTool || listed.Name == catalog.AnyCaller || listed.Name == catalog.ReadOnlyCaller:
				c.partial = true
			default:
				c.tools = append(c.tools, routerTool(listed))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.index = sync.OnceValue(func() *search.Index {
		documents := make([]search.Document, len(c.tools))
		for i, tool := range c.tools {
			documents[i] = search.Document{Name: tool.Name, Description: tool.Description, Schema: tool.Schema}
		}
		return search.NewIndex(documents)
	})
	r.latest.Store(c)
	return c, nil
}

// search returns the tools that fit a query, best first.
func (r *router) search(ctx context.Context, query string) (found []*tool, err error) {
	c, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	if !c.partial {
		for _, i := range c.index().Search(query, maxSearched) {
			found = append(found, c.tools[i])
		}
		return found, nil
	}
	var result struct{ Tools []*mcp.Tool }
	answer, err := r.send(ctx, catalog.SearchTool, searchArguments{query, maxSearched})
	if err == nil {
		err = convert(answer.StructuredContent, &result)
	}
	for _, listed := range result.Tools {
		found = append(found, routerTool(listed))
	}
	return found, err
}

// call runs a tool for a turn, which gets any question that it asks.
func (r *router) call(ctx context.Context, t *turn, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	defer r.flights.begin(ctx, t, name)()
	return r.send(ctx, name, arguments)
}

func (r *router) send(ctx context.Context, name string, arguments any) (result *mcp.CallToolResult, err error) {
	params := &mcp.CallToolParams{Name: name, Arguments: arguments, Meta: mcp.Meta{}}
	trace := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, trace)
	for key, value := range trace {
		params.Meta[key] = value
	}
	err = r.use(ctx, func(session *mcp.ClientSession) error {
		result, err = session.CallTool(ctx, params)
		return err
	})
	return result, err
}
