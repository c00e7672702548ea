package remote

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	work     = "tools/call"
	progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{}}`
)

func TestLegacySession(t *testing.T) {
	t.Parallel()
	headers := make(chan string, 10)
	note := func(x *exchange) {
		h := x.Request.Header
		headers <- fmt.Sprint(x.RPC, h["Mcp-Session-Id"], h["Mcp-Protocol-Version"], h["X-Key"], h["Mcp-Method"])
	}
	s := serve(t, script{
		wire.MethodInitialized: func(x *exchange) { time.Sleep(50 * time.Millisecond); note(x) },
		"GET":                  func(x *exchange) { note(x); x.stream("data: " + progress + "\n\n"); x.hang() },
		"DELETE":               note,
		work: func(x *exchange) {
			note(x)
			x.stream(": hello\n\nevent: other\ndata: " + progress + "\n\ndata: " + progress + "\n\ndata: " + x.result("{\ndata: }") + "\n\n")
		},
	})
	p := dial(t, config.Backend{URL: s.URL, Headers: map[string]string{"x-key": "k", "Mcp-Session-Id": "mine"}}).open()
	if m := p.message(); m.Cause != 0 {
		t.Errorf("the session's stream has the cause %d", m.Cause)
	}
	p.post(request(2, work, "{}"))
	if m := p.message(); m.Cause != 2 || m.IsReply() {
		t.Errorf("got %s with the cause %d, want progress with 2", m.Bytes(), m.Cause)
	}
	p.reply(2)
	p.Close()
	for _, method := range []string{wire.MethodInitialized, "GET", work, "DELETE"} {
		if got, want := await(t, headers), method+"[s1] [2025-06-18] [k] []"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRequestsWaitForTheHandshake(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := serve(t, script{wire.MethodInitialized: func(*exchange) { <-release }, "GET": (*exchange).hang})
	p := s.dial(t).open()
	p.post(request(2, "never/sent", "{}"))
	p.post(cancellation(2))
	p.post(request(3, work, "{}"))
	time.AfterFunc(200*time.Millisecond, func() { close(release) })
	p.reply(3)
	if got, want := s.got(), "initialize notifications/initialized GET tools/call"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCancel(t *testing.T) {
	t.Parallel()
	for era, want := range map[string]string{"legacy": "tools/call notifications/cancelled ping", "modern": "tools/call ping"} {
		t.Run(era, func(t *testing.T) {
			t.Parallel()
			inEra := func(m *wire.Message) *wire.Message { return m }
			if era == "modern" {
				inEra = modern
			}
			events := make(chan bool)
			s := serve(t, script{work: func(x *exchange) { events <- true; x.hang(); events <- true }})
			p := s.dial(t)
			p.post(inEra(request(2, work, "{}")))
			await(t, events)
			p.post(cancellation(2))
			await(t, events)
			p.post(inEra(request(3, "ping", "{}")))
			if p.reply(3); s.got() != want {
				t.Errorf("got %s, want %s", s.got(), want)
			}
		})
	}
}

func TestAnswerOutlastsAHiccup(t *testing.T) {
	t.Parallel()
	var tries atomic.Int32
	arrived := make(chan int64, 1)
	p := serve(t, script{"": func(x *exchange) {
		if tries.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		arrived <- x.ID
	}}).dial(t).open()
	p.post(wire.Result(wire.Number(9)))
	if id := await(t, arrived); id != 9 {
		t.Errorf("the answer to %d arrived", id)
	}
}

func TestModernHeaders(t *testing.T) {
	t.Parallel()
	s := serve(t, script{
		"tools/list": func(x *exchange) {
			x.json(http.StatusOK, x.result(`{"tools":[
				{"name":"bad","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"a b"}}}},
				{"name":"größe","inputSchema":{"properties":{"a":{"type":"string","x-mcp-header":"Zone"}}}}]}`))
		},
		work: func(x *exchange) {
			h := x.Request.Header
			x.json(http.StatusOK, x.result(fmt.Sprintf(`{"got":"%s"}`, fmt.Sprint(h["Mcp-Protocol-Version"], h["Mcp-Method"], h["Mcp-Name"], h["Mcp-Param-Zone"]))))
		},
	})
	p := s.dial(t)
	p.post(request(1, "tools/list", "{}"))
	if tools := wire.ParseArray(p.reply(1).Body.Get("tools")); len(tools) != 2 {
		t.Errorf("the legacy list has %d tools, want both", len(tools))
	}
	p.post(modern(request(2, "tools/list", "{}")))
	if tools := wire.ParseArray(p.reply(2).Body.Get("tools")); len(tools) != 1 || string(wire.Path(tools[0], "name")) != `"größe"` {
		t.Errorf("the modern list is %s", tools)
	}
	p.post(modern(request(3, work, `{"name":"größe","arguments":{"a":"north"}}`)))
	if got, want := p.reply(3).Body.Text("got"), "[2026-07-28] [tools/call] [=?base64?Z3LDtsOfZQ==?=] [north]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestExpiryLetsStreamingCallsFinish(t *testing.T) {
	t.Parallel()
	for status, body := range map[int]string{
		http.StatusNotFound:     `{"jsonrpc":"2.0","id":3,"error":{"code":-32001,"message":"gone"}}`,
		http.StatusBadRequest:   `{"jsonrpc":"2.0","id":3,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`,
		http.StatusUnauthorized: `Unauthorized: Session not found`,
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			finish := make(chan bool, 1)
			s := serve(t, script{
				"slow": func(x *exchange) {
					x.stream("data: " + progress + "\n\n")
					<-finish
					x.stream("data: " + x.result("{}") + "\n\n")
				},
				work: func(x *exchange) { x.json(status, body) },
			})
			defer close(finish)
			p := s.dial(t).open()
			p.post(request(2, "slow", "{}"))
			p.message()
			for id := int64(3); id <= 4; id++ {
				p.post(request(id, work, "{}"))
				_ = p.wantLost(id, wire.ErrNotSent, wire.ErrExpired)
			}
			finish <- true
			p.reply(2)
			_ = p.wantLost(0, wire.ErrExpired)
			if p.Close(); !strings.HasSuffix(s.got(), "slow tools/call") {
				t.Errorf("the server got %s, want nothing after the first refusal", s.got())
			}
		})
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	status := func(code int) func(*exchange) {
		return func(x *exchange) {
			x.ResponseWriter.Header().Set("Retry-After", "7")
			http.Error(x.ResponseWriter, x.URL.String()+x.Request.Header.Get("X-Key"), code)
		}
	}
	redirect := func(to string, code int) func(*exchange) {
		return func(x *exchange) { http.Redirect(x.ResponseWriter, x.Request, to, code) }
	}
	other := serve(t, nil)
	t.Cleanup(func() {
		if other.got() != "" {
			t.Errorf("the other origin got %s", other.got())
		}
	})
	for _, test := range []struct {
		says   string
		answer func(*exchange)
		kinds  []error
	}{
		{"HTTP 400", status(400), []error{wire.ErrRefused}},
		{"HTTP 404", status(404), []error{wire.ErrRefused}},
		{"HTTP 422", status(422), []error{wire.ErrRefused}},
		{"HTTP 401", status(401), []error{wire.ErrNotSent, wire.ErrNeedsUser}},
		{"HTTP 403", status(403), []error{wire.ErrDeclined}},
		{"try again in 7 s", status(429), []error{wire.ErrDeclined}},
		{"HTTP 500", func(x *exchange) { x.json(500, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"x"}}`) }, nil},
		{"text/html", func(x *exchange) { fmt.Fprint(x.ResponseWriter, "<html>") }, nil},
		{"closed the connection", func(*exchange) { panic(http.ErrAbortHandler) }, nil},
		{"closed the connection", func(x *exchange) { x.stream("id: 1\n\ndata: {") }, nil},
		{"another origin", redirect(other.URL+"/hunter2", 307), nil},
		{"would drop the request", redirect("/hunter2/", 302), nil},
		{"cannot be reached", nil, []error{wire.ErrNotSent}},
	} {
		t.Run(test.says, func(t *testing.T) {
			t.Parallel()
			s := serve(t, script{wire.MethodDiscover: test.answer})
			address, want := s.URL, wire.MethodDiscover
			if test.answer == nil {
				address, want = strings.Replace(s.URL, "http:", "https:", 1), ""
			}
			p := dial(t, config.Backend{
				URL:     strings.Replace(address, "//", "//hunter2:hunter2@", 1) + "/hunter2?key=hunter2",
				Headers: map[string]string{"X-Key": "hunter2"},
			})
			p.post(modern(request(1, wire.MethodDiscover, "{}")))
			if text := p.wantLost(1, test.kinds...).Error(); !strings.Contains(text, test.says) || strings.Contains(text, "hunter2") {
				t.Errorf("the error is %q", text)
			}
			if s.got() != want {
				t.Errorf("the server got %q, want %q", s.got(), want)
			}
		})
	}
}

