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
	directWeb   route = func(l *lab) (*client, error) { return overHTTP(l.listen(l.self, "web")) }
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

func routedWeb(tools int, keys string) route {
	return func(l *lab) (*client, error) {
		if err := l.configure(1, tools, keys); err != nil {
			return nil, err
		}
		return overHTTP(l.listen(l.router, "serve", "--http"))
	}
}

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
func command(args ...string) measure { return commandAfter(nil, args...) }

// commandAfter is command, with another that is run before it each time, untimed, and may fail.
func commandAfter(before []string, args ...string) measure {
	timed := func(l *lab, program string, args ...string) work {
		return func() (time.Duration, error) {
			if before != nil && program == l.router {
				cmd := l.command(program, before...)
				cmd.Stderr = nil
				_ = cmd.Run()
			}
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
			return timed(l, l.router, args...), errors.Join(l.write("mcp.json", servers), l.write(".cursor/mcp.json", servers),
				l.write("notes.jsonl", `{"content":"The report is built by make report."}`), l.fill())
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
	read, prompt := request{method: "resources/read", members: `"uri":"bench://r"`}, request{method: "prompts/get", members: `"name":"b0__p"`}
	const legacy, modern, shared = `protocol = "legacy"`, `protocol = "modern"`, `share = "user"`
	const searchMode = "[router]\ntool_mode = \"search\""
	add, remove, notes := []string{"add", "extra", "--no-try", "--", "sh"}, []string{"remove", "extra"}, []string{"memory", "import", "notes.jsonl"}

	all := []measure{
		overStdio("small call", small, false, 1, ""),
		overStdio("small call, both modern", small, true, 1, modern),
		overStdio("small call, 64 at once", burst, false, 1, ""),
		overStdio("100 KB result", callFor("100kb"), false, 1, ""),
		overStdio("1 MB result", megabyte, false, 1, ""),
		overStdio("10 MB result", callFor("10mb"), false, 1, ""),
		overStdio("1 MB of arguments", upload, false, 1, ""),
		overStdio("1 MB image", callFor("image"), false, 1, ""),
		overStdio("1 MB of Japanese", callFor("japanese"), false, 1, ""),
		overStdio("1 MB of deep JSON", callFor("deep"), false, 1, ""),
		overStdio("1 MB of escapes", callFor("escapes"), false, 1, ""),
		overStdio("resource read", read, false, 1, ""),
		overStdio("prompt", prompt, false, 1, ""),
		overStdio("list of 500 tools", request{method: "tools/list", atLeast: 200_000}, false, 500, ""),
		overStdio("list of 5,000 tools", request{method: "tools/list", atLeast: 2_000_000}, false, 5000, ""),
		{"search of 3,000 tools", nil, routed(false, 1, "").asked(small), routed(false, 3000, searchMode).asked(search), "small call"},
		{"search of 30,000 tools", nil, routed(false, 1, "").asked(small), routed(false, 30_000, searchMode).asked(search), "small call"},
		{"HTTP front: search", nil, directWeb.asked(small), routedWeb(3000, searchMode).asked(search), "bare HTTP server"},
	}
	for _, way := range []struct {
		name, floorName string
		floor, router   route
	}{
		{"HTTP front", "bare HTTP server", directWeb, routedWeb(1, "")},
		{"remote backend", "bare HTTP server", directWeb, routedToWeb},
		{"shared", "not shared", routed(false, 1, ""), routed(false, 1, shared)},
		{"modern to legacy", "same era", routed(true, 1, modern), routed(true, 1, legacy)},
		{"legacy to modern", "same era", routed(false, 1, legacy), routed(false, 1, modern)},
	} {
		for i, r := range []request{small, megabyte, read, prompt} {
			name := way.name + ": " + []string{"small call", "1 MB result", "resource read", "prompt"}[i]
			all = append(all, measure{name, nil, way.floor.asked(r), way.router.asked(r), way.floorName})
		}
	}
	return append(all,
		startUp(20, 25), startUp(20, 250), startUp(500, 10),
		page("state", "api/state"), page("tools", "api/tools"),
		command("version"), command("completion", "bash"), command("doctor"), command("import", "mcp.json"), command("setup", "--dry-run"),
		commandAfter(remove, add...), commandAfter(add, remove...),
		command("tools"), command("tools", "--search", "create an invoice"), command("call", "b0__t0", `{"want":"small"}`),
		command("status"), command("logs", "b0"), command("restart", "b0"), command("approve", "b0"),
		command(notes...), commandAfter(notes, "memory", "export"),
		commandAfter(notes, "hook", "conversation-start"), commandAfter(notes, "hook", "prompt-submit"),
	)
}
