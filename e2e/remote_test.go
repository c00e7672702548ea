package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// The ways in which a far server speaks.
const (
	withSessions = "legacy"
	withJSON     = "legacy without streams"
	stateless    = "modern"
	oldSSE       = "old SSE"
)

var transports = []string{withSessions, withJSON, stateless, oldSSE}

// far is a server of the official SDK, behind a front that can misbehave.
type far struct {
	*httptest.Server
	mcp     *mcp.Server
	speaks  string
	handler atomic.Pointer[http.Handler]
	release chan struct{} // ends the calls that wait

	mu       sync.Mutex
	ran      []string // the label of each call that has begun
	gaveUp   int      // calls that were cancelled
	requests []string // HTTP methods
	drop     bool     // the next call is run, and its connection dropped
}

type farCall struct {
	Label string `json:"label,omitempty"`
	Zone  string `json:"zone,omitempty"`
	Size  int    `json:"size,omitempty"`
	Wait  bool   `json:"wait,omitempty"`
	Ask   bool   `json:"ask,omitempty"`
}

func newFar(t *testing.T, speaks string, wrap ...func(http.Handler) http.Handler) *far {
	f := &far{speaks: speaks, release: make(chan struct{})}
	f.mcp = mcp.NewServer(&mcp.Implementation{Name: "far", Version: "1"}, nil)
	schema := map[string]any{"type": "object", "properties": map[string]any{"zone": map[string]string{"type": "string", "x-mcp-header": "Zone"}}}
	mcp.AddTool(f.mcp, &mcp.Tool{Name: "work", InputSchema: schema}, f.work)
	f.restart()
	var front http.Handler = f
	for _, wrap := range wrap {
		front = wrap(front)
	}
	f.Server = httptest.NewServer(front)
	t.Cleanup(func() {
		f.CloseClientConnections()
		f.Close()
	})
	return f
}

// restart makes it forget its sessions.
func (f *far) restart() {
	server := func(*http.Request) *mcp.Server { return f.mcp }
	var handler http.Handler = mcp.NewSSEHandler(server, nil)
	if f.speaks != oldSSE {
		handler = mcp.NewStreamableHTTPHandler(server, &mcp.StreamableHTTPOptions{
			Stateless: f.speaks == stateless, JSONResponse: f.speaks == withJSON, PropagateRequestCancellation: f.speaks == stateless,
		})
	}
	f.handler.Store(&handler)
}

func (f *far) locked(work func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	work()
}

func (f *far) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	drop := false
	f.locked(func() {
		f.requests = append(f.requests, r.Method)
		if bytes.Contains(body, []byte(toolsCall)) {
			drop, f.drop = f.drop, false
		}
	})
	if drop {
		(*f.handler.Load()).ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
	(*f.handler.Load()).ServeHTTP(w, r)
}

func (f *far) work(ctx context.Context, request *mcp.CallToolRequest, call farCall) (*mcp.CallToolResult, any, error) {
	f.locked(func() { f.ran = append(f.ran, call.Label) })
	text := call.Label + call.Zone + strings.Repeat("x", call.Size)
	if call.Ask {
		answer, err := request.Session.Elicit(ctx, &mcp.ElicitParams{Message: call.Label, RequestedSchema: map[string]any{"type": "object"}})
		if err != nil {
			return nil, nil, err
		}
		text += " " + answer.Action
	}
	if call.Wait {
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken(), Progress: 1})
		select {
		case <-f.release:
		case <-ctx.Done():
			f.locked(func() { f.gaveUp++ })
		}
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}

func (f *far) entry(settings ...string) string {
	if f.speaks == stateless { // it would take initialize as well
		settings = append(settings, `protocol = "modern"`)
	}
	return fmt.Sprintf("[backends.far]\nurl = %q\n%s", f.URL+"/mcp", strings.Join(settings, "\n"))
}

func (f *far) runs() (labels []string) {
	f.locked(func() { labels = slices.Sorted(slices.Values(f.ran)) })
	return labels
}

func (f *far) count(method string) (n int) {
	f.locked(func() { n = strings.Count(strings.Join(f.requests, " "), method) })
	return n
}

func (f *far) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	mcptest.Eventually(t, what, func() (ok bool) {
		f.locked(func() { ok = holds() })
		return ok
	})
}

func beginFar(c *client, arguments raw, more ...raw) *mcptest.Pending {
	return c.Send(toolsCall, mcptest.CallParams("far__work", arguments, more...))
}

