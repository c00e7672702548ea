package mcptest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	backendFlag = "--mcptest-backend"
	childFlag   = "--mcptest-child"

	legacyRevision = "2025-11-25"
	modernRevision = "2026-07-28"
	metaPrefix     = "io.modelcontextprotocol/"

	serverInfo     JSON = `{"name":"mcptest","version":"1"}`
	methodNotFound JSON = `{"code":-32601,"message":"method not found"}`
)

// player is one process of a scripted backend.
type player struct {
	dir     string
	args    []string
	script  Script
	journal *os.File

	opened  bool // only the reading goroutine has this
	modern  atomic.Bool
	deaf    atomic.Bool
	asked   atomic.Int64
	answers sync.Map // of a question's id to a chan Frame

	mu       sync.Mutex // guards stdout and what follows
	tools    []Tool
	listener JSON // the id of a modern client's subscriptions/listen
	held     [][]byte
}

// play runs the backend in dir, and does not return.
func play(dir string, args []string) {
	p := &player{dir: dir, args: args, script: readScript(dir)}
	p.tools = p.script.Tools
	var err error
	p.journal, err = os.OpenFile(filepath.Join(dir, journalFile), os.O_WRONLY|os.O_APPEND, 0)
	check(err)
	if p.script.Stubborn {
		signal.Ignore(syscall.SIGTERM)
	}
	cwd, _ := os.Getwd()
	p.record(event{Start: &Start{Pid: os.Getpid(), Args: args, Env: os.Environ(), Dir: cwd}})
	go stayWhileExists(dir)

	p.run(&call{}, p.script.OnStart)
	for input := bufio.NewReader(p); ; {
		line, err := input.ReadBytes('\n')
		if err != nil {
			break
		}
		p.record(event{Frame: string(line)})
		if f, ok := parseFrame(line); ok {
			p.handle(f)
		}
	}
	p.run(&call{}, p.script.OnEOF)
	if p.script.Stubborn {
		select {}
	}
	syscall.Exit(0) // under the race detector, os.Exit would linger for a second
}

func readScript(dir string) Script {
	text, err := os.ReadFile(filepath.Join(dir, scriptFile))
	check(err)
	var script Script
	check(json.Unmarshal(text, &script))
	if script.Tools == nil {
		script.Tools = []Tool{{Name: "work"}, {Name: "look", ReadOnly: true}}
	}
	return script
}

// stayWhileExists exits once the test has removed dir.
func stayWhileExists(dir string) {
	for {
		time.Sleep(time.Second)
		_, err := os.Stat(dir)
		check(err)
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "mcptest:", err)
		os.Exit(70)
	}
}

// Read reads stdin until the backend goes deaf.
func (p *player) Read(b []byte) (int, error) {
	n, err := os.Stdin.Read(b)
	if p.deaf.Load() {
		select {}
	}
	return n, err
}

func (p *player) record(e event) {
	_, err := p.journal.WriteString(string(encode(e)) + "\n")
	check(err)
}

func (p *player) handle(f Frame) {
	switch {
	case f.Method == "":
		if asker, ok := p.answers.LoadAndDelete(f.ID); ok {
			asker.(chan Frame) <- f
		}
	case f.ID == "":
	case !p.admit(f):
	case f.Method == "initialize":
		revision := cmp.Or(p.script.Revision, f.Params.Get("protocolVersion").Text())
		p.reply(f, object(member("protocolVersion", Quote(revision)), member("serverInfo", serverInfo), p.introduction()))
	case f.Method == "server/discover":
		p.reply(f, object(`"supportedVersions":["`+modernRevision+`"]`, member("_meta", object(member(metaPrefix+"serverInfo", serverInfo))), p.introduction()))
	case f.Method == "subscriptions/listen":
		p.mu.Lock()
		p.listener = f.ID
		p.mu.Unlock()
		p.notify("notifications/subscriptions/acknowledged", object(member("notifications", f.Params.Get("notifications"))))
	case f.Method == "ping" && p.script.Ping != 0:
		p.react(f, p.script.Ping)
	case f.Method == "ping":
		p.reply(f, "{}")
	case f.Method == "tools/list":
		p.reply(f, p.page(f.Params.Get("cursor").Text()))
		p.run(&call{}, p.script.AfterList)
	case f.Method == "tools/call" && p.script.Serial:
		p.callTool(f)
	case f.Method == "tools/call":
		go p.callTool(f)
	case p.script.Results[f.Method] != "":
		p.reply(f, p.script.Results[f.Method])
	default:
		p.react(f, Refuse)
	}
}

