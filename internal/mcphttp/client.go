package mcphttp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/certfile"
)

// NewClient returns a client for the server at address, with connections of its own. It uses the proxy that the
// environment names, also trusts the certificates in caFile unless that is "", and follows no redirect to another origin.
func NewClient(address *url.URL, caFile string) (*http.Client, error) {
	roots, err := trustedRoots(address, caFile)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	// HTTP/1.1 needs a connection for each call in flight.
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 256
	// A call that meets a connection just as the server closes it cannot be told from one that has arrived, so an idle
	// one is given up first: Node.js and uvicorn close theirs after 5 s, and what terminates TLS seldom before a minute.
	if transport.IdleConnTimeout = 50 * time.Second; address.Scheme == "http" {
		transport.IdleConnTimeout = 4 * time.Second
	}
	// HTTP/2 puts all calls on one connection, so one that died while the machine slept must be noticed.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}, nil
}

// trustedRoots returns nil if the system's certificates will do.
func trustedRoots(address *url.URL, caFile string) (*x509.CertPool, error) {
	var fromEnvironment []string
	if address.Scheme == "https" { // reading the system's certificates takes longer than a start should
		fromEnvironment = append(fromEnvironment, os.Getenv("NODE_EXTRA_CA_CERTS"))
		if runtime.GOOS == "darwin" || runtime.GOOS == "windows" { // elsewhere Go reads it itself
			fromEnvironment = append(fromEnvironment, os.Getenv("SSL_CERT_FILE"))
		}
	}
	if caFile == "" && cmp.Or(fromEnvironment...) == "" {
		return nil, nil
	}
	roots := certfile.System()
	for _, file := range fromEnvironment {
		_ = certfile.Add(roots, file) // it was set for other programs, which pass over a bad one too
	}
	if caFile != "" {
		if err := certfile.Add(roots, caFile); err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
	}
	return roots, nil
}

// ErrRedirect is wrapped by the error for a redirect that was not followed.
var ErrRedirect = errors.New("the server redirects")

func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case !SameOrigin(next.URL, via[0].URL):
		return fmt.Errorf("%w to another origin, %s, where credentials must not follow; if you trust it, put it in url", ErrRedirect, Origin(next.URL))
	case next.Method != via[0].Method:
		return fmt.Errorf("%w with status %d, which would drop the request; check the path in url", ErrRedirect, next.Response.StatusCode)
	case len(via) >= 10:
		return fmt.Errorf("%w in a circle; check the path in url", ErrRedirect)
	}
	return nil
}

// Origin returns the scheme, host and port of an address. It is the part that may be shown: a secret can be in any other.
func Origin(address *url.URL) string {
	host := strings.ToLower(address.Host)
	switch address.Scheme {
	case "http":
		host = strings.TrimSuffix(host, ":80")
	case "https":
		host = strings.TrimSuffix(host, ":443")
	}
	return address.Scheme + "://" + host
}

// SameOrigin reports whether two addresses have the same scheme, host and port.
func SameOrigin(a, b *url.URL) bool { return Origin(a) == Origin(b) }

// ParseURL parses the address of a server. Its error does not repeat the address.
func ParseURL(address string) (*url.URL, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("url must be an http:// or https:// address")
	}
	return parsed, nil
}

// Cause returns why an http.Client failed, without the address that its errors begin with.
func Cause(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; if the server uses a private CA, name its PEM file in ca_file", err)
	}
	return err
}

// SetHeaders gives a request the user's headers for its server.
func SetHeaders(request *http.Request, headers map[string]string) {
	request.Header.Set("User-Agent", buildinfo.Name+"/"+buildinfo.Version())
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
}
