package webtest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// Client sends HTTP requests. In its methods, headers are pairs of a name and a value; an empty value leaves one out.
type Client struct {
	Header http.Header // goes with every request

	t    testing.TB
	url  string
	http *http.Client
}

// Response is an answer whose body has yet to be read.
type Response struct {
	Status int
	Header http.Header

	t     testing.TB
	body  io.Closer
	lines *bufio.Reader
}

// Try sends a request, and returns once the head of its response has come.
func (c *Client) Try(method, path string, body io.Reader, headers ...string) (*Response, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = c.Header.Clone()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Del(headers[i])
		if headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	request.Host = request.Header.Get("Host")
	response, err := c.http.Do(request) //nolint:bodyclose // Response.Close does, or the end of the test
	if err != nil {
		return nil, err
	}
	return &Response{response.StatusCode, response.Header, c.t, response.Body, bufio.NewReader(response.Body)}, nil
}

// Do is Try for a request that must get a response.
func (c *Client) Do(method, path string, body mcptest.JSON, headers ...string) *Response {
	c.t.Helper()
	response, err := c.Try(method, path, strings.NewReader(string(body)), headers...)
	if err != nil {
		c.t.Fatal(err)
	}
	return response
}

// Post sends a body to /mcp.
func (c *Client) Post(body mcptest.JSON, headers ...string) *Response {
	c.t.Helper()
	return c.Do(http.MethodPost, "/mcp", body, headers...)
}

// Request returns a request with the id 1.
func Request(method string, params mcptest.JSON) mcptest.JSON { return RequestAs("1", method, params) }

// RequestAs returns a request.
func RequestAs(id mcptest.JSON, method string, params mcptest.JSON) mcptest.JSON {
	return mcptest.JSON(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`, id, method, params))
}

// Initialize returns the request that opens a session of a client that offers roots, sampling and elicitation.
func Initialize(revision string) mcptest.JSON {
	return Request("initialize", `{"protocolVersion":`+mcptest.Quote(revision)+
		`,"capabilities":{"roots":{},"sampling":{},"elicitation":{}},"clientInfo":{"name":"webtest","version":"1"}}`)
}

// Open begins a legacy session, which the client's later requests name.
func (c *Client) Open(revision string) *Client {
	c.t.Helper()
	response := c.Post(Initialize(revision))
	session := response.Header.Get("Mcp-Session-Id")
	if reply := response.Reply(); reply.Result == "" || session == "" {
		c.t.Fatalf("initialize: session %q, %s", session, reply)
	}
	c.Header.Set("Mcp-Session-Id", session)
	c.Header.Set("Mcp-Protocol-Version", revision)
	c.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Close()
	return c
}

// Mirror returns the headers that a modern request needs.
func Mirror(request mcptest.JSON) []string {
	return []string{
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", request.Get("method").Text(),
		"Mcp-Name", request.Get("params", "name").Text() + request.Get("params", "uri").Text(),
	}
}

// Modern posts a modern request with its headers, and then with these.
func (c *Client) Modern(request mcptest.JSON, headers ...string) *Response {
	c.t.Helper()
	return c.Post(request, append(Mirror(request), headers...)...)
}

// Close hangs up.
func (r *Response) Close() { _ = r.body.Close() }

// IsStream reports whether the body is of server-sent events.
func (r *Response) IsStream() bool { return r.Header.Get("Content-Type") == "text/event-stream" }

// Text returns the rest of the body.
func (r *Response) Text() string {
	r.t.Helper()
	defer r.Close()
	text, err := io.ReadAll(r.lines)
	if err != nil {
		r.t.Errorf("reading a response: %v", err)
	}
	return string(text)
}

// Event waits for the next event and returns its data, or "" at the end of the stream.
func (r *Response) Event() mcptest.JSON {
	for {
		line, err := r.lines.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data: "); ok || err != nil {
			return mcptest.JSON(strings.TrimSpace(data))
		}
	}
}

// Next waits for the next message, and returns the zero value if there is none.
func (r *Response) Next() mcptest.Frame {
	var line mcptest.JSON
	if r.IsStream() {
		line = r.Event()
	} else {
		text, _ := io.ReadAll(r.lines) // a body that is cut short holds no message
		line = mcptest.JSON(text)
	}
	var m struct {
		Method                    string
		ID, Params, Result, Error json.RawMessage
	}
	_ = json.Unmarshal([]byte(line), &m) // Line shows what is not JSON
	return mcptest.Frame{
		Line: line, Method: m.Method,
		ID: mcptest.JSON(m.ID), Params: mcptest.JSON(m.Params), Result: mcptest.JSON(m.Result), Error: mcptest.JSON(m.Error),
	}
}

// All returns the rest of the messages.
func (r *Response) All() (frames []mcptest.Frame) {
	defer r.Close()
	for f := r.Next(); f.Line != ""; f = r.Next() {
		frames = append(frames, f)
	}
	return frames
}

// Reply returns the last message, or the zero value.
func (r *Response) Reply() mcptest.Frame {
	frames := append([]mcptest.Frame{{}}, r.All()...)
	return frames[len(frames)-1]
}