// farWorks checks that a call with this label comes back with it, and with nothing else.
func farWorks(t *testing.T, c *client, label string) {
	t.Helper()
	equal(t, "the result", beginFar(c, `{"label":`+mcptest.Quote(label)+`}`).Wait().Text(), label)
}

func eachTransport(t *testing.T, kinds []string, test func(*testing.T, *far)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, newFar(t, kind))
		})
	}
}

func TestRemoteBackendServesBothEras(t *testing.T) {
	eachTransport(t, transports, func(t *testing.T, f *far) {
		h := mcptest.NewHome(t, strings.Replace(f.entry(), `protocol = "modern"`, "", 1))
		old := h.Connect()
		lists(t, old, "far__work")
		equal(t, "the size of a large result", len(beginFar(old, `{"size":3000000}`).Wait().Text()), 3000000)
		old.Close()

		before := f.count("POST")
		c := h.Serve()
		c.Send(toolsList, "{"+mcptest.ModernMeta+"}").Wait()
		equal(t, "requests for a saved list", f.count("POST"), before)
		equal(t, "the result", beginFar(c, `{"zone":" süd"}`, mcptest.ModernMeta).Wait().Text(), " süd")
	})
}

func TestRemoteProgressAndCancel(t *testing.T) {
	eachTransport(t, transports, func(t *testing.T, f *far) {
		c := connect(t, f.entry())
		call := beginFar(c, `{"wait":true}`, `"_meta":{"progressToken":"mine"}`)
		equal(t, "the token", c.Await(progress, 1).Params.Get("progressToken"), `"mine"`)
		c.Notify(cancelled, `{"requestId":`+call.ID+`}`)
		f.await(t, "the server has given the call up", func() bool { return f.gaveUp == 1 })
		farWorks(t, c, "next")
		equal(t, "a reply to the cancelled call", call.Answered(), false)
	})
}

func TestRemoteQuestion(t *testing.T) {
	eachTransport(t, []string{withSessions, withJSON, oldSSE}, func(t *testing.T, f *far) {
		c := connect(t, f.entry())
		call := beginFar(c, `{"label":"sure?","ask":true}`)
		c.Answer(c.Await("elicitation/create", 1), `{"action":"decline"}`)
		equal(t, "the result", call.Wait().Text(), "sure? decline")
	})
}

func TestRemoteChangesItsList(t *testing.T) {
	eachTransport(t, transports, func(t *testing.T, f *far) {
		c := connect(t, f.entry())
		lists(t, c, "far__work")
		farWorks(t, c, "now it is running")
		told := len(c.Got(listChanged))
		mcp.AddTool(f.mcp, &mcp.Tool{Name: "more"}, f.work)
		awaitList(t, c, told, "far__more", "far__work")
	})
}

func TestRemoteRestartIsUnseen(t *testing.T) {
	eachTransport(t, []string{withSessions, withJSON}, func(t *testing.T, f *far) {
		c := connect(t, f.entry())
		slow := beginFar(c, `{"label":"slow","wait":true}`)
		f.await(t, "the slow call runs", func() bool { return len(f.ran) == 1 })
		want := []string{"slow"}
		for round := range 3 {
			f.restart()
			var calls []*mcptest.Pending
			for i := range 20 {
				want = append(want, fmt.Sprint(round, "-", i))
				calls = append(calls, beginFar(c, `{"label":`+mcptest.Quote(want[len(want)-1])+`}`))
			}
			for i, call := range calls {
				equal(t, "the result", call.Wait().Text(), fmt.Sprint(round, "-", i))
			}
		}
		close(f.release)
		equal(t, "the result from the first session", slow.Wait().Text(), "slow")
		slices.Sort(want)
		equal(t, "the calls that ran", f.runs(), want)
	})
}

func TestRemoteDropsTheConnection(t *testing.T) {
	eachTransport(t, transports, func(t *testing.T, f *far) {
		c := connect(t, f.entry())
		farWorks(t, c, "1")
		f.locked(func() { f.drop = true })
		if reply := beginFar(c, `{"label":"2"}`).Wait(); f.speaks != oldSSE || reply.Failed() { // there the reply has its own connection
			fails(t, reply, "far", "closed the connection", "may have had its effect")
		}
		f.await(t, "the dropped call has run", func() bool { return len(f.ran) == 2 })
		farWorks(t, c, "3")
		equal(t, "the calls that ran", f.runs(), []string{"1", "2", "3"})
	})
}

