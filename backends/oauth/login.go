package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
)

// LoginOptions says how a login reaches the user.
type LoginOptions struct {
	// Show sends the user to the page that asks for consent. It must not wait for them.
	Show func(page string)
	// Pasted gives the address that a browser on another machine ended at, as a line. It may be nil.
	Pasted io.Reader
	// Mispasted is told of any other line, with how the right one begins. It must be set if Pasted is.
	Mispasted func(start string)
	// Redirect is the loopback address that the browser comes back to. "" is DefaultRedirect, or another port if that is taken.
	Redirect string
	// NoKeyring keeps the tokens in the file, as is done anyway where there is no keyring.
	NoKeyring bool
}

// Login takes the user through a login and stores it. It returns the file that holds the tokens, or "" if the keyring guards them.
func (a *Account) Login(ctx context.Context, options LoginOptions) (file string, err error) {
	if hasOwnCredentials(a.def, a.url) {
		return "", errors.New("its entry has credentials of its own, in an Authorization header or in url; remove them to log in")
	}
	before, err := readRecord(a.path)
	if err != nil {
		return "", err
	}
	asked, refused, err := a.probe(ctx)
	if err != nil {
		return "", err
	}
	p, err := a.discover(ctx, cmp.Or(asked.Metadata, before.Challenge.Metadata), refused || before.Refused)
	if err != nil {
		return "", err
	}
	back, err := listen(options.Redirect)
	if err != nil {
		return "", err
	}
	defer back.close()

	s := state{record: record{Grant: &grant{
		Issuer: p.Issuer, Resource: p.resource, Scopes: a.scopes(p, asked, before), TokenURL: p.TokenEndpoint, RevocationURL: p.RevocationEndpoint,
	}}}
	if err := a.identify(ctx, p, back.address, before.Grant, &s); err != nil {
		return "", err
	}
	form, err := a.authorize(ctx, p, s.Grant, back, options)
	if err != nil {
		return "", err
	}
	if s, err = a.redeem(ctx, s, form); err != nil {
		return "", fmt.Errorf("the login was not accepted: %w", err)
	}
	return a.store(ctx, s, options.NoKeyring)
}

// scopes returns what to ask for. A login that replaces another keeps its scopes, and adds those that were missed.
func (a *Account) scopes(p *provider, asked challenge, before record) []string {
	scopes := a.def.OAuth.Scopes
	if len(scopes) == 0 {
		if scopes = union(asked.Scopes, before.Challenge.Scopes); scopes == nil {
			scopes = p.scopes
		}
		if before.Grant != nil && before.Grant.Issuer == p.Issuer {
			scopes = union(before.Grant.Scopes, scopes)
		}
	}
	if slices.Contains(p.ScopesSupported, "offline_access") { // without it, some give no refresh token
		scopes = union(scopes, []string{"offline_access"})
	}
	return scopes
}

// identify gives the grant a client: the configured one, else a metadata document, else a newly registered one.
// A registration is not used twice: if the server had dropped it, the browser would never come back to say so.
func (a *Account) identify(ctx context.Context, p *provider, redirect string, before *grant, s *state) error {
	g, configured := s.Grant, a.def.OAuth
	g.AuthMethod = authNone
	switch {
	case configured.ClientID != "":
		if before != nil && before.ClientID == configured.ClientID && before.Issuer != p.Issuer {
			return fmt.Errorf("its authorization server has changed from %q to %q; if oauth.client_id is meant for the new one too, run `%s logout %s` first",
				before.Issuer, p.Issuer, buildinfo.Name, a.def.Name)
		}
		if g.ClientID = configured.ClientID; configured.ClientSecret != "" {
			g.AuthMethod = p.secretMethod()
		}
	case configured.ClientMetadataURL != "" && p.ClientIDMetadataDocumentSupported:
		g.ClientID = configured.ClientMetadataURL
	case p.RegistrationEndpoint != "":
		method := authNone
		if offered := p.TokenEndpointAuthMethodsSupported; len(offered) > 0 && !slices.Contains(offered, authNone) {
			method = p.secretMethod()
		}
		client, err := oauthex.RegisterClient(ctx, p.RegistrationEndpoint, &oauthex.ClientRegistrationMetadata{
			ClientName: buildinfo.Name, ApplicationType: "native", RedirectURIs: []string{redirect}, Scope: strings.Join(g.Scopes, " "),
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, TokenEndpointAuthMethod: method,
		}, a.loginClient())
		if err != nil {
			reason, _, _ := strings.Cut(err.Error(), "{") // the body of an odd answer may hold the client's secret
			return fmt.Errorf("%q did not register this program (%.200q); %s", p.Issuer, reason, registerByHand(redirect))
		}
		if g.ClientID, s.secrets.ClientSecret = client.ClientID, client.ClientSecret; client.ClientSecret != "" {
			g.AuthMethod = cmp.Or(client.TokenEndpointAuthMethod, p.secretMethod())
		}
	default:
		return fmt.Errorf("%q does not register programs by itself; %s", p.Issuer, registerByHand(redirect))
	}
	return nil
}

