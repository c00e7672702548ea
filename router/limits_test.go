package router

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// These limits take minutes or megabytes to reach, so both ends are in memory and the clock is fake.

// fake is a legacy server with the read-only tool "work". Its test answers the calls.
type fake struct {
	mailbox
	pages  int           // of its tools, after the first
	slow   time.Duration // how long it takes to start, and to list its resources
	latest atomic.Pointer[fakeRun]
}

// fakeRun is one connection to a fake.
type fakeRun struct {
	*fake
	out wire.Peer
}

// mailbox keeps what one end has been sent.
type mailbox struct {
	mu       sync.Mutex
	messages []*wire.Message
}

func (b *mailbox) Send(m *wire.Message) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.messages = append(b.messages, m.Clone())
	return nil
}

// take waits until all is quiet, empties the mailbox, and returns the messages of one method. Replies have none.
func (b *mailbox) take(method string) (taken []*wire.Message) {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range b.messages {
		if m.Method == method {
			taken = append(taken, m)
		}
	}
	b.messages = nil
	return taken
}

func message(id wire.Raw, method, format string, args ...any) *wire.Message {
	m := wire.Request(id, method)
	m.SetContent(fmt.Appendf(nil, format, args...))
	return m
}

func (f *fake) say(id wire.Raw, method, format string, args ...any) {
	f.latest.Load().say(id, method, format, args...)
}

func (f *fakeRun) say(id wire.Raw, method, format string, args ...any) {
	_ = f.out.Send(message(id, method, format, args...))
}

func (f *fakeRun) Reject(*wire.BadFrame) {}

func (f *fakeRun) Receive(m *wire.Message) {
	switch id := m.ID.Clone(); m.Method {
	case wire.MethodInitialize:
		time.Sleep(f.slow)
		f.say(id, "", `{"capabilities":{"tools":{},"resources":{}}}`)
	case "tools/list":
		f.say(id, "", `{"tools":[{"name":"work","inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}],"nextCursor":"%d"}`,
			min(int(wire.ParseNumber(m.Body.Get("cursor")))+1, f.pages))
	case "resources/list":
		time.AfterFunc(f.slow, func() { f.say(id, "", `{"resources":[{"uri":"note://1"}]}`) })
	case "resources/templates/list", wire.MethodSubscribe, wire.MethodPing:
		f.say(id, "", `{}`)
	default:
		_ = f.Send(m)
	}
}

// front is a client of the fake.
type front struct {
	mailbox
	*Session
	revision wire.Revision
	lastID   int64
}

// serveFake returns a function that opens sessions of one router.
func serveFake(t *testing.T, f *fake, options Options) func(wire.Revision) *front {
	options.Builtin = func() io.ReadWriteCloser {
		ours, theirs := net.Pipe()
		run := &fakeRun{f, wire.NewWriter(theirs, 0)}
		f.latest.Store(run)
		go wire.ReadLines(theirs, 64<<20, run) //nolint:errcheck // it ends with the router
		return ours
	}
	def := &config.Backend{
		Name: config.Builtin, Enabled: true, Protocol: config.ProtocolLegacy,
		Timeout: time.Hour, StartTimeout: time.Minute, HealthInterval: time.Hour, CacheTTL: time.Hour,
	}
	r := New(&config.Config{Home: t.TempDir(), Backends: []*config.Backend{def}, Router: config.Router{MaxMessageSize: 64e6}}, options)
	t.Cleanup(r.Close)
	return func(revision wire.Revision) *front {
		c := &front{revision: revision}
		var err error
		if c.Session, err = r.Open(SessionOptions{Peer: &c.mailbox}); err != nil {
			t.Fatal(err)
		}
		if !revision.IsModern() {
			c.request(wire.MethodInitialize, `{"capabilities":{"elicitation":{}}}`)
		}
		time.Sleep(f.slow)
		c.take("")
		return c
	}
}

func (c *front) request(method, format string, args ...any) wire.Raw {
	c.lastID++
	m := message(wire.Number(c.lastID), method, format, args...)
	wire.RequestFor(c.revision, m, wire.AnyClient(c.revision))
	c.Handle(m, &c.mailbox)
	return m.ID
}

func (c *front) work() wire.Raw { return c.request(wire.MethodCallTool, `{"name":"work"}`) }

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantText(t *testing.T, m *wire.Message, text string) {
	t.Helper()
	if !strings.Contains(string(m.Bytes()), text) {
		t.Errorf("%q is missing from %.300s", text, m.Bytes())
	}
}

func TestParkedCallWaitsTenMinutes(t *testing.T) {
	for wait, reply := range map[time.Duration]string{parkTime - time.Second: "done", parkTime + time.Second: "expired"} {
		synctest.Test(t, func(t *testing.T) {
			f := new(fake)
			c := serveFake(t, f, Options{})(wire.Modern)
			c.work()
			call := f.take(wire.MethodCallTool)[0]
			f.say(wire.Number(1), wire.MethodElicit, `{}`)
			time.Sleep(wait)
			want(t, "whether the call is cancelled", len(f.take(wire.MethodCancelled)) > 0, wait > parkTime)
			c.request(wire.MethodCallTool, `{"name":"work","requestState":%s,"inputResponses":{"q1":{}}}`, c.take("")[0].Body.Get("requestState"))
			want(t, "calls that are sent again", len(f.take(wire.MethodCallTool)), 0)
			f.say(call.ID, "", `{"done":true}`)
			wantText(t, c.take("")[0], reply)
		})
	}
}

