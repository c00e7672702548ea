package web

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// The rest of the package is tested from outside, in e2e. These are the parts that need a clock or a full queue.

func TestSilentResponseIsKeptAlive(t *testing.T) {
	const reply = `{"jsonrpc":"2.0","id":1,"result":{}}`
	for _, test := range []struct {
		silence    time.Duration
		jsonOnly   bool
		kind, body string
	}{
		{keepAliveEvery - time.Second, false, mcphttp.JSON, reply},
		{2*keepAliveEvery + time.Second, false, mcphttp.EventStream, ":\n\n:\n\nevent: message\ndata: " + reply + "\n\n"},
		{time.Hour, true, mcphttp.JSON, reply},
	} {
		synctest.Test(t, func(t *testing.T) {
			w, box := httptest.NewRecorder(), &outbox{limit: 1 << 20, due: 1, status: http.StatusOK, jsonOnly: test.jsonOnly}
			e := &exchange{w: w, r: httptest.NewRequest(http.MethodPost, "/mcp", nil), session: new(session)}
			e.attach(box)
			time.AfterFunc(test.silence, func() { _ = box.Send(wire.Result(wire.Raw("1"))) })
			e.relay()
			if kind := w.Header().Get("Content-Type"); kind != test.kind || w.Body.String() != test.body {
				t.Errorf("after %v: %s %q; want %s %q", test.silence, kind, w.Body, test.kind, test.body)
			}
		})
	}
}

func TestResponsesEndWithTheirSession(t *testing.T) {
	s := new(session)
	open := func() (*exchange, *httptest.ResponseRecorder) {
		w := httptest.NewRecorder()
		e := &exchange{w: w, r: httptest.NewRequest(http.MethodPost, "/mcp", nil), session: s}
		e.attach(&outbox{limit: 1 << 20, due: 1})
		return e, w
	}
	before, first := open()
	s.responses.end()
	after, second := open()
	before.relay()
	after.relay()
	if first.Code != http.StatusNotFound || second.Code != http.StatusNotFound || len(s.responses.open) != 0 {
		t.Errorf("got %d and %d, with %d left open", first.Code, second.Code, len(s.responses.open))
	}
}

// The router ends a session that takes no reply. One client of a shared token must not bring that on the others.
func TestFullResponseStillTakesItsReply(t *testing.T) {
	box := &outbox{limit: 64 << 20, due: 1}
	box.attach()
	large := wire.Field("data", wire.Raw(strings.Repeat("1", box.limit)))
	for i, want := range []error{nil, wire.ErrFull} {
		if err := box.Send(wire.Notification(wire.MethodLog, large)); !errors.Is(err, want) {
			t.Errorf("log message %d: %v; want %v", i, err, want)
		}
	}
	if err := box.Send(wire.Result(wire.Raw("1"), large)); err != nil {
		t.Errorf("the reply: %v", err)
	}
	if err := box.Send(wire.Notification(wire.MethodLog)); !errors.Is(err, errGone) {
		t.Errorf("a message after the reply: %v", err)
	}
}
