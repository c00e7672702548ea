package httpguard

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

func guardAt(t *testing.T, ip string) *Guard {
	t.Helper()
	options := Options{Origins: []string{"https://App.example.com:443/"}, Hosts: []string{"mcp.example.com"}, MaxBody: 10}
	g, err := New(&net.TCPAddr{IP: net.ParseIP(ip)}, options)
	if err != nil {
		t.Fatal(err)
	}
	g.SetTokens("secret", "other", "")
	return g
}

func TestCheck(t *testing.T) {
	const local, good = "127.0.0.1:80", "Bearer secret"
	for _, c := range []struct {
		listen, host, origin, authorization string
		length                              int64
		status                              int
	}{
		{"127.0.0.1", local, "", good, 10, 0},
		{"127.0.0.1", "LOCALHOST", "", "bearer  secret", -1, 0},
		{"::1", "[::1]:80", "http://localhost:80", good, 0, 0},
		{"::1", "[::1]", "http://[::1]", good, 0, 0},
		{"127.0.0.1", "mcp.example.com:443", "https://app.example.com", good, 0, 0},
		{"0.0.0.0", "box.example", "", good, 0, 0},
		{"0.0.0.0", "box.example", "http://box.example", good, 0, 403},
		{"127.0.0.1", "box.example", "", good, 0, 403},
		{"127.0.0.1", "127.0.0.1.box.example", "", good, 0, 403},
		{"127.0.0.1", "localhost:80@box.example", "", good, 0, 403},
		{"127.0.0.1", "", "", good, 0, 403},
		{"127.0.0.1", local, "null", good, 0, 403},
		{"127.0.0.1", local, "http://localhost:81", good, 0, 403},
		{"127.0.0.1", local, "http://localhost.box.example:80", good, 0, 403},
		{"127.0.0.1", local, "https://box.example", "", 11, 403},
		{"127.0.0.1", local, "", "", 11, 401},
		{"127.0.0.1", local, "", "secret", 0, 401},
		{"127.0.0.1", local, "", "Bearer ", 0, 401},
		{"127.0.0.1", local, "", "Bearer secre", 0, 401},
		{"127.0.0.1", local, "", good, 11, 413},
	} {
		g := guardAt(t, c.listen)
		token, refusal := g.Check(c.host, c.origin, c.authorization, c.length)
		if refusal == nil && (c.status != 0 || token != "secret") || refusal != nil && (refusal.Status != c.status || token != "") {
			t.Errorf("%+v: got %q, %+v", c, token, refusal)
		}
		long := c.authorization + strings.Repeat("x", 100)
		if n := testing.AllocsPerRun(10, func() {
			g.Check(c.host, c.origin, c.authorization, c.length)
			g.Check(c.host, c.origin, long, c.length)
		}); n != 0 {
			t.Errorf("%+v: %v allocations", c, n)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{{Origins: []string{"*"}}, {Origins: []string{"example.com"}}, {Hosts: []string{"https://example.com"}}, {Hosts: []string{""}}} {
		if _, err := New(&net.TCPAddr{}, options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestWrap(t *testing.T) {
	g := guardAt(t, "127.0.0.1")
	var passed []string
	handler := g.Wrap(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		passed = append(passed, string(body)+r.Header.Get("Authorization"))
	}))
	send := func(token, body string, want int) {
		t.Helper()
		r := httptest.NewRequest(http.MethodPost, "http://localhost/", io.MultiReader(strings.NewReader(body))) // of unknown length
		r.Header.Set("Authorization", "Bearer "+token)
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		if w.Code != want || (want == 401) != strings.HasPrefix(w.Header().Get("WWW-Authenticate"), "Bearer") {
			t.Errorf("token %q: got %d %v, want %d", token, w.Code, w.Header(), want)
		}
	}
	send("other", "hello", 200)
	send("other", "hello world", 413)
	g.SetTokens("new")
	send("other", "late", 401)
	send("new", "again", 200)
	if got := strings.Join(passed, " "); got != "hello again" {
		t.Errorf("passed: %s", got)
	}
}

func TestTokenIsMadeOnce(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	t.Setenv("GUARD_TOKEN", " ")
	tokens := make([]string, 8)
	var group sync.WaitGroup
	for i := range tokens {
		group.Go(func() { tokens[i], _, _ = Token("GUARD_TOKEN", "sub/token") })
	}
	group.Wait()
	token, path, err := Token("GUARD_TOKEN", "sub/token")
	if err != nil || len(token) < 26 || strings.Join(tokens, "") != strings.Repeat(token, 8) {
		t.Fatalf("got %q and then %q, %v", tokens, token, err)
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the file: %v, %v", info, err)
	}
	t.Setenv("GUARD_TOKEN", "mine")
	if token, source, _ := Token("GUARD_TOKEN", "sub/token"); token != "mine" || source != "GUARD_TOKEN" {
		t.Errorf("got %q from %q", token, source)
	}
}

func TestServeFinishesCallsAndEndsStreams(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	entered, finish, served := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		served <- Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			entered <- struct{}{}
			if r.Method == http.MethodGet {
				<-r.Context().Done()
			} else {
				<-finish
			}
			_, _ = io.WriteString(w, r.Method)
		}), time.Hour)
	}()
	answers := make(chan string, 2)
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		go func() {
			request, _ := http.NewRequest(method, "http://"+listener.Addr().String(), nil)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				answers <- err.Error()
				return
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			answers <- string(body)
		}()
		<-entered
	}
	stop()
	close(finish)
	if got := <-answers + <-answers; got != "GETPOST" && got != "POSTGET" {
		t.Errorf("answers: %s", got)
	}
	if err := <-served; err != nil {
		t.Error(err)
	}
}