func registerByHand(redirect string) string {
	return "make an OAuth app there with the redirect address " + redirect + " and put its id in the backend's oauth.client_id, " +
		"or put an API key in its headers"
}

// secretMethod returns how to send a client's secret. The form is preferred, because servers disagree about the header:
// Python's SDK wants the client's id in the form as well, and others refuse that.
func (p *provider) secretMethod() string {
	if slices.Contains(p.TokenEndpointAuthMethodsSupported, authPost) {
		return authPost
	}
	return authBasic
}

// authorize asks the user's consent, and returns the form that redeems it.
func (a *Account) authorize(ctx context.Context, p *provider, g *grant, back *callback, options LoginOptions) (url.Values, error) {
	page, err := url.Parse(p.AuthorizationEndpoint)
	if err == nil {
		err = a.checkAddress(page)
	}
	if err != nil {
		return nil, err
	}
	nonce, verifier := rand.Text(), oauth2.GenerateVerifier()
	consent := oauth2.Config{ClientID: g.ClientID, Endpoint: oauth2.Endpoint{AuthURL: page.String()}, RedirectURL: back.address, Scopes: g.Scopes}
	options.Show(consent.AuthCodeURL(nonce, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", g.Resource)))

	answer, err := back.await(ctx, nonce, options)
	switch iss := answer.Get("iss"); {
	case err != nil:
		return nil, err
	case iss != p.Issuer && (iss != "" || p.AuthorizationResponseIssParameterSupported): // RFC 9207
		return nil, fmt.Errorf("the answer names the issuer %q instead of %q, so it was not used", iss, p.Issuer)
	case answer.Get("code") == "":
		return nil, fmt.Errorf("the login was refused: %.200q", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	}
	return url.Values{"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.address}}, nil
}

// store makes s the account's login.
func (a *Account) store(ctx context.Context, s state, noKeyring bool) (file string, err error) {
	if !noKeyring {
		s.key, _ = newKey() // where there is no keyring, the file's mode guards the tokens
	}
	s.key.seal(s.Grant, s.secrets)
	var replaced *grant
	if err := a.edit(ctx, func(r *record) { replaced, *r = r.Grant, s.record }); err != nil {
		dropKey(s.Grant)
		return "", err
	}
	if dropKey(replaced); s.key.id != "" {
		return "", nil
	}
	return a.path, nil
}

// Logout forgets the login, and asks the authorization server to revoke it. It reports whether there was one.
// An error that wraps ErrNotRevoked means that only the revocation failed.
func (a *Account) Logout(ctx context.Context) (had bool, err error) {
	var s state
	var unreadable error
	err = a.locked(ctx, func() error {
		s, unreadable = a.read(key{})
		return os.Remove(a.path)
	})
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	if err != nil || s.Grant == nil {
		return false, err
	}
	dropKey(s.Grant)
	if err = unreadable; err == nil {
		err = a.revoke(ctx, s)
	}
	if err != nil {
		return true, fmt.Errorf("%w: %w", ErrNotRevoked, err)
	}
	return true, nil
}

// ErrNotRevoked says that a login is gone from this machine, while its tokens may still be good.
var ErrNotRevoked = errors.New("the server was not told to revoke the login")

// revoke ends a grant at its authorization server (RFC 7009), if that offers a way.
func (a *Account) revoke(ctx context.Context, s state) error {
	g := s.Grant
	if g.RevocationURL == "" {
		return nil
	}
	form := url.Values{"token": {cmp.Or(s.secrets.RefreshToken, s.secrets.AccessToken)}, "client_id": {g.ClientID}}
	if g.AuthMethod == authPost {
		form.Set("client_secret", a.clientSecret(s))
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if g.AuthMethod == authBasic {
		request.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(a.clientSecret(s)))
	}
	response, err := a.loginClient().Do(request)
	if err != nil {
		return mcphttp.Cause(err)
	}
	response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered HTTP %d", response.StatusCode)
	}
	return nil
}
