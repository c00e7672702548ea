package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/oauthtest"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

func TestMain(m *testing.M) {
	keyring.MockInit()
	os.Exit(m.Run())
}

// site is a protected server, its provider, and a user's home.
type site struct {
	*oauthtest.Provider
	t      *testing.T
	def    *config.Backend
	home   string
	served atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{Provider: oauthtest.NewProvider(t), t: t, home: t.TempDir()}
	server := httptest.NewServer(s.Protect(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.served.Add(1)
		_, _ = io.Copy(w, r.Body)
	})))
	t.Cleanup(server.Close)
	s.def = &config.Backend{Name: "notes", URL: server.URL + "/mcp?key=hunter2"}
	return s
}

// open returns the account as another process would see it.
func (s *site) open() *Account {
	a, err := Open(s.def, s.home)
	must(s.t, err)
	return a
}

func (s *site) tryLogin(options LoginOptions) (string, error) {
	if options.Show == nil {
		options.Show = func(page string) { go oauthtest.Browse(page) } //nolint:errcheck // the login shows whether it came back
	}
	options.Redirect = "http://127.0.0.1:0/callback"
	ctx, cancel := context.WithTimeout(s.t.Context(), 20*time.Second)
	defer cancel()
	return s.open().Login(ctx, options)
}

func (s *site) login() {
	s.t.Helper()
	_, err := s.tryLogin(LoginOptions{NoKeyring: true})
	must(s.t, err)
}

func (s *site) call(a *Account, scope string) error {
	request, _ := http.NewRequest(http.MethodPost, s.def.URL, strings.NewReader("the call"))
	request.Header.Set("X-Scope", scope)
	response, err := a.Client().Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "the call" {
		return fmt.Errorf("%s: %q", response.Status, body)
	}
	return nil
}

func (s *site) wantLoginNeeded(a *Account, scope string) {
	s.t.Helper()
	before := s.served.Load()
	err := s.call(a, scope)
	if !errors.Is(err, wire.ErrNeedsUser) || !errors.Is(err, wire.ErrNotSent) || !strings.Contains(err.Error(), "`socratic-shell login notes`") {
		s.t.Fatalf("got %v, want to be told to log in", err)
	}
	if !NeedsLogin(s.def, s.home) || s.served.Load() != before {
		s.t.Errorf("NeedsLogin is %v, and %d calls got through", NeedsLogin(s.def, s.home), s.served.Load()-before)
	}
}

