package oauth

import (
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
)

// Client returns an HTTP client for the backend's server that sends the login's token, if there is one.
// Where the server wants a login that it cannot give, its error wraps wire.ErrNeedsUser and wire.ErrNotSent.
func (a *Account) Client() *http.Client {
	return &http.Client{Transport: bearer{a}, CheckRedirect: a.client.CheckRedirect}
}

type bearer struct{ *Account }

// CloseIdleConnections is what http.Client's method of that name looks for.
func (b bearer) CloseIdleConnections() { b.client.CloseIdleConnections() }

// RoundTrip implements http.RoundTripper.
func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if hasOwnCredentials(b.def, b.url) {
		return b.sendOwn(request)
	}
	ctx := request.Context()
	s, err := b.current()
	if err != nil {
		return nil, err
	}
	if request.Method == http.MethodDelete { // the process may exit now, and would lose a refresh token that it had just rotated
		return b.send(request, s)
	}
	isFresh := false
	if s.canRefresh() && !s.Grant.RefreshAt.IsZero() && time.Now().After(s.Grant.RefreshAt) {
		if fresh, err := b.refresh(ctx, s); err == nil { // otherwise the old token may have a little time left
			s, isFresh = fresh, true
		}
	}
	response, err := b.send(request, s)
	if err == nil && response.StatusCode == http.StatusUnauthorized && !isFresh && s.Grant != nil {
		response, s, err = b.sendRefreshed(request, response, s)
	}
	if err != nil {
		return nil, err
	}
	return b.judge(request, response, s)
}

func (b bearer) send(request *http.Request, s state) (*http.Response, error) {
	if token := s.secrets.AccessToken; token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return b.client.Transport.RoundTrip(request)
}

// sendRefreshed repeats a request that was refused for its token, if another token can be had.
func (b bearer) sendRefreshed(request *http.Request, refusal *http.Response, stale state) (*http.Response, state, error) {
	s, err := b.refresh(request.Context(), stale)
	if err == nil && s.secrets.AccessToken == "" || s.secrets.AccessToken == stale.secrets.AccessToken {
		return refusal, s, nil
	}
	refusal.Body.Close()
	if request = request.Clone(request.Context()); err == nil && request.GetBody != nil {
		request.Body, err = request.GetBody()
	}
	if err != nil {
		return nil, s, err
	}
	response, err := b.send(request, s)
	return response, s, err
}

// sendOwn sends a request whose credentials come from the config.
func (b bearer) sendOwn(request *http.Request) (*http.Response, error) {
	response, err := b.client.Transport.RoundTrip(request)
	if err != nil || !wantsCredentials(request, response) {
		return response, err
	}
	response.Body.Close()
	return nil, needsUser("%s does not accept the credentials in the backend's headers or url (HTTP 401); mend them, "+
		"or remove them and run `%s`", mcphttp.Origin(b.url), b.loginCommand())
}

// wantsCredentials reports whether a response is a 401 about credentials. One with no challenge may be about the session;
// if it is not, the request that opens the next session draws it again.
func wantsCredentials(request *http.Request, response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized &&
		(response.Header.Get("WWW-Authenticate") != "" || request.Header.Get(mcphttp.HeaderSession) == "")
}

// judge turns a demand for a login into an error, and keeps the record's Refused true to what the server last said.
func (b bearer) judge(request *http.Request, response *http.Response, s state) (*http.Response, error) {
	var problem error
	asked, fault := readChallenge(response)
	switch {
	case response.StatusCode == http.StatusForbidden && fault == "insufficient_scope":
		first := ""
		if len(b.def.OAuth.Scopes) > 0 { // a login asks for no others
			first = "add them to its oauth.scopes and "
		}
		problem = needsUser("it needs permissions that its login lacks (%.200s); ask the user to %srun `%s`, then call again",
			strings.Join(asked.Scopes, ", "), first, b.loginCommand())
	case !wantsCredentials(request, response):
		if s.Refused && response.StatusCode/100 == 2 && request.Method == http.MethodPost {
			b.note(request.Context(), s, false, s.Challenge)
		}
		return response, nil
	case s.Grant != nil:
		problem = needsUser("its login has expired or was revoked; ask the user to run `%s`, then call again", b.loginCommand())
	case asked.Metadata == "" && len(b.def.Headers) > 0:
		problem = needsUser("it answered HTTP 401; ask the user to check the key in its headers, or to run `%s`", b.loginCommand())
	default:
		problem = needsUser("it needs a login; ask the user to run `%s`, then call again", b.loginCommand())
	}
	response.Body.Close()
	asked.Scopes = union(s.Challenge.Scopes, asked.Scopes) // two tools may each want one more
	b.note(request.Context(), s, true, asked)
	return nil, problem
}

// note stores what the server said to a request that was made in state s, unless there has been a login since.
func (b bearer) note(ctx context.Context, s state, refused bool, asked challenge) {
	if s.Refused == refused && reflect.DeepEqual(s.Challenge, asked) {
		return
	}
	err := b.edit(ctx, func(r *record) {
		if reflect.DeepEqual(r.Grant, s.Grant) {
			r.Refused, r.Challenge = refused, asked
		}
	})
	if err != nil {
		slog.Debug("the state of a login was not saved", "backend", b.def.Name, "error", err)
	}
}

// readChallenge returns what a response's WWW-Authenticate header asks for, and the error code that it gives.
func readChallenge(response *http.Response) (asked challenge, fault string) {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // discovery can do without
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return challenge{c.Params["resource_metadata"], union(strings.Fields(c.Params["scope"]))}, c.Params["error"]
		}
	}
	return challenge{}, ""
}

// union returns the scopes of all the lists, each once, or nil.
func union(lists ...[]string) (all []string) {
	for _, scope := range slices.Concat(lists...) {
		if !slices.Contains(all, scope) {
			all = append(all, scope)
		}
	}
	return all
}
