package oauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// provider is where and how to log in to a server.
type provider struct {
	*oauthex.AuthServerMeta
	resource string   // the server's own name for itself
	scopes   []string // those that it lists
}

// loginClient returns the client for the addresses that a server's metadata names.
func (a *Account) loginClient() *http.Client {
	return &http.Client{Transport: guard{a}, CheckRedirect: a.client.CheckRedirect, Timeout: requestTimeout}
}

// guard refuses what checkAddress refuses.
type guard struct{ *Account }

// RoundTrip implements http.RoundTripper.
func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.checkAddress(request.URL); err != nil {
		return nil, err
	}
	return g.client.Transport.RoundTrip(request)
}

// checkAddress keeps a server from sending a login over plain HTTP, or to a program on the user's own machine.
func (a *Account) checkAddress(address *url.URL) error {
	switch local := isLoopback(address); {
	case mcphttp.SameOrigin(address, a.url):
	case local && !isLoopback(a.url):
		return fmt.Errorf("the server points its login at this machine (%s)", mcphttp.Origin(address))
	case address.Scheme != "https" && (!local || address.Scheme != "http"):
		return fmt.Errorf("the server points its login at %s, which is not HTTPS", mcphttp.Origin(address))
	}
	return nil
}

func isLoopback(address *url.URL) bool {
	host := strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// probe asks the server without a token, and returns its challenge if it makes one.
func (a *Account) probe(ctx context.Context) (asked challenge, refused bool, err error) {
	list := wire.Request(wire.Number(1), wire.Lists[wire.Tools].Method).Bytes()
	for _, method := range [...]string{http.MethodPost, http.MethodGet} { // the HTTP+SSE transport has only GET
		request, err := http.NewRequestWithContext(ctx, method, a.def.URL, bytes.NewReader(list))
		if err != nil {
			return asked, false, mcphttp.Cause(err)
		}
		mcphttp.SetHeaders(request, a.def.Headers)
		request.Header.Set("Content-Type", mcphttp.JSON)
		request.Header.Set("Accept", mcphttp.JSON+", "+mcphttp.EventStream)
		response, err := a.loginClient().Do(request)
		if err != nil {
			return asked, false, fmt.Errorf("%s cannot be reached: %w", mcphttp.Origin(a.url), mcphttp.Cause(err))
		}
		response.Body.Close()
		if response.StatusCode == http.StatusUnauthorized {
			asked, _ = readChallenge(response)
			return asked, true, nil
		}
		if response.StatusCode < http.StatusBadRequest {
			break
		}
		list = nil
	}
	return asked, false, nil
}

// discover finds a server's authorization server. refused says that it is known to want a login.
func (a *Account) discover(ctx context.Context, metadataURL string, refused bool) (*provider, error) {
	client := a.loginClient()
	client.CheckRedirect = nil // these requests carry no credential, and the guard sees each step
	// A server of revision 2025-03-26 has no metadata, and is its own authorization server.
	p, issuer := &provider{resource: resourceOf(a.url)}, mcphttp.Origin(a.url)
	described, err := a.describe(ctx, client, metadataURL)
	if err != nil {
		return nil, err
	}
	if described != nil {
		p.resource, p.scopes, issuer = described.Resource, described.ScopesSupported, described.AuthorizationServers[0]
	}
	switch p.AuthServerMeta, err = auth.GetAuthServerMetadata(ctx, issuer, client); {
	case err != nil:
		return nil, fmt.Errorf("reading the metadata of its authorization server: %w", err)
	case p.AuthServerMeta != nil && !slices.Contains(p.CodeChallengeMethodsSupported, "S256"):
		return nil, fmt.Errorf("its authorization server %q does not offer PKCE with S256, without which a login is not safe", issuer)
	case p.AuthServerMeta != nil:
	case described != nil:
		return nil, fmt.Errorf("its authorization server %q publishes no metadata", issuer)
	case !refused:
		return nil, errors.New("the server does not ask for a login")
	default:
		p.AuthServerMeta = &oauthex.AuthServerMeta{
			Issuer: issuer, AuthorizationEndpoint: issuer + "/authorize", TokenEndpoint: issuer + "/token", RegistrationEndpoint: issuer + "/register",
		}
	}
	return p, nil
}

// describe returns the server's protected resource metadata (RFC 9728), or nil if it has none.
func (a *Account) describe(ctx context.Context, client *http.Client, named string) (*oauthex.ProtectedResourceMetadata, error) {
	wellKnown := mcphttp.Origin(a.url) + "/.well-known/oauth-protected-resource"
	for _, address := range union(strings.Fields(named), []string{wellKnown + strings.TrimSuffix(a.url.EscapedPath(), "/"), wellKnown}) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			continue
		}
		mcphttp.SetHeaders(request, nil)
		response, err := client.Do(request)
		if err != nil {
			return nil, fmt.Errorf("reading the server's metadata: %w", mcphttp.Cause(err))
		}
		described := new(oauthex.ProtectedResourceMetadata)
		err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(described)
		response.Body.Close()
		switch {
		case response.StatusCode != http.StatusOK || err != nil || described.Resource == "":
		case !a.isPartOf(described.Resource):
			return nil, fmt.Errorf("the server's metadata describes another server, %q; a token for that one must not go to this one", described.Resource)
		case len(described.AuthorizationServers) == 0:
			return nil, errors.New("the server's metadata names no authorization server")
		default:
			return described, nil
		}
	}
	return nil, nil
}

// isPartOf reports whether the server's address is resource or lies below it. Many servers name only their origin.
func (a *Account) isPartOf(resource string) bool {
	whole, err := url.Parse(resource)
	return err == nil && mcphttp.SameOrigin(whole, a.url) &&
		strings.HasPrefix(a.url.EscapedPath()+"/", strings.TrimSuffix(whole.EscapedPath(), "/")+"/")
}
