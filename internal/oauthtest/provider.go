package oauthtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// Provider is an authorization server. Its refresh tokens work once: using one again revokes every token, as theft would.
type Provider struct {
	URL string

	mu       sync.Mutex
	codes    map[string]url.Values // the request that each answers
	access   map[string]url.Values
	refresh  map[string]url.Values
	issued   []string
	requests map[string]int // by path, and for the token endpoint by grant type
	faults   map[string]http.HandlerFunc
	lifetime int
}

// NewProvider starts a provider that lives as long as the test.
func NewProvider(t testing.TB) *Provider {
	p := &Provider{
		codes: map[string]url.Values{}, access: map[string]url.Values{}, refresh: map[string]url.Values{},
		requests: map[string]int{}, faults: map[string]http.HandlerFunc{}, lifetime: 3600,
	}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

func (p *Provider) locked(work func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	work()
}

// Requests counts the requests to a path, or those to the token endpoint with a grant type.
func (p *Provider) Requests(kind string) (n int) {
	p.locked(func() { n = p.requests[kind] })
	return n
}

// Issued returns every token that was given out.
func (p *Provider) Issued() (tokens []string) {
	p.locked(func() { tokens = slices.Clone(p.issued) })
	return tokens
}

// Expire ends the access tokens.
func (p *Provider) Expire() { p.locked(func() { clear(p.access) }) }

// Revoke ends all tokens.
func (p *Provider) Revoke() { p.locked(func() { clear(p.access); clear(p.refresh) }) }

// SetLifetime sets the expires_in of later tokens. The provider itself does not hold them to it.
func (p *Provider) SetLifetime(seconds int) { p.locked(func() { p.lifetime = seconds }) }

// Override has handler serve a path, or with nil the provider again.
func (p *Provider) Override(path string, handler http.HandlerFunc) {
	p.locked(func() { p.faults[path] = handler })
}

// ServeHTTP implements http.Handler.
func (p *Provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests[r.URL.Path]++
	if fault := p.faults[r.URL.Path]; fault != nil {
		fault(w, r)
		return
	}
	switch r.URL.Path {
	case "/.well-known/oauth-authorization-server":
		Reply(w, http.StatusOK, fmt.Sprintf(`{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register","revocation_endpoint":"%[1]s/revoke","response_types_supported":["code"],
			"code_challenge_methods_supported":["S256"],"authorization_response_iss_parameter_supported":true}`, p.URL))
	case "/register":
		Reply(w, http.StatusCreated, `{"client_id":"registered"}`)
	case "/authorize":
		code := rand.Text()
		p.codes[code] = r.URL.Query()
		answer := url.Values{"code": {code}, "state": {r.FormValue("state")}, "iss": {p.URL}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	case "/token":
		p.token(w, r)
	case "/revoke":
		if p.refresh[r.FormValue("token")] != nil {
			clear(p.access)
			clear(p.refresh)
		}
	default:
		http.NotFound(w, r)
	}
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	p.requests[r.FormValue("grant_type")]++
	var consent url.Values
	switch code, token := r.FormValue("code"), r.FormValue("refresh_token"); r.FormValue("grant_type") {
	case "authorization_code":
		if asked := p.codes[code]; asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) &&
			asked.Get("redirect_uri") == r.FormValue("redirect_uri") {
			consent = asked
		}
		delete(p.codes, code)
	case "refresh_token":
		if consent = p.refresh[token]; consent == nil {
			clear(p.access)
			clear(p.refresh)
		}
		delete(p.refresh, token)
	}
	if consent == nil || consent.Get("resource") != r.FormValue("resource") {
		// Real servers repeat what they were sent, too.
		Reply(w, http.StatusBadRequest, fmt.Sprintf(`{"error":"invalid_grant","error_description":%q}`, r.Form.Encode()))
		return
	}
	access, refresh := rand.Text(), rand.Text()
	p.access[access], p.refresh[refresh] = consent, consent
	p.issued = append(p.issued, access, refresh)
	Reply(w, http.StatusOK, fmt.Sprintf(`{"token_type":"Bearer","access_token":%q,"refresh_token":%q,"expires_in":%d}`, access, refresh, p.lifetime))
}

// Protect returns a server that lets through the provider's tokens only. A request needs the scope "read", and those
// that its header X-Scope names.
func (p *Provider) Protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := "http://" + r.Host
		if r.URL.Path == "/metadata" {
			servers, _ := json.Marshal([]string{p.URL})
			Reply(w, http.StatusOK, fmt.Sprintf(`{"resource":%q,"authorization_servers":%s}`, origin, servers))
			return
		}
		var consent url.Values
		p.locked(func() { consent = maps.Clone(p.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]) })
		scope := r.Header.Get("X-Scope")
		switch {
		case consent.Get("resource") != origin:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/metadata", scope="read"`, origin))
			w.WriteHeader(http.StatusUnauthorized)
		case slices.ContainsFunc(strings.Fields("read "+scope), func(s string) bool { return !slices.Contains(strings.Fields(consent.Get("scope")), s) }):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, scope))
			w.WriteHeader(http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Reply writes a JSON response.
func Reply(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// Browse does what a browser would with the page of a login: it follows the redirects.
func Browse(page string) error {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(page)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
