package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// entryStyle is how a tool spells the router's entry.
type entryStyle struct {
	kind           string // the value of type, if it wants one
	commandList    bool   // command holds the arguments too, and env is called environment
	firstPlaceOnly bool   // its other places are old ones, which are read and not written
	timeout        string // the key that limits a call, if it has one: in seconds if it ends in _sec, else in milliseconds

	// A tool with one of these withholds variables from a server unless its entry names them.
	variableList bool   // in env_vars
	reference    string // in env, each in this format
}

// connectionVariables were the tool's own means of reaching a remote server and the keyring. They are now the router's.
var connectionVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "DBUS_SESSION_BUS_ADDRESS",
}

// needs is what a profile's backends ask of the entry.
type needs struct {
	variables []string
	timeout   time.Duration // outlasts any start followed by any call
}

// needsOf reads the entries as written, since a backend that lacks a variable here may have it under the AI tool.
func needsOf(cfg *config.Config, entries map[string]config.Entry, backends []string) needs {
	or := func(written string, otherwise time.Duration) time.Duration {
		d, _ := time.ParseDuration(written)
		return max(d, otherwise)
	}
	var n needs
	call, start := config.DefaultTimeout, config.DefaultStartTimeout
	for _, b := range cfg.Backends {
		e := entries[b.Name]
		if backends != nil && !slices.Contains(backends, b.Name) || e.Enabled != nil && !*e.Enabled {
			continue
		}
		n.variables = append(n.variables, e.Variables()...)
		call, start = or(e.Timeout, max(call, b.Timeout)), or(e.StartTimeout, max(start, b.StartTimeout))
	}
	for _, route := range cfg.Tools {
		call = max(call, route.Timeout)
	}
	// Every tool passes these two, and Windows has no HOME to pass.
	n.variables = slices.DeleteFunc(distinct(n.variables), func(name string) bool { return name == "HOME" || name == "PATH" })
	n.timeout = (call + start + time.Minute).Round(time.Second)
	return n
}

// newEntry has the keys of an entry in the order that people write them.
type newEntry struct {
	Type    string   `json:"type,omitempty" toml:"type"`
	Command any      `json:"command" toml:"command"`
	Args    []string `json:"args,omitempty" toml:"args"`
}

// writeEntry makes the scope's entry run argv and meet the needs. What else an existing entry says, it keeps.
func (sc *scope) writeEntry(argv []string, n needs) {
	entry, style := sc.entryNode(), sc.entry
	switch {
	case sc.router == nil && style.commandList:
		entry.set(newEntry{Type: style.kind, Command: argv})
	case sc.router == nil:
		entry.set(newEntry{Type: style.kind, Command: argv[0], Args: argv[1:]})
	case slices.Equal(argv, sc.router.argv):
	case style.commandList:
		entry.at("command").set(argv)
	case entry.at("command", "path").exists():
		entry.at("command", "path").set(argv[0])
		entry.at("command", "args").set(argv[1:])
	default:
		entry.at("command").set(argv[0])
		entry.at("args").set(argv[1:])
	}
	if style.timeout != "" && sc.timeout() < n.timeout {
		entry.at(style.timeout).set(int64(n.timeout / style.timeUnit()))
	}
	if style.variableList && sc.router == nil {
		entry.at("env_vars").set(distinct(slices.Concat(n.variables, connectionVariables)))
	}
	for _, name := range sc.withheld(n.variables) {
		if style.variableList {
			entry.at("env_vars").add(name)
		} else {
			sc.env().at(name).set(fmt.Sprintf(style.reference, name))
		}
	}
}

func (e entryStyle) timeUnit() time.Duration {
	if strings.HasSuffix(e.timeout, "_sec") {
		return time.Second
	}
	return time.Millisecond
}

// timeout returns the entry's own limit on a call, or zero.
func (sc *scope) timeout() time.Duration {
	d, _ := time.ParseDuration(duration(read[scalar](sc.entryNode().at(sc.entry.timeout)), sc.entry.timeUnit()))
	return d
}

func (sc *scope) env() node {
	if sc.entry.commandList {
		return sc.entryNode().at("environment")
	}
	return sc.entryNode().at("env")
}

// withheld returns those of the variables that would not reach the router.
func (sc *scope) withheld(variables []string) []string {
	if !sc.entry.variableList && sc.entry.reference == "" {
		return nil
	}
	passed := slices.Concat(sc.env().keys(), read[[]string](sc.entryNode().at("env_vars")))
	return slices.DeleteFunc(slices.Clone(variables), func(name string) bool { return slices.Contains(passed, name) })
}

// command returns what the scope's entry should run, but for its profile.
func (s System) command(sc *scope) []string {
	switch {
	case sc.router == nil && sc.parent != nil:
		return s.command(sc.parent)
	case sc.router == nil:
		return append([]string{s.Program, "serve"}, s.configArgs()...)
	case isMissing(sc.router.argv[0]) && sc.router.argv[1] == "serve":
		return append([]string{s.Program}, sc.router.argv[1:]...)
	}
	return sc.router.argv
}

func (s System) configArgs() []string {
	if s.Source.Path == "" {
		return nil
	}
	file, _ := s.Source.File()
	return []string{"--config", file}
}

// configOf returns the file that an existing entry serves.
func (s System) configOf(router *server) string {
	source := s.Source
	source.Path = flagValue(router.entry.Args, "--config")
	source.Home = cmp.Or(router.entry.Env[home.Variable], source.Home)
	if strings.Contains(source.Home, "${") {
		source.Home = s.Source.Home
	}
	file, _ := source.File()
	return file
}
