package httpguard

import (
	"bytes"
	"crypto/subtle"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
)

// Options widen or narrow what a guard lets in.
type Options struct {
	Origins []string // pages that may call, such as https://app.example.com, besides those served from the same loopback port
	Hosts   []string // names by which a proxy may reach a loopback listener; a port is ignored
	MaxBody int64    // in bytes; zero means no cap
}

// A Guard checks requests. It is safe for concurrent use, and its checks do not allocate.
type Guard struct {
	loopback       bool
	origins, hosts []string
	maxBody        int64
	tooLarge       *Refusal
	tokens         atomic.Pointer[[]string]
}

// A Refusal is the answer to a request that may not pass. It is shared, and must not be changed.
type Refusal struct {
	Status    int
	Message   string
	Challenge string // the WWW-Authenticate header, if there is one
}

var (
	badOrigin = &Refusal{Status: http.StatusForbidden, Message: "this Origin is not allowed"}
	badHost   = &Refusal{Status: http.StatusForbidden, Message: "this Host is not allowed; use localhost or 127.0.0.1"}
	noToken   = &Refusal{http.StatusUnauthorized, "send the server's token in the header Authorization: Bearer TOKEN", "Bearer"}
	badToken  = &Refusal{http.StatusUnauthorized, "the bearer token is not one of this server's", `Bearer error="invalid_token"`}
)

// New returns the guard of a server that listens at address. It lets nobody in until [Guard.SetTokens].
func New(address net.Addr, options Options) (*Guard, error) {
	tcp, _ := address.(*net.TCPAddr)
	g := &Guard{
		loopback: tcp != nil && tcp.IP.IsLoopback(),
		maxBody:  options.MaxBody,
		tooLarge: &Refusal{Status: http.StatusRequestEntityTooLarge, Message: fmt.Sprintf("the body is over the limit of %d bytes", options.MaxBody)},
	}
	for _, origin := range options.Origins {
		u, err := url.Parse(origin)
		if err != nil || u.Scheme == "" || u.Host == "" || strings.Trim(u.Path, "/") != "" || strings.Contains(u.Host, "*") {
			return nil, fmt.Errorf("%q is not an origin; give a scheme and a host, such as https://app.example.com", origin)
		}
		usual := map[string]string{"http": ":80", "https": ":443"}[u.Scheme] // which browsers leave out
		g.origins = append(g.origins, u.Scheme+"://"+strings.TrimSuffix(u.Host, usual))
	}
	for _, host := range options.Hosts {
		name, _ := splitHost(host)
		if name == "" || strings.ContainsAny(host, "/* ") {
			return nil, fmt.Errorf("%q is not a host; give a name alone, such as mcp.example.com", host)
		}
		g.hosts = append(g.hosts, name)
	}
	g.SetTokens()
	return g, nil
}

// SetTokens replaces the tokens that pass. An empty one never does.
func (g *Guard) SetTokens(tokens ...string) { g.tokens.Store(&tokens) }

// Check judges a request by its Host, Origin and Authorization headers and its body's length, which is negative if unknown.
// It returns the caller's token, or a refusal.
func (g *Guard) Check(host, origin, authorization string, length int64) (string, *Refusal) {
	if refusal := g.CheckSite(host, origin); refusal != nil {
		return "", refusal
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", noToken
	}
	if token = strings.TrimSpace(token); !g.Passes(token) {
		return "", badToken
	}
	if refusal := g.checkSize(length); refusal != nil {
		return "", refusal
	}
	return token, nil
}

// CheckSite is the part of Check that needs no token: it refuses other sites' pages.
func (g *Guard) CheckSite(host, origin string) *Refusal {
	name, port := splitHost(host)
	if origin != "" && !containsFold(g.origins, origin) {
		scheme, authority, _ := strings.Cut(origin, "://")
		originName, originPort := splitHost(authority)
		own := isLoopback(originName) && isLoopback(name) && originPort == port
		if !own || scheme != "http" && scheme != "https" {
			return badOrigin
		}
	}
	if g.loopback && !isLoopback(name) && !containsFold(g.hosts, name) {
		return badHost
	}
	return nil
}

func (g *Guard) checkSize(length int64) *Refusal {
	if g.maxBody > 0 && length > g.maxBody {
		return g.tooLarge
	}
	return nil
}

// Passes reports whether a token is one of the guard's, in a time that does not depend on how much of it is right.
func (g *Guard) Passes(token string) bool {
	matches := 0
	for _, known := range *g.tokens.Load() {
		matches += subtle.ConstantTimeCompare([]byte(token), []byte(known))
	}
	return matches > 0 && token != ""
}

// Wrap lets through to next only what passes Check, and without its Authorization header.
func (g *Guard) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, refusal := g.Check(r.Host, strings.Join(r.Header["Origin"], ","), r.Header.Get("Authorization"), r.ContentLength)
		if refusal != nil {
			refusal.ServeHTTP(w, r)
			return
		}
		r.Header.Del("Authorization")
		if r.ContentLength < 0 && g.maxBody > 0 { // read here, so that the answer is 413 whatever next makes of a failed read
			body, err := io.ReadAll(io.LimitReader(r.Body, g.maxBody+1))
			if err != nil {
				http.Error(w, "the body was cut short", http.StatusBadRequest)
				return
			}
			if refusal := g.checkSize(int64(len(body))); refusal != nil {
				refusal.ServeHTTP(w, r)
				return
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		next.ServeHTTP(w, r)
	})
}

func (r *Refusal) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	if r.Challenge != "" {
		w.Header().Set("WWW-Authenticate", r.Challenge)
	}
	http.Error(w, r.Message, r.Status)
}

// splitHost is net.SplitHostPort for a port that may be absent. What is not a number stays in the name, which then matches nothing.
func splitHost(host string) (name, port string) {
	if at := strings.LastIndexByte(host, ':'); at >= 0 && digits(host[at+1:]) {
		return host[:at], host[at+1:]
	}
	return host, ""
}

func isLoopback(name string) bool {
	if rest, ok := strings.CutPrefix(name, "127."); ok {
		second, rest, _ := strings.Cut(rest, ".")
		third, fourth, _ := strings.Cut(rest, ".")
		return digits(second) && digits(third) && digits(fourth)
	}
	return name == "[::1]" || strings.EqualFold(name, "localhost")
}

func digits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}