func TestCancelledCallOfASharedServerCountsUntilItEndsOrFallsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := new(fake)
		join := serveFake(t, f, Options{Shared: true})
		asker, other := join(wire.Legacy), join(wire.Legacy)
		asker.work()
		f.take("")
		cancelOne := func() wire.Raw {
			other.Handle(message(nil, wire.MethodCancelled, `{"requestId":%s}`, other.work()), nil)
			return f.take(wire.MethodCallTool)[0].ID
		}
		isAskedAfter := func(wait time.Duration) bool {
			time.Sleep(wait)
			f.say(wire.Number(time.Now().Unix()), wire.MethodElicit, `{}`)
			return len(asker.take(wire.MethodElicit)) > 0
		}
		stray := cancelOne()
		want(t, "asked 29 s after the cancel", isAskedAfter(29*time.Second), false)
		f.say(nil, wire.MethodProgress, `{"progressToken":%s}`, stray)
		want(t, "asked 29 s after its progress", isAskedAfter(29*time.Second), false)
		want(t, "asked after 31 s of silence", isAskedAfter(2*time.Second), true)
		f.say(cancelOne(), "", `{}`)
		want(t, "asked once it is answered", isAskedAfter(time.Second), true)
		want(t, "questions to the other session", len(other.take(wire.MethodElicit)), 0)
	})
}

func TestCacheIsBoundedInBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := new(fake)
		c := serveFake(t, f, Options{})(wire.Legacy)
		isKept := func(key, size int) bool {
			c.request(wire.MethodCallTool, `{"name":"work","arguments":{"key":%d}}`, key)
			calls := f.take(wire.MethodCallTool)
			for _, call := range calls {
				f.say(call.ID, "", `{"text":"%s"}`, strings.Repeat("x", size))
			}
			c.take("")
			return calls == nil
		}
		const largest = maxCache/4 - 1000
		for key := range 4 {
			isKept(key, largest)
		}
		isKept(4, maxCache/4)
		want(t, "whether one that is too large is kept", isKept(4, 0), false)
		want(t, "whether the oldest is kept in a full cache", isKept(0, 0), true)
		isKept(5, 10_000)
		want(t, "whether the least used is kept past that", isKept(1, 0), false)
	})
}

func TestListMayHaveTenThousandPages(t *testing.T) {
	t.Parallel()
	for pages, listed := range map[int]bool{9_999: true, 10_000: false} {
		synctest.Test(t, func(t *testing.T) {
			c := serveFake(t, &fake{pages: pages}, Options{})(wire.Legacy)
			want(t, fmt.Sprint("whether a list of ", pages+1, " pages is read"), c.Known().Tool("work") != nil, listed)
		})
	}
}

func TestSubscriptionsAreBoundedAndCountedOnce(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		c := serveFake(t, new(fake), Options{})(wire.Legacy)
		for i := range maxWatches + 1 {
			c.request(wire.MethodSubscribe, `{"uri":"note://%d"}`, i%maxWatches)
		}
		for _, reply := range c.take("") {
			want(t, "the error", string(reply.Error), "")
		}
		c.request(wire.MethodSubscribe, `{"uri":"note://more"}`)
		wantText(t, c.take("")[0], "10000 subscriptions")
	})
}

func TestSubscriptionOutlivesTheCancelOfItsTwin(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fake{slow: time.Second}
		c := serveFake(t, f, Options{})(wire.Legacy)
		time.Sleep(time.Minute) // it has been listed, and stopped
		first := c.request(wire.MethodSubscribe, `{"uri":"note://1"}`)
		c.request(wire.MethodSubscribe, `{"uri":"note://1"}`)
		c.Handle(message(nil, wire.MethodCancelled, `{"requestId":%s}`, []byte(first)), &c.mailbox)
		time.Sleep(f.slow)
		want(t, "replies", len(c.take("")), 1)
		f.say(nil, wire.MethodUpdated, `{"uri":"note://1"}`)
		want(t, "updates", len(c.take(wire.MethodUpdated)), 1)
	})
}

func TestOpenQuestionsAreBounded(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := new(fake)
		c := serveFake(t, f, Options{})(wire.Legacy)
		c.work()
		f.take("")
		for id := range int64(10_001) {
			f.say(wire.Number(id), wire.MethodElicit, `{}`)
		}
		want(t, "questions that are put", len(c.take(wire.MethodElicit)), 10_000)
		want(t, "questions that are refused", len(f.take("")), 1)
	})
}

func TestEachCallThatMayWaitForAStartIsSent(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := &fake{slow: time.Second}
		c := serveFake(t, f, Options{})(wire.Legacy)
		time.Sleep(time.Minute) // it has been listed, and stopped
		request := message(nil, wire.MethodCallTool, `{"name":"work","padding":"%s"}`, strings.Repeat("x", 23e6))
		for id := range int64(4) {
			request.ID = wire.Number(id)
			c.Handle(request, &c.mailbox)
		}
		wantText(t, c.take("")[0], "3 calls already wait")
		time.Sleep(time.Second)
		want(t, "calls at the server", len(f.take(wire.MethodCallTool)), 3)
	})
}

func TestSlowResourcesAreAwaitedOnceAClientHasAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := serveFake(t, &fake{slow: resourceWait + 100*time.Millisecond}, Options{})(wire.Legacy)
		c.request("resources/list", `{}`)
		time.Sleep(listWait)
		wantText(t, c.take("")[0], "note://1")
	})
}

func TestSearchOfAResultIgnoresCaseAndKeepsOffsets(t *testing.T) {
	data := []byte("\xffİ\u212a" + strings.Repeat(".", 2*matchContext) + "ΟΔΟΣ É")
	want(t, "what is found", findIn(data, "οδος é", 0, 100), "[At byte 166:]\n"+strings.Repeat(".", matchContext)+"ΟΔΟΣ É\n")
}
