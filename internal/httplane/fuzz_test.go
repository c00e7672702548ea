package httplane

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
	"time"
)

// replay is a listener with one connection, on which a client has sent some bytes and reads nothing.
type replay struct {
	net.Conn
	sent     io.Reader
	accepted bool
	close    func()
	closed   chan struct{}
}

func (r *replay) Accept() (net.Conn, error) {
	if r.accepted {
		<-r.closed
		return nil, net.ErrClosed
	}
	r.accepted = true
	return r, nil
}

func (r *replay) Addr() net.Addr              { return r.LocalAddr() }
func (r *replay) Read(p []byte) (int, error)  { return r.sent.Read(p) }
func (r *replay) Write(p []byte) (int, error) { return len(p), nil }
func (r *replay) Close() error                { r.close(); return r.Conn.Close() }

// FuzzParse holds that net/http would serve any request that the lane takes, whatever came before it, with the same
// host, headers and body.
func FuzzParse(f *testing.F) {
	const usual = "POST /mcp HTTP/1.1\r\nHost: localhost:1\r\nContent-Length: %s\r\nAuthorization: %s\r\n\r\n0123456789ab"
	for _, sent := range []string{
		fmt.Sprintf(usual, "12", "a"), fmt.Sprintf(usual, "2", "b"), fmt.Sprintf(usual, "+2", "a"), fmt.Sprintf(usual, "2\nA: b", "a"),
		fmt.Sprintf(usual, "2\r\nContent-Length: 3", "a"),
		"POST /?a HTTP/1.1\nHost: [::1]\nA: b\n c\ncontent-length: 1\nContent-Length: 1\n\nxPOST",
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length : 2\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
	} {
		f.Add(fmt.Appendf(nil, usual, "2", "a"), []byte(sent))
		f.Add([]byte(sent), []byte(sent))
	}
	f.Add(fmt.Appendf(nil, usual, "2\r\nContent-Length: 2", "a"), fmt.Appendf(nil, usual, "2\r\nContent-Length: 3", "a"))
	f.Add(fmt.Appendf(nil, usual, "\r\n 2", "a"), fmt.Appendf(nil, usual, "7\r\n 2", "a"))
	f.Fuzz(func(t *testing.T, earlier, sent []byte) {
		h := heads{parser: bufio.NewReader(nil)}
		h.parse(earlier[:min(len(earlier), maxRequest)])
		request, head := h.parse(sent[:min(len(sent), maxRequest)])
		if request == nil || head+int(request.ContentLength) > len(sent) {
			return
		}
		sent = sent[:head+int(request.ContentLength)]

		conn, _ := net.Pipe()
		listener := &replay{Conn: conn, sent: bytes.NewReader(sent), closed: make(chan struct{})}
		listener.close = sync.OnceFunc(func() { close(listener.closed) })
		var seen []string
		server := http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Header.Del("Content-Length")
			seen = append(seen, fmt.Sprint(r.Host, r.URL, r.Header, string(body)))
		})}
		if err := server.Serve(listener); !errors.Is(err, net.ErrClosed) {
			t.Fatal(err)
		}
		if want := fmt.Sprint(request.Host, request.URL, request.Header, string(sent[head:])); len(seen) != 1 || seen[0] != want {
			t.Fatalf("the lane serves %q, and net/http %q", want, seen)
		}
	})
}
