package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// DefaultRedirect is where the browser comes back to. The port is fixed because many providers want it registered with an app.
const DefaultRedirect = "http://127.0.0.1:27182/callback"

// consentWait is how long the user has to log in.
const consentWait = 10 * time.Minute

// callback is the loopback address that takes the authorization server's answer.
type callback struct {
	address  string
	listener net.Listener
}

// listen opens redirect, or if that is "" DefaultRedirect or the same on any free port.
func listen(redirect string) (*callback, error) {
	if redirect == "" {
		if c, err := listen(DefaultRedirect); err == nil {
			return c, nil
		}
		redirect = "http://127.0.0.1:0/callback"
	}
	address, err := url.Parse(redirect)
	if err != nil || address.Scheme != "http" || address.Port() == "" || !isLoopback(address) {
		return nil, fmt.Errorf("the redirect address must be on this machine and have a port, like %s", DefaultRedirect)
	}
	host := "127.0.0.1"
	if ip := net.ParseIP(address.Hostname()); ip.IsLoopback() {
		host = ip.String()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, address.Port()))
	if err != nil {
		return nil, fmt.Errorf("opening the redirect address: %w", err)
	}
	if address.Port() == "0" {
		address.Host = listener.Addr().String()
	}
	return &callback{address.String(), listener}, nil
}

func (c *callback) close() { c.listener.Close() }

// await returns the query of the first answer that carries nonce as its state, from the browser or from a pasted line.
// Any other is turned away and ends nothing, since every page that the user has open can reach a loopback port.
func (c *callback) await(ctx context.Context, nonce string, options LoginOptions) (url.Values, error) {
	answers := make(chan url.Values, 1)
	offer := func(answer url.Values) bool {
		if answer.Get("state") != nonce || !answer.Has("code") && !answer.Has("error") { // the page's own address has the state too
			return false
		}
		select {
		case answers <- answer:
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: requestTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !offer(r.URL.Query()) {
			http.Error(w, "This is not the answer to the login that is waiting.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "socratic-shell has the answer. Close this tab; the terminal shows how the login ended.")
	})}
	go server.Serve(c.listener) //nolint:errcheck // it ends by Shutdown
	defer func() {
		// A browser opens spare connections, which Shutdown would wait for.
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = server.Close()
	}()
	if options.Pasted != nil {
		go func() {
			for lines := bufio.NewScanner(options.Pasted); lines.Scan(); {
				line := strings.TrimSpace(lines.Text())
				if address, err := url.Parse(line); err == nil && offer(address.Query()) {
					return
				} else if line != "" {
					options.Mispasted(c.address)
				}
			}
		}()
	}
	select {
	case answer := <-answers:
		return answer, nil
	case <-time.After(consentWait):
		return nil, fmt.Errorf("the browser did not come back within %v", consentWait)
	case <-ctx.Done():
		return nil, errors.New("the login was interrupted")
	}
}