func (s *site) wantNoToken(text string) {
	s.t.Helper()
	for _, token := range append(s.Issued(), "hunter2") {
		if strings.Contains(text, token) {
			s.t.Errorf("a secret is in %q", text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRunningProcessSeesLoginAndLogout(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	running := s.open()
	if NeedsLogin(s.def, s.home) {
		t.Error("a login is needed before the server was ever asked")
	}
	s.wantLoginNeeded(running, "")
	if s.Requests("/authorize")+s.Requests("/register") != 0 {
		t.Error("a call began a login")
	}
	s.login()
	if NeedsLogin(s.def, s.home) {
		t.Error("a login is needed after one")
	}
	must(t, s.call(running, ""))
	if info, _ := os.Stat(running.path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens are in a file of mode %v", info.Mode())
	}

	stored, _ := os.ReadFile(running.path)
	if had, err := s.open().Logout(t.Context()); !had || err != nil {
		t.Fatalf("Logout = %v, %v", had, err)
	}
	s.wantLoginNeeded(running, "")
	if had, err := s.open().Logout(t.Context()); had || err != nil {
		t.Errorf("a second Logout = %v, %v", had, err)
	}
	must(t, os.WriteFile(running.path, stored, 0o600))
	s.wantLoginNeeded(running, "") // a copy of the tokens is worthless, as they were revoked
}

func TestOneRefreshServesAllProcesses(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.login()
	accounts := []*Account{s.open(), s.open(), s.open(), s.open()}
	for round := 1; round <= 3; round++ {
		s.Expire()
		var calls sync.WaitGroup
		for i := range 16 {
			calls.Go(func() {
				if err := s.call(accounts[i%len(accounts)], ""); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if refreshes, served := s.Requests("refresh_token"), int(s.served.Load()); refreshes != round || served != 16*round {
			t.Fatalf("after %d expiries: %d refreshes, %d calls served", round, refreshes, served)
		}
	}
}

func TestTokenIsReplacedBeforeItExpires(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.SetLifetime(-1)
	s.login()
	s.SetLifetime(3600)
	for range 2 {
		must(t, s.call(s.open(), ""))
	}
	if n := s.Requests("refresh_token"); n != 1 {
		t.Errorf("%d refreshes, want 1", n)
	}
}

func TestFailedRefresh(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.login()
	a := s.open()
	s.Expire()
	s.Override("/token", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "down, for "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
	})
	err := s.call(a, "")
	if !errors.Is(err, wire.ErrNotSent) || errors.Is(err, wire.ErrNeedsUser) || NeedsLogin(s.def, s.home) {
		t.Fatalf("an outage gave %v, want a fault that passes", err)
	}
	s.wantNoToken(err.Error())
	s.Override("/token", nil)
	must(t, s.call(a, ""))

	s.Revoke()
	before := s.Requests("refresh_token")
	s.wantLoginNeeded(a, "")
	s.wantLoginNeeded(a, "")
	if n := s.Requests("refresh_token") - before; n != 1 {
		t.Errorf("a dead refresh token was tried %d times", n)
	}
}

func TestRefreshThatIsRefusedInPlainWordsNeedsALogin(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusUnauthorized} {
		s := newSite(t)
		s.login()
		s.Expire()
		s.Override("/token", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no such token", status) })
		s.wantLoginNeeded(s.open(), "")
	}
}

func TestNextLoginAddsTheScopesThatWereMissed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.login()
	a := s.open()
	s.wantLoginNeeded(a, "write")
	s.wantLoginNeeded(a, "admin")
	must(t, s.call(a, ""))
	if NeedsLogin(s.def, s.home) {
		t.Error("a backend that works is said to need a login")
	}
	s.login()
	must(t, s.call(a, "write admin"))
	s.login()
	must(t, s.call(a, "write admin"))
}

// The mock keyring is not safe for concurrent use, so this test is not parallel.
func TestKeyringGuardsTheTokens(t *testing.T) {
	s := newSite(t)
	file, err := s.tryLogin(LoginOptions{})
	if file != "" || err != nil {
		t.Fatalf("Login = %q, %v", file, err)
	}
	s.Expire()
	a := s.open()
	must(t, s.call(a, ""))
	must(t, s.call(s.open(), ""))
	stored, _ := os.ReadFile(a.path)
	s.wantNoToken(string(stored))

	first, _ := readRecord(a.path)
	_, err = s.tryLogin(LoginOptions{})
	must(t, err)
	must(t, s.call(a, ""))
	if _, err := readKey(first.Grant.KeyID); !errors.Is(err, keyring.ErrNotFound) {
		t.Errorf("the key of the replaced login: %v, want it gone", err)
	}

	keyring.MockInitWithError(errors.New("locked"))
	defer keyring.MockInit()
	if err := s.call(s.open(), ""); !errors.Is(err, wire.ErrNeedsUser) || !strings.Contains(err.Error(), "--no-keyring") {
		t.Errorf("with the keyring locked: %v", err)
	}
	if file, err = s.tryLogin(LoginOptions{}); file != a.path || err != nil {
		t.Fatalf("with no keyring, Login = %q, %v", file, err)
	}
	must(t, s.call(a, ""))
}

func TestTokenStaysWithItsServer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.login()
	var got atomic.Value
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got.Store(r.Header.Get("Authorization")) }))
	defer other.Close()

	s.Expire()
	s.Override("/token", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	if err := s.call(s.open(), ""); err == nil || got.Load() != nil {
		t.Errorf("a refresh that was redirected gave %v, and the other origin got %v", err, got.Load())
	}
	s.def.URL = other.URL + "/mcp"
	if _ = s.call(s.open(), ""); got.Load() != "" {
		t.Errorf("after url changed, the new server got %q", got.Load())
	}
}

func TestAnswerMayBePastedAndMustMatch(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	pasted, terminal := io.Pipe()
	defer terminal.Close()
	var wrong atomic.Int32
	_, err := s.tryLogin(LoginOptions{NoKeyring: true, Pasted: pasted, Mispasted: func(string) { wrong.Add(1) }, Show: func(page string) {
		s.wantNoToken(page)
		go func() {
			request, _ := http.NewRequest(http.MethodGet, page, nil)
			consent := httptest.NewRecorder()
			s.ServeHTTP(consent, request)
			_ = oauthtest.Browse(request.FormValue("redirect_uri") + "?code=stray&state=other")
			fmt.Fprintf(terminal, "what?\r\n\r\n%s\r\n  %s \r\n", page, consent.Header().Get("Location"))
		}()
	}})
	must(t, err)
	if wrong.Load() != 2 {
		t.Errorf("the user was told of %d wrong lines, of 2", wrong.Load())
	}
	must(t, s.call(s.open(), ""))
}

func TestLoginIsRefused(t *testing.T) {
	t.Parallel()
	answer := func(query string) func(*site) {
		return func(s *site) {
			s.Override("/authorize", func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, r.FormValue("redirect_uri")+"?state="+r.FormValue("state")+"&"+strings.ReplaceAll(query, "ISS", s.URL), http.StatusFound)
			})
		}
	}
	serve := func(status int, metadata string) func(*site) {
		return func(s *site) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case metadata != "" && r.URL.Path == "/.well-known/oauth-protected-resource":
					oauthtest.Reply(w, http.StatusOK, strings.NewReplacer("SELF", "http://"+r.Host, "ISS", s.URL).Replace(metadata))
				case r.URL.Path == "/mcp":
					w.WriteHeader(status)
				default:
					http.NotFound(w, r)
				}
			}))
			s.t.Cleanup(server.Close)
			s.def.URL = server.URL + "/mcp?key=hunter2"
		}
	}
	for want, prepare := range map[string]func(*site){
		"access_denied":            answer("error=access_denied&iss=ISS"),
		`names the issuer ""`:      answer("code=x"),
		"names the issuer \"http:": answer("code=x&iss=ISS/other"),
		"does not ask for a login": serve(http.StatusOK, ""),
		"describes another server": serve(http.StatusUnauthorized, `{"resource":"SELF/m","authorization_servers":["ISS"]}`),
		"no authorization server":  serve(http.StatusUnauthorized, `{"resource":"SELF/"}`),
		"credentials of its own":   func(s *site) { s.def.Headers = map[string]string{"authorization": "Bearer hunter2"} },
		"oauth.client_id": func(s *site) {
			s.Override("/register", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
		},
		"PKCE": func(s *site) {
			s.Override("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
				oauthtest.Reply(w, http.StatusOK, fmt.Sprintf(`{"issuer":%q}`, s.URL))
			})
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			prepare(s)
			_, err := s.tryLogin(LoginOptions{NoKeyring: true})
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Fatalf("got %v", err)
			}
			s.wantNoToken(err.Error())
			if _, err := os.Stat(s.open().path); err == nil || s.Requests("/token") != 0 {
				t.Errorf("a login was stored, or %d codes were redeemed", s.Requests("/token"))
			}
		})
	}
}