func TestErrorInRefusalIsTheReply(t *testing.T) {
	t.Parallel()
	p := serve(t, script{work: func(x *exchange) {
		x.json(http.StatusBadRequest, "{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\r\n\"code\":-32021,\"message\":\"m\",\"data\":9007199254740993}}")
	}}).dial(t)
	p.post(modern(request(5, work, "{}")))
	if got, want := string(p.reply(5).Error), `{"code":-32021,"message":"m","data":9007199254740993}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRedirectWithinTheOrigin(t *testing.T) {
	t.Parallel()
	p := serve(t, script{work: func(x *exchange) {
		if x.URL.Path != "/mcp/" {
			http.Redirect(x.ResponseWriter, x.Request, "/mcp/", http.StatusTemporaryRedirect)
			return
		}
		x.json(http.StatusOK, x.result("{}"))
	}}).dial(t)
	p.post(request(1, work, "{}"))
	p.reply(1)
}

func TestBrokenCallIsResumedNotRepeated(t *testing.T) {
	t.Parallel()
	s := serve(t, script{
		work: func(x *exchange) { x.stream("id: a\nretry: 1\ndata:\n\nid: b\ndata: {\"cut") },
		"GET": func(x *exchange) {
			switch x.ID = 2; x.Request.Header.Get("Last-Event-ID") {
			case "a":
				x.stream("id: b\ndata: " + progress + "\n\n")
			case "b":
				x.stream("id: c\ndata: " + x.result("{}") + "\n\n")
			default:
				x.WriteHeader(http.StatusNotFound) // no route for the session's stream, which is no expiry
			}
		},
		"lost": func(x *exchange) { x.stream("id: unknown\n\n") },
	})
	p := s.dial(t).open()
	p.post(request(2, work, "{}"))
	if m := p.message(); m.Cause != 2 {
		t.Errorf("resumed progress has the cause %d", m.Cause)
	}
	p.reply(2)
	p.post(request(3, "lost", "{}"))
	_ = p.wantLost(3)
	_ = p.wantLost(0, wire.ErrExpired)
	if got := s.got(); !strings.HasSuffix(got, "GET tools/call GET GET lost GET") {
		t.Errorf("the server got %s", got)
	}
}

func TestSessionStreamComesBack(t *testing.T) {
	t.Parallel()
	var gets atomic.Int32
	p := serve(t, script{"GET": func(x *exchange) {
		switch n := gets.Add(1); {
		case n == 2:
			x.WriteHeader(http.StatusBadGateway)
		case n == 1, x.Request.Header.Get("Last-Event-ID") == "1":
			x.stream(fmt.Sprintf("id: %d\ndata: %s\n\n", n, progress))
		default:
			x.WriteHeader(http.StatusNotFound)
		}
	}}).dial(t).open()
	p.message()
	p.message()
	_ = p.wantLost(0, wire.ErrExpired)
}

func sized(x *exchange) string {
	if x.ID == 1 {
		return x.result(`{"text":"` + strings.Repeat("x", 5<<20) + `"}`)
	}
	return x.result(`{"text":"` + strings.Repeat("x", 3<<20) + `"}`)
}

func TestSizeLimit(t *testing.T) {
	t.Parallel()
	for _, answer := range []func(*exchange){
		func(x *exchange) { x.json(http.StatusOK, sized(x)) },
		func(x *exchange) { x.stream("data: " + sized(x) + "\n\n") },
	} {
		p := serve(t, script{work: answer}).dial(t)
		p.post(request(1, work, "{}"))
		if got := await(t, p.news); got.bad == nil || !errors.Is(got.bad.Err, wire.ErrTooLarge) || string(got.bad.ID) != "1" {
			t.Fatalf("got %+v, want the reply refused", got)
		}
		p.post(request(2, work, "{}"))
		if n := len(p.reply(2).Body.Text("text")); n != 3<<20 {
			t.Errorf("%d bytes arrived", n)
		}
	}
}

func TestOldServer(t *testing.T) {
	t.Parallel()
	events := make(chan string, 10)
	answer := func(x *exchange) {
		if x.URL.RawQuery != "session=7" {
			x.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		events <- x.result("{}")
	}
	p := serve(t, script{
		wire.MethodInitialize: answer,
		work:                  answer,
		"drop":                func(*exchange) { close(events) },
		"GET": func(x *exchange) {
			x.stream(": hello\n\nevent: endpoint\ndata: messages?session=7\n\n")
			for event := range events {
				x.stream("event: message\ndata: " + event + "\n\n")
			}
		},
	}).dial(t).open()
	p.post(request(2, work, "{}"))
	p.reply(2)
	p.post(request(3, "drop", "{}"))
	_ = p.wantLost(3)
	_ = p.wantLost(0, wire.ErrExpired)
}

func TestOldServerKeepsToItsOrigin(t *testing.T) {
	t.Parallel()
	other := serve(t, nil)
	endpoint := func(x *exchange) { x.stream("event: endpoint\ndata: " + other.URL + "\n\n"); x.hang() }
	p := serve(t, script{wire.MethodInitialize: endpoint, "GET": endpoint}).dial(t)
	p.post(request(1, wire.MethodInitialize, "{}"))
	if err := p.wantLost(1); !strings.Contains(err.Error(), "another origin") || other.got() != "" {
		t.Errorf("got %v, and the other origin got %q", err, other.got())
	}
}

func TestPrivateCA(t *testing.T) {
	t.Parallel()
	plain := serve(t, nil)
	s := httptest.NewUnstartedServer(plain.Config.Handler)
	s.Config.ErrorLog, s.EnableHTTP2 = log.New(io.Discard, "", 0), true
	s.StartTLS()
	t.Cleanup(s.Close)

	p := dial(t, config.Backend{URL: s.URL})
	p.post(request(1, work, "{}"))
	if err := p.wantLost(1, wire.ErrNotSent); !strings.Contains(err.Error(), "ca_file") || plain.got() != "" {
		t.Errorf("got %v, and the server got %q", err, plain.got())
	}
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	dial(t, config.Backend{URL: s.URL, CAFile: file}).open()
}

// BenchmarkCall compares a call through the pipe with a bare POST whose body is read and dropped.
func BenchmarkCall(b *testing.B) {
	for _, size := range []int{100, 1 << 20} {
		reply := "data: " + (&exchange{ID: 1}).result(`{"text":"`+strings.Repeat("x", size)+`"}`) + "\n\n"
		s := serve(b, script{work: func(x *exchange) {
			x.stream(strings.Replace(reply[:40], `"id":1`, fmt.Sprint(`"id":`, x.ID), 1))
			x.stream(reply[40:])
		}})
		b.Run(fmt.Sprint("bare/", size), func(b *testing.B) {
			for b.Loop() {
				response, err := s.Client().Post(s.URL, "application/json", strings.NewReader(`{"id":1,"method":"tools/call"}`))
				if err != nil {
					b.Fatal(err)
				}
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
		})
		b.Run(fmt.Sprint("pipe/", size), func(b *testing.B) {
			p := s.dial(b)
			for id := int64(1); b.Loop(); id++ {
				p.post(request(id, work, "{}"))
				<-p.news
			}
		})
	}
}
