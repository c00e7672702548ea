package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

type work = func() (time.Duration, error)

// route is a way to reach a server.
type route func(*lab) (*client, error)

func (to route) asked(r request) subject {
	return func(l *lab) (work, error) {
		c, err := to(l)
		return func() (time.Duration, error) { return c.do(r) }, err
	}
}

func direct(modern bool, tools int) route {
	return func(l *lab) (*client, error) { return l.dial(modern, l.self, "backend", strconv.Itoa(tools)) }
}

func relayed(modern bool, tools int) route {
	return func(l *lab) (*client, error) {
		return l.dial(modern, l.self, "relay", l.self, "backend", strconv.Itoa(tools))
	}
}

func routed(modern bool, tools int, keys string) route {
	return func(l *lab) (*client, error) {
		if err := l.configure(1, tools, keys); err != nil {
			return nil, err
		}
		return l.dial(modern, l.router, "serve")
	}
}

func overHTTP(url string, err error) (*client, error) {
	if err != nil {
		return nil, err
	}
	c := webClient(url)
	return c, c.open()
}

var (
	directWeb route = func(l *lab) (*client, error) { return overHTTP(l.listen(l.self, "web")) }
	routedWeb route = func(l *lab) (*client, error) {
		if err := l.configure(1, 1, ""); err != nil {
			return nil, err
		}
		return overHTTP(l.listen(l.router, "serve", "--http"))
	}
	routedToWeb route = func(l *lab) (*client, error) {
		url, err := l.listen(l.self, "web")
		if err == nil {
			err = l.write("socratic.toml", fmt.Sprintf("[backends.b0]\nurl = %q\nprotocol = \"legacy\"\n", url))
		}
		if err != nil {
			return nil, err
		}
		return l.dial(false, l.router, "serve")
	}
)

func callFor(want string) request {
	return request{method: "tools/call", members: `"name":"b0__t0","arguments":{"want":"` + want + `"}`, atLeast: len(payloads[want]())}
}

// overStdio is a request through a pipe, whose floor is the relay.
func overStdio(name string, r request, modern bool, tools int, keys string) measure {
	return measure{name, direct(modern, tools).asked(r), relayed(modern, tools).asked(r), routed(modern, tools, keys).asked(r), "relay"}
}

// startUp is the time from spawning a server to having its whole list. The floor is one server that has all the tools ready.
func startUp(backends, tools int) measure {
	list := request{method: "tools/list", atLeast: 400 * backends * tools}
	spawned := func(l *lab, program string, args ...string) work {
		return func() (time.Duration, error) {
			defer l.stopAll()
			began := time.Now()
			c, err := l.dial(false, program, args...)
			if err == nil {
				_, err = c.do(list)
			}
			return time.Since(began), err
		}
	}
	return measure{
		name: fmt.Sprintf("spawn to full list, %d backends, %d tools", backends, backends*tools), floorName: "one server",
		floor: func(l *lab) (work, error) { return spawned(l, l.self, "backend", strconv.Itoa(backends*tools)), nil },
		router: func(l *lab) (work, error) {
			if err := l.configure(backends, tools, ""); err != nil {
				return nil, err
			}
			return spawned(l, l.router, "serve"), l.fill()
		},
	}
}

// command is a whole process, with 20 backends and 500 tools configured. The floor is a Go program that does nothing.
func command(args ...string) measure {
	timed := func(l *lab, program string, args ...string) work {
		return func() (time.Duration, error) {
			cmd := l.command(program, args...)
			cmd.Stderr, cmd.Stdin = nil, strings.NewReader(`{"prompt":"How do I build the report?"}`)
			began := time.Now()
			err := cmd.Run()
			return time.Since(began), err
		}
	}
	return measure{
		name: "command: " + strings.Join(args[:min(len(args), 2)], " "), floorName: "empty process",
		floor: func(l *lab) (work, error) { return timed(l, l.self, "exit"), nil },
		router: func(l *lab) (work, error) {
			if err := l.configure(20, 25, ""); err != nil {
				return nil, err
			}
			servers := `{"mcpServers": {"other": {"command": ` + quote(l.self) + `, "args": ["backend", "1"]}}}`
			return timed(l, l.router, args...), errors.Join(l.write("mcp.json", servers), l.write(".cursor/mcp.json", servers), l.fill())
		},
	}
}

