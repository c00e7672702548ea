package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const pipeSize = 64 << 10

// lines reads lines of any length. Each is good until the next is read.
type lines struct {
	*bufio.Reader
	line []byte
}

func newLines(r io.Reader) *lines { return &lines{Reader: bufio.NewReaderSize(r, pipeSize)} }

func (l *lines) next() ([]byte, error) {
	for l.line = l.line[:0]; ; {
		part, err := l.ReadSlice('\n')
		if l.line = append(l.line, part...); err != bufio.ErrBufferFull { //nolint:errorlint // it is never wrapped
			return l.line, err
		}
	}
}

// client sends requests and checks that each has a result.
type client struct {
	send    func(frames []byte) error
	receive func() ([]byte, error)
	modern  bool
	lastID  int
	frames  []byte
}

func streamClient(in io.Reader, out io.Writer) *client {
	return &client{receive: newLines(in).next, send: func(frames []byte) error {
		_, err := out.Write(frames)
		return err
	}}
}

func webClient(url string) *client {
	var body bytes.Buffer
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Authorization": {"Bearer " + token}}
	return &client{receive: func() ([]byte, error) { return body.Bytes(), nil }, send: func(frame []byte) error {
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(frame))
		if err != nil {
			return err
		}
		request.Header = header
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if id := response.Header.Get("Mcp-Session-Id"); id != "" && header.Get("Mcp-Session-Id") == "" {
			header = header.Clone()
			header.Set("Mcp-Session-Id", id)
		}
		body.Reset()
		_, err = body.ReadFrom(response.Body)
		return err
	}}
}

// get returns the time to fetch a page whole.
func get(url, token string) (time.Duration, error) {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	began := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		return 0, errors.Join(errors.New(response.Status), err)
	}
	return time.Since(began), nil
}

const modernMeta = `,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},` +
	`"io.modelcontextprotocol/clientInfo":{"name":"bench","version":"1"}}`

// request is something to ask, and how to know its answer.
type request struct {
	method  string
	members string // of params
	atLeast int    // the reply's size
	times   int    // how many are sent together; 0 is one
}

// do returns the time that each of the requests took.
func (c *client) do(r request) (time.Duration, error) {
	times := max(r.times, 1)
	c.frames = c.frames[:0]
	for i := range times {
		c.frames = strconv.AppendInt(append(c.frames, `{"jsonrpc":"2.0","id":`...), int64(c.lastID+1+i), 10)
		c.frames = append(append(append(append(c.frames, `,"method":"`...), r.method...), `","params":{`...), r.members...)
		if c.modern {
			c.frames = append(c.frames, modernMeta...)
		}
		c.frames = append(c.frames, "}}\n"...)
	}
	began := time.Now()
	if err := c.send(c.frames); err != nil {
		return 0, err
	}
	for range times {
		reply, err := c.receive()
		if err != nil {
			return 0, err
		}
		c.lastID++
		head := reply[:min(len(reply), 200)]
		if id, _ := strconv.Atoi(string(after(head, `"id":`, ','))); id != c.lastID || len(reply) < r.atLeast ||
			!bytes.Contains(head, []byte(`"result"`)) || bytes.Contains(reply[max(0, len(reply)-200):], []byte(`"isError"`)) {
			return 0, fmt.Errorf("a wrong reply of %d bytes to request %d: %s", len(reply), c.lastID, head)
		}
	}
	return time.Since(began) / time.Duration(times), nil
}

// open does what a legacy client does first.
func (c *client) open() error {
	_, err := c.do(request{method: "initialize", members: `"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}`})
	if err != nil {
		return err
	}
	return c.send([]byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"))
}