func TestRemoteThatTurnsACallDownHasNotFailed(t *testing.T) {
	t.Parallel()
	var status, refusals atomic.Int32
	f := newFar(t, stateless, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if code := int(status.Load()); code != 0 && r.Header.Get("Mcp-Method") == toolsCall {
				refusals.Add(1)
				w.WriteHeader(code)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	})
	c := connect(t, f.entry())
	for code, cure := range map[int32]string{403: "check what", 413: "send less", 429: "try again later"} {
		status.Store(code)
		for range 6 {
			fails(t, beginFar(c, `{}`).Wait(), cure)
		}
		status.Store(0)
		farWorks(t, c, "next")
	}
	equal(t, "the calls that were turned down", refusals.Load(), 18)
}

func TestRemoteStreamsComeBack(t *testing.T) {
	eachTransport(t, []string{withSessions, oldSSE}, func(t *testing.T, f *far) {
		c := connect(t, f.entry())
		lists(t, c, "far__work")
		call := beginFar(c, `{"label":"cut","wait":true}`, `"_meta":{"progressToken":1}`)
		c.Await(progress, 1)
		gets := f.count("GET")
		f.CloseClientConnections()
		fails(t, call.Wait(), "far", "closed the connection")
		close(f.release)
		farWorks(t, c, "next")
		mcptest.Eventually(t, "the session's stream is open again", func() bool { return f.count("GET") > gets })
		equal(t, "the calls that ran", f.runs(), []string{"cut", "next"})
	})
}

func TestRemoteSessionsEndWithTheRouter(t *testing.T) {
	t.Parallel()
	var deletes atomic.Int32
	f := newFar(t, withSessions, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if next.ServeHTTP(w, r); r.Method == http.MethodDelete {
				deletes.Add(1)
				<-r.Context().Done() // a server that does not answer must not hold up the exit
			}
		})
	})
	const n = 20
	var entries []string
	for i := range n {
		entries = append(entries, strings.Replace(f.entry(), "far", fmt.Sprint("far", i), 1))
	}
	c := connect(t, entries...)
	for i := range n {
		equal(t, "a failure", c.Send(toolsCall, mcptest.CallParams(fmt.Sprint("far", i, "__work"), "{}")).Wait().Failed(), false)
	}
	inTime := deadline(t, 400*time.Millisecond)
	c.Close()
	inTime("the exit")
	mcptest.Eventually(t, "every session has been ended", func() bool {
		return deletes.Load() >= n && len(slices.Collect(f.mcp.Sessions())) == 0
	})
}

func TestRemoteThroughProxy(t *testing.T) {
	t.Parallel()
	proxy := newFar(t, withSessions, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Host != "mcp.invalid" || r.Header.Get("X-Key") != "sesame-1234" {
				http.Error(w, "not for this proxy", http.StatusBadGateway)
				return
			}
			r.Host = "localhost"
			next.ServeHTTP(w, r)
		})
	})
	h := mcptest.NewHome(t, "[backends]", `far = { url = "http://mcp.invalid/mcp", headers = { X-Key = "${FAR_KEY}" } }`)
	h.Env = append(h.Env, "HTTP_PROXY="+proxy.URL, "FAR_KEY=sesame-1234")
	farWorks(t, h.Connect(), "by way of the proxy")
}

func TestRemoteOutageShowsNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "sesame"
	var down atomic.Bool
	f := newFar(t, withSessions, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if down.Load() {
				http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusServiceUnavailable)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	other := healthy(t)
	h := mcptest.NewHome(t, other.Entry("beta"), strings.Replace(f.entry(`headers = { X-Key = "sesame" }`), "/mcp", "/sesame?key=sesame", 1))
	c := h.Connect()
	farWorks(t, c, "before")
	down.Store(true)
	reply := beginFar(c, "{}").Wait()
	fails(t, reply, "far", "503")
	works(t, c.Call("beta__work"))
	down.Store(false)
	farWorks(t, c, "after")
	c.Close()

	seen := reply.Text() + c.Stderr()
	for _, path := range written(t, h) {
		text, _ := os.ReadFile(path)
		seen += path + string(text)
	}
	if strings.Contains(seen, secret) {
		t.Errorf("the secret is in: %s", seen)
	}
}
