package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

const (
	// requestTimeout bounds each request of a login or a refresh.
	requestTimeout = 30 * time.Second
	// margin is how long before its end a token is replaced, so that it does not expire on the way.
	margin = 30 * time.Second
)

// The ways in which a client proves itself to a token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// errTurnedDown is wrapped by the error for a grant that the authorization server will not honour, now or later.
var errTurnedDown = errors.New("the grant was turned down")

func (s state) canRefresh() bool { return s.secrets.RefreshToken != "" }

// clientSecret returns the secret of a grant's client.
func (a *Account) clientSecret(s state) string {
	if s.Grant.ClientID == a.def.OAuth.ClientID {
		return a.def.OAuth.ClientSecret
	}
	return s.secrets.ClientSecret
}

// redeem asks the token endpoint for tokens, and returns the state that holds them.
func (a *Account) redeem(ctx context.Context, s state, form url.Values) (state, error) {
	g := *s.Grant
	form.Set("resource", g.Resource)
	// This config serves any grant type, and unlike oauth2.Config it can name the resource in a refresh.
	endpoint := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: a.clientSecret(s), TokenURL: g.TokenURL, EndpointParams: form, AuthStyle: oauth2.AuthStyleInParams,
	}
	switch g.AuthMethod {
	case authBasic:
		endpoint.AuthStyle = oauth2.AuthStyleInHeader
	case authNone:
		endpoint.ClientSecret = ""
	}
	token, err := endpoint.Token(context.WithValue(ctx, oauth2.HTTPClient, a.loginClient()))
	if err != nil {
		return state{}, tokenError(err)
	}
	s.Grant, s.Refused = &g, false
	s.secrets.AccessToken, s.secrets.RefreshToken = token.AccessToken, token.RefreshToken
	if g.RefreshAt = token.Expiry; !token.Expiry.IsZero() {
		g.RefreshAt = token.Expiry.Add(-min(margin, time.Until(token.Expiry)/2)).UTC()
	}
	s.key.seal(&g, s.secrets)
	return s, nil
}

// tokenError describes a token endpoint's failure without its body, which may repeat what it was sent.
func tokenError(err error) error {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return mcphttp.Cause(err)
	}
	status := refusal.Response.StatusCode
	err = fmt.Errorf("the authorization server answered %.40q", cmp.Or(refusal.ErrorCode, refusal.Response.Status))
	switch code := refusal.ErrorCode; {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, code == "temporarily_unavailable", code == "server_error":
	case code != "", status == http.StatusBadRequest, status == http.StatusUnauthorized: // not all providers give a code
		return wire.Mark(err, errTurnedDown)
	}
	return err
}

// refresh returns a state whose access token is newer than that of stale, if one can be had.
//
// A refresh token may work only once, so the refresh is made under the record's lock, and goes on even if ctx ends.
func (a *Account) refresh(ctx context.Context, stale state) (state, error) {
	done := a.refreshing.DoChan(stale.secrets.AccessToken, func() (any, error) {
		var s state
		err := a.locked(context.Background(), func() (err error) {
			s, err = a.refreshLocked(stale)
			return err
		})
		return s, err
	})
	select {
	case result := <-done:
		if result.Err != nil {
			return state{}, wire.Mark(fmt.Errorf("its login could not be refreshed: %w", result.Err), wire.ErrNotSent)
		}
		return result.Val.(state), nil
	case <-ctx.Done():
		return state{}, ctx.Err()
	}
}

func (a *Account) refreshLocked(stale state) (state, error) {
	s, err := a.read(stale.key)
	if err != nil || s.secrets.AccessToken != stale.secrets.AccessToken || !s.canRefresh() {
		return s, err
	}
	fresh, err := a.redeem(context.Background(), s, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {s.secrets.RefreshToken}})
	if errors.Is(err, errTurnedDown) {
		fresh = s
		fresh.secrets.RefreshToken = ""
		fresh.key.seal(fresh.Grant, fresh.secrets)
	} else if err != nil {
		return s, err
	}
	return fresh, a.write(fresh.record)
}