// admit holds a request to the backend's era, which the first one admitted settles. It deals with those it turns away.
func (p *player) admit(f Frame) bool {
	modern := f.Params.Get("_meta", metaPrefix+"protocolVersion") != ""
	switch {
	case !p.opened && p.script.Era == Legacy && f.Method != "initialize":
		p.react(f, p.script.Early)
	case p.opened && modern != p.modern.Load(),
		p.script.Era == Modern && !modern,
		modern && (f.Method == "initialize" || f.Method == "ping"),
		!modern && (f.Method == "server/discover" || f.Method == "subscriptions/listen" || p.opened == (f.Method == "initialize")):
		p.react(f, Refuse)
	default:
		p.opened = true
		p.modern.Store(modern)
		return true
	}
	return false
}

func (p *player) react(f Frame, how Reaction) {
	switch how {
	case Ignore:
	case Quit:
		os.Exit(1)
	default:
		p.send(response(f.ID, "error", methodNotFound))
	}
}

// introduction returns the members that the answers to initialize and server/discover share.
func (p *player) introduction() JSON {
	capabilities := []JSON{`"tools":{"listChanged":true}`}
	for method, capability := range map[string]JSON{
		"prompts/list":        `"prompts":{"listChanged":true}`,
		"resources/list":      `"resources":{"listChanged":true,"subscribe":true}`,
		"completion/complete": `"completions":{}`,
		"logging/setLevel":    `"logging":{}`,
	} {
		if p.script.Results[method] != "" {
			capabilities = append(capabilities, capability)
		}
	}
	slices.Sort(capabilities)
	members := member("capabilities", object(capabilities...))
	if p.script.Instructions != "" {
		members += "," + member("instructions", Quote(p.script.Instructions))
	}
	return members
}

func (p *player) page(cursor string) JSON {
	tools := readScript(p.dir).Tools
	p.mu.Lock()
	p.tools = tools
	p.mu.Unlock()

	n, _ := strconv.Atoi(cursor)
	size := cmp.Or(p.script.PageSize, len(tools))
	from, to := min(n*size, len(tools)), min((n+1)*size, len(tools))
	next := p.script.LastCursor
	if to < len(tools) {
		next = Quote(strconv.Itoa(n + 1))
	}
	var listed []string
	for _, tool := range tools[from:to] {
		listed = append(listed, string(cmp.Or(tool.Definition, tool.plainDefinition())))
	}
	return object(member("tools", JSON("["+strings.Join(listed, ",")+"]")), member("nextCursor", next))
}

func (t Tool) plainDefinition() JSON {
	var annotations JSON
	if t.ReadOnly || t.Idempotent {
		annotations = object(member("readOnlyHint", encode(t.ReadOnly)), member("idempotentHint", encode(t.Idempotent)))
	}
	return object(member("name", Quote(t.Name)), `"inputSchema":{"type":"object"}`, member("annotations", annotations))
}

// reply sends a result, with the members that the modern era asks for.
func (p *player) reply(to Frame, result JSON) {
	if p.modern.Load() && result.Get("resultType") == "" {
		var hints JSON
		if strings.HasSuffix(to.Method, "/list") || to.Method == "server/discover" || to.Method == "resources/read" {
			hints = `"ttlMs":0,"cacheScope":"private"`
		}
		result = object(`"resultType":"complete"`, hints, result.members())
	}
	p.send(response(to.ID, "result", result))
}

// notify sends a notification. In the modern era, one that belongs to no call goes to a listener only.
func (p *player) notify(method string, params JSON) {
	if p.modern.Load() && method != "notifications/message" {
		p.mu.Lock()
		listener := p.listener
		p.mu.Unlock()
		if listener == "" {
			return
		}
		params = object(member("_meta", object(member(metaPrefix+"subscriptionId", listener))), params.members())
	}
	p.send(request("", method, params))
}

func (p *player) send(frame JSON) {
	if p.script.CRLF {
		frame += "\r"
	}
	p.write(string(frame) + "\n")
}

func (p *player) write(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.script.Trickle && len(text) > 3 {
		_, _ = os.Stdout.WriteString(text[:3])
		text = text[3:]
		time.Sleep(100 * time.Microsecond)
	}
	_, _ = os.Stdout.WriteString(text)
}