func TestClientSecretGoesTheWayThatIsOffered(t *testing.T) {
	t.Parallel()
	for offered, want := range map[string]string{
		`[]`: "header",
		`["client_secret_basic","client_secret_post"]`: "form",
	} {
		s := newSite(t)
		s.def.OAuth = config.OAuth{ClientID: "mine", ClientSecret: "hunter2"}
		s.Override("/.well-known/oauth-authorization-server", func(w http.ResponseWriter, _ *http.Request) {
			oauthtest.Reply(w, http.StatusOK, fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
				"code_challenge_methods_supported":["S256"],"token_endpoint_auth_methods_supported":%s}`, s.URL, offered))
		})
		s.Override("/token", func(w http.ResponseWriter, r *http.Request) {
			_, inHeader, _ := r.BasicAuth()
			if sent := map[string]string{"header": inHeader, "form": r.FormValue("client_secret")}; sent[want] != "hunter2" || sent["header"] == sent["form"] {
				t.Errorf("offered %s, it sent %q", offered, sent)
			}
			oauthtest.Reply(w, http.StatusOK, `{"access_token":"a"}`)
		})
		s.login()
		stored, _ := os.ReadFile(s.open().path)
		if s.wantNoToken(string(stored)); s.Requests("/register") != 0 {
			t.Error("a configured client was registered")
		}
	}
}

func TestCheckAddress(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		server, named string
		allowed       bool
	}{
		{"https://mcp.example", "https://auth.example/token", true},
		{"https://mcp.example", "http://auth.example/token", false},
		{"https://mcp.example", "http://mcp.example/token", false},
		{"https://mcp.example", "https://LOCALHOST:8443/", false},
		{"https://mcp.example", "http://[::1]:2375/", false},
		{"https://mcp.example", "file:///etc/passwd", false},
		{"http://nas.example", "http://nas.example:80/metadata", true},
		{"http://127.0.0.1:1", "http://localhost:2/", true},
		{"http://127.0.0.1:1", "ssh://localhost:2/", false},
	} {
		server, _ := url.Parse(test.server)
		named, _ := url.Parse(test.named)
		if err := (&Account{url: server}).checkAddress(named); (err == nil) != test.allowed {
			t.Errorf("%s names %s: %v", test.server, test.named, err)
		}
	}
}

func TestStoredFormat(t *testing.T) {
	t.Parallel()
	a, err := Open(&config.Backend{Name: "notes", URL: "https://MCP.example:443/mcp?x=1"}, t.TempDir())
	must(t, err)
	if got := filepath.Base(a.path); got != "00815c1471241e0f96707d5e.json" {
		t.Errorf("the file is now %s, so stored logins would not be found", got)
	}
	first, err := os.ReadFile("testdata/version1.json")
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(a.path), 0o700))
	must(t, os.WriteFile(a.path, first, 0o600))
	must(t, a.edit(t.Context(), func(*record) {}))
	if again, _ := os.ReadFile(a.path); string(again) != string(first) {
		t.Errorf("version 1 does not survive a rewrite:\n%s", again)
	}
	if s, err := a.current(); err != nil || s.secrets != (secrets{"access", "refresh", "secret"}) {
		t.Errorf("version 1 gives %+v, %v", s.secrets, err)
	}

	must(t, os.WriteFile(a.path, first[:len(first)/2], 0o600))
	if s, err := a.current(); err != nil || s.Grant != nil {
		t.Errorf("half a file gives %+v, %v; want no login", s.Grant, err)
	}

	later := `{"version": 2, "grant": "in another shape"}`
	must(t, os.WriteFile(a.path, []byte(later), 0o600))
	_, err = a.Login(t.Context(), LoginOptions{})
	if kept, _ := os.ReadFile(a.path); err == nil || !strings.Contains(err.Error(), "later release") || string(kept) != later {
		t.Errorf("a later version gives %v, and the file is now %s", err, kept)
	}
}
