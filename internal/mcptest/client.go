package mcptest

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Client speaks raw frames to a server on stdio. Whatever the test does, it fails if the server's stdout holds
// anything but JSON-RPC, if a request is answered twice, or if the server reports a data race.
type Client struct {
	Process *os.Process
	Stdin   io.WriteCloser

	t       testing.TB
	stderr  string        // a file
	exited  chan struct{} // closed when the process has ended
	drained chan struct{} // closed when its stdout has
	state   *os.ProcessState
	lastID  atomic.Int64
	paused  sync.Mutex
	resume  func()

	mu      sync.Mutex
	frames  []Frame
	pending map[JSON]*Pending // by id, answered or not
}

// Pending is a request that has been sent.
type Pending struct {
	ID JSON

	c     *Client
	done  chan struct{}
	reply Frame
}

// Dial starts a server, which is ended with the test. If that fails, the server's stderr is shown.
func Dial(t testing.TB, cmd *exec.Cmd) *Client {
	t.Helper()
	c := &Client{
		t:       t,
		stderr:  filepath.Join(t.TempDir(), "stderr"),
		exited:  make(chan struct{}),
		drained: make(chan struct{}),
		resume:  func() {},
		pending: map[JSON]*Pending{},
	}
	stderr, err := os.Create(c.stderr)
	must(t, err)
	defer stderr.Close()
	stdout, serverEnd, err := os.Pipe()
	must(t, err)
	defer serverEnd.Close()
	if cmd.Stdout = serverEnd; cmd.Stderr == nil {
		cmd.Stderr = stderr
	}
	c.Stdin, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	c.Process = cmd.Process
	go c.read(stdout)
	go func() {
		_ = cmd.Wait()
		c.state = cmd.ProcessState
		close(c.exited)
	}()
	t.Cleanup(func() {
		c.resume()
		c.Stdin.Close()
		select {
		case <-c.exited:
		case <-time.After(Patience):
			t.Error("the server did not exit at the end of its input")
			_ = c.Process.Kill()
		}
		stdout.Close()
		<-c.drained
		if text := c.Stderr(); strings.Contains(text, "DATA RACE") {
			t.Errorf("the server has a data race:\n%s", text)
		} else if t.Failed() {
			t.Logf("the server's stderr ends:\n%s", text[max(0, len(text)-4000):])
		}
	})
	return c
}

func (c *Client) read(stdout io.Reader) {
	defer close(c.drained)
	for r := bufio.NewReaderSize(stdout, 64<<10); ; {
		line, err := r.ReadBytes('\n')
		if err != nil {
			return
		}
		c.paused.Lock()
		c.take(line)
		c.paused.Unlock()
	}
}

