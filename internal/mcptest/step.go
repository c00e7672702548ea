package mcptest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// call is what a run of steps answers. Outside a tool call it is the zero value.
type call struct {
	Frame
	echo     Echo
	token    JSON // for progress
	progress int
	replied  bool
	over     bool // it was answered with input_required, and goes on in the client's next request
}

func (p *player) callTool(f Frame) {
	c := &call{Frame: f, echo: Echo{Pid: os.Getpid(), Tool: f.Params.Get("name").Text(), Arguments: f.Params.Get("arguments")}}
	p.mu.Lock()
	tools := p.tools
	p.mu.Unlock()
	i := slices.IndexFunc(tools, func(t Tool) bool { return cmp.Or(t.Name, t.Definition.Get("name").Text()) == c.echo.Tool })
	if i < 0 {
		p.send(response(f.ID, "error", `{"code":-32602,"message":"no such tool"}`))
		return
	}
	var arguments callArguments
	_ = json.Unmarshal([]byte(c.echo.Arguments), &arguments) // any other arguments are only echoed
	p.run(c, slices.Concat(tools[i].Steps, arguments.Do))
	if !c.replied {
		p.reply(f, textResult(string(encode(c.echo))))
	}
}

func textResult(text string) JSON { return `{"content":[{"type":"text","text":` + Quote(text) + `}]}` }

func (p *player) run(c *call, steps []Step) {
	for _, s := range steps {
		if s.Once && os.Mkdir(filepath.Join(p.dir, "once"), 0o700) != nil {
			continue
		}
		for range max(s.Times, 1) {
			if c.over {
				return
			}
			p.wait(s)
			p.speak(c, s)
			p.change(s)
			p.answer(c, s)
			if s.Exit != 0 {
				os.Exit(s.Exit)
			}
		}
	}
}

func (p *player) wait(s Step) {
	for pause := time.Millisecond; s.Await != ""; pause = min(2*pause, 50*time.Millisecond) {
		if _, err := os.Stat(filepath.Join(p.dir, gatePrefix+s.Await)); err == nil {
			break
		}
		time.Sleep(pause)
	}
	time.Sleep(s.Sleep)
}

func (p *player) speak(c *call, s Step) {
	if s.Stdout != "" {
		p.write(s.Stdout)
	}
	if s.Stderr != "" {
		_, _ = os.Stderr.WriteString(os.Expand(s.Stderr, func(name string) string {
			if name == "*" {
				return strings.Join(p.args, " ")
			}
			return os.Getenv(name)
		}))
	}
	if s.Progress != "" {
		p.sendProgress(c, s.Progress)
	}
	if s.Notify != "" {
		p.notify(s.Notify, s.Params)
	}
	if s.Ask != "" {
		p.ask(c, s.Ask, s.Params)
	}
}

func (p *player) sendProgress(c *call, message string) {
	if c.progress++; c.progress == 1 {
		c.token = c.Params.Get("_meta", "progressToken")
	}
	if c.token != "" {
		params := object(member("progressToken", c.token), member("progress", encode(c.progress)), member("message", Quote(message)))
		p.send(request("", "notifications/progress", params))
	}
}

func (p *player) ask(c *call, method string, params JSON) {
	if !p.modern.Load() {
		id, answer := encode(p.asked.Add(1)), make(chan Frame, 1)
		p.answers.Store(id, answer)
		p.send(request(id, method, params))
		f := <-answer
		c.echo.Answers = append(c.echo.Answers, f.Result+f.Error)
		return
	}
	// Each round takes the steps from the start, with the answers of earlier rounds in the request's state.
	var known []JSON
	_ = json.Unmarshal([]byte(c.Params.Get("requestState").Text()), &known)
	if answer := c.Params.Get("inputResponses", "question"); answer != "" {
		known = append(known, answer)
	}
	if n := len(c.echo.Answers); n < len(known) {
		c.echo.Answers = append(c.echo.Answers, known[n])
		return
	}
	question := object(member("method", Quote(method)), member("params", params))
	p.reply(c.Frame, object(`"resultType":"input_required"`, member("inputRequests", object(member("question", question))),
		member("requestState", Quote(string(encode(known))))))
	c.replied, c.over = true, true
}

func (p *player) change(s Step) {
	if s.Spawn != 0 {
		p.spawn(s.Spawn)
	}
	if s.Hold != 0 {
		p.mu.Lock()
		p.held = append(p.held, bytes.Repeat([]byte{1}, s.Hold))
		p.mu.Unlock()
	}
	if s.Deaf {
		p.deaf.Store(true)
	}
	if s.Note != "" {
		p.record(event{Note: s.Note})
	}
}

func (p *player) answer(c *call, s Step) {
	switch {
	case s.Text != "" || s.Size != 0:
		p.reply(c.Frame, textResult(s.Text+strings.Repeat("x", s.Size)))
	case s.Result != "":
		p.reply(c.Frame, s.Result)
	case s.Error != "":
		p.send(response(c.ID, "error", s.Error))
	default:
		return
	}
	c.replied = true
}

func (p *player) spawn(kind Child) {
	self, err := os.Executable()
	check(err)
	cmd := exec.Command(self, childFlag, p.dir)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if kind == OwnSession {
		cmd.SysProcAttr = ownSession()
	}
	ready, childEnd, err := os.Pipe()
	check(err)
	defer ready.Close()
	cmd.Stdin = childEnd
	check(cmd.Start())
	childEnd.Close()
	_, _ = ready.Read(make([]byte, 1)) // until the child closes it, when SIGTERM can no longer end it
	p.record(event{Child: cmd.Process.Pid})
}

// playChild is the life of a [Child].
func playChild(dir string) {
	signal.Ignore(syscall.SIGTERM)
	os.Stdin.Close()
	stayWhileExists(dir)
}