// page is a request of the page of ui, with 20 backends and 500 tools configured.
func page(name, path string) measure {
	return measure{
		name: "page: " + name, floorName: "bare HTTP server", floor: directWeb.asked(callFor("small")),
		router: func(l *lab) (work, error) {
			if err := errors.Join(l.configure(20, 25, ""), l.fill()); err != nil {
				return nil, err
			}
			address, err := l.firstLine(l.router, "ui", "--no-open")
			site, key, _ := strings.Cut(address, "?token=")
			return func() (time.Duration, error) { return get(site+path, key) }, err
		},
	}
}

func measures() []measure {
	small, megabyte := callFor("small"), callFor("1mb")
	burst, upload := small, small
	burst.times = 64
	upload.members = `"name":"b0__t0","arguments":{"want":"small","text":` + quote(prose(1_000_000)) + `}`
	search := request{method: "tools/call", atLeast: 2000, members: `"name":"socratic_shell_search_tools","arguments":{"query":"create an invoice for the user"}`}
	const legacy, modern, shared = `protocol = "legacy"`, `protocol = "modern"`, `share = "user"`

	return []measure{
		overStdio("small call", small, false, 1, ""),
		overStdio("small call, 64 at once", burst, false, 1, ""),
		overStdio("100 KB result", callFor("100kb"), false, 1, ""),
		overStdio("1 MB result", megabyte, false, 1, ""),
		overStdio("10 MB result", callFor("10mb"), false, 1, ""),
		overStdio("1 MB of arguments", upload, false, 1, ""),
		overStdio("1 MB image", callFor("image"), false, 1, ""),
		overStdio("1 MB of deep JSON", callFor("deep"), false, 1, ""),
		overStdio("1 MB of escapes", callFor("escapes"), false, 1, ""),
		overStdio("resource read", request{method: "resources/read", members: `"uri":"bench://r"`}, false, 1, ""),
		overStdio("prompt", request{method: "prompts/get", members: `"name":"b0__p"`}, false, 1, ""),
		overStdio("list of 500 tools", request{method: "tools/list", atLeast: 200_000}, false, 500, ""),
		overStdio("list of 5,000 tools", request{method: "tools/list", atLeast: 2_000_000}, false, 5000, ""),
		overStdio("small call, both modern", small, true, 1, modern),
		{"modern client, legacy backend", nil, routed(true, 1, modern).asked(small), routed(true, 1, legacy).asked(small), "same era"},
		{"legacy client, modern backend", nil, routed(false, 1, legacy).asked(small), routed(false, 1, modern).asked(small), "same era"},
		{"shared: small call", nil, routed(false, 1, "").asked(small), routed(false, 1, shared).asked(small), "not shared"},
		{"shared: 1 MB result", nil, routed(false, 1, "").asked(megabyte), routed(false, 1, shared).asked(megabyte), "not shared"},
		{"search of 3,000 tools", nil, routed(false, 1, "").asked(small), routed(false, 3000, "[router]\ntool_mode = \"search\"").asked(search), "small call"},
		{"HTTP front: small call", nil, directWeb.asked(small), routedWeb.asked(small), "bare HTTP server"},
		{"HTTP front: 1 MB result", nil, directWeb.asked(megabyte), routedWeb.asked(megabyte), "bare HTTP server"},
		{"remote backend: small call", nil, directWeb.asked(small), routedToWeb.asked(small), "bare HTTP server"},
		{"remote backend: 1 MB result", nil, directWeb.asked(megabyte), routedToWeb.asked(megabyte), "bare HTTP server"},
		startUp(20, 25), startUp(20, 250), startUp(500, 10),
		page("state", "api/state"), page("tools", "api/tools"),
		command("version"), command("doctor"), command("import", "mcp.json"), command("setup", "--dry-run"),
		command("tools"), command("tools", "--search", "create an invoice"),
		command("call", "b0__t0", `{"want":"small"}`), command("status"),
		command("hook", "conversation-start"), command("hook", "prompt-submit"),
	}
}