func (c *Client) take(line []byte) {
	f, ok := parseFrame(line)
	if !ok {
		c.t.Errorf("stdout holds a line that is not JSON-RPC: %s", f)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.frames = append(c.frames, f)
	if f.Method != "" || f.ID == "" || f.ID == "null" {
		return
	}
	switch p := c.pending[f.ID]; {
	case p == nil:
		c.t.Errorf("a reply to no request: %s", f)
	case p.Answered():
		c.t.Errorf("a second reply to one request: %s", f)
	default:
		p.reply = f
		close(p.done)
	}
}

// Write sends bytes as they are. It does not fail if the server has gone.
func (c *Client) Write(text string) { _, _ = io.WriteString(c.Stdin, text) }

// Expect readies the client for the reply to a request that the test writes itself.
func (c *Client) Expect(id JSON) *Pending {
	p := &Pending{ID: id, c: c, done: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending[id] = p
	return p
}

// SendAs sends a request with this id.
func (c *Client) SendAs(id JSON, method string, params JSON) *Pending {
	p := c.Expect(id)
	c.Write(string(request(id, method, params)) + "\n")
	return p
}

// Send sends a request. Its id is a number over 1000.
func (c *Client) Send(method string, params JSON) *Pending {
	return c.SendAs(encode(1000+c.lastID.Add(1)), method, params)
}

// Notify sends a notification.
func (c *Client) Notify(method string, params JSON) {
	c.Write(string(request("", method, params)) + "\n")
}

// Answer answers the server's question.
func (c *Client) Answer(question Frame, result JSON) {
	c.Write(string(response(question.ID, "result", result)) + "\n")
}

// Initialize opens a legacy session as the client of this name, which offers roots, sampling and elicitation.
func (c *Client) Initialize(name string) Frame {
	c.t.Helper()
	reply := c.Send("initialize", object(
		member("protocolVersion", Quote(legacyRevision)),
		`"capabilities":{"roots":{},"sampling":{},"elicitation":{}}`,
		member("clientInfo", object(member("name", Quote(name)), `"version":"1"`)),
	)).Wait()
	if reply.Result == "" {
		c.t.Fatalf("initialize: %s", reply)
	}
	c.Notify("notifications/initialized", "")
	return reply
}

// ModernMeta is the member that makes a request's params modern.
const ModernMeta JSON = `"_meta":{"` + metaPrefix + `protocolVersion":"` + modernRevision + `","` + metaPrefix +
	`clientCapabilities":{"elicitation":{}},"` + metaPrefix + `clientInfo":{"name":"mcptest","version":"1"}}`

// CallParams returns the params of tools/call, with more members such as [ModernMeta].
func CallParams(tool string, arguments JSON, more ...JSON) JSON {
	return object(append([]JSON{member("name", Quote(tool)), member("arguments", arguments)}, more...)...)
}

// Begin calls a scripted backend's tool, which takes these steps.
func (c *Client) Begin(tool string, steps ...Step) *Pending {
	return c.Send("tools/call", CallParams(tool, Do(steps...)))
}

// Call is Begin, and waits for the reply.
func (c *Client) Call(tool string, steps ...Step) Frame {
	c.t.Helper()
	return c.Begin(tool, steps...).Wait()
}

// Tools returns the definitions that tools/list gives, by name. The list must be one page, with no name twice.
func (c *Client) Tools() map[string]JSON {
	c.t.Helper()
	reply := c.Send("tools/list", "").Wait()
	listed, tools := reply.Result.Get("tools").Items(), map[string]JSON{}
	for _, tool := range listed {
		tools[tool.Get("name").Text()] = tool
	}
	if reply.Result == "" || reply.Result.Get("nextCursor") != "" || len(tools) != len(listed) {
		c.t.Fatalf("tools/list is not one page of distinct names: %s", reply)
	}
	return tools
}

// Frames returns all that the server has sent so far, in order.
func (c *Client) Frames() []Frame {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.frames)
}

// Got returns the frames with this method that the server has sent so far. Replies have the method "".
func (c *Client) Got(method string) []Frame {
	return slices.DeleteFunc(c.Frames(), func(f Frame) bool { return f.Method != method })
}

// Await waits until the server has sent n frames with this method, and returns the last of them.
func (c *Client) Await(method string, n int) Frame {
	c.t.Helper()
	Eventually(c.t, "the client has got "+string(encode(n))+" of "+method, func() bool { return len(c.Got(method)) >= n })
	return c.Got(method)[n-1]
}

// Pause stops reading the server's stdout until resume is called, or the test ends.
func (c *Client) Pause() (resume func()) {
	c.paused.Lock()
	c.resume = sync.OnceFunc(c.paused.Unlock)
	return c.resume
}

// Stderr returns what the server has written there so far.
func (c *Client) Stderr() string {
	text, _ := os.ReadFile(c.stderr)
	return string(text)
}

// Exit waits for the server to end.
func (c *Client) Exit() *os.ProcessState {
	c.t.Helper()
	select {
	case <-c.exited:
	case <-time.After(Patience):
		c.t.Fatal("the server did not exit")
	}
	return c.state
}

// Close ends the server's input, and waits for it to end.
func (c *Client) Close() *os.ProcessState {
	c.t.Helper()
	c.Stdin.Close()
	return c.Exit()
}

// Done is closed when the reply has come.
func (p *Pending) Done() <-chan struct{} { return p.done }

// Answered reports whether the reply has come.
func (p *Pending) Answered() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the reply. If none comes it fails the test, and ends the goroutine.
func (p *Pending) Wait() Frame {
	p.c.t.Helper()
	select {
	case <-p.done:
	case <-p.c.drained:
	case <-time.After(Patience):
	}
	if !p.Answered() {
		p.c.t.Fatalf("request %s got no reply", p.ID)
	}
	return p.reply
}
