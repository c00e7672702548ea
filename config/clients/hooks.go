package clients

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// hookStyle is where a tool keeps its hooks. One without command hooks has the zero value.
type hookStyle struct {
	file, projectFile string
	events            [2]string // its names for hookNames
	flat              bool      // an event lists commands, not groups of them
}

var hookNames = [2]string{"conversation-start", "prompt-submit"}

type hookCommand struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
}

type hookGroup struct {
	Hooks []hookCommand `json:"hooks"`
}

// writeHooks adds the hooks that a file lacks, and mends those whose program has gone.
func (s System) writeHooks(f *file, c *client, program string) {
	if c.hooks.flat && !f.at("version").exists() {
		f.at("version").set(1)
	}
	for i, name := range hookNames {
		event := f.at("hooks", c.hooks.events[i])
		old, rest, found := s.findHook(event, name)
		command := hookCommand{Command: s.shellLine(slices.Concat([]string{program, "hook", name, "--client", c.id}, s.configArgs()))}
		switch {
		case found && isMissing(unquote(old)):
			from, _ := json.Marshal(old + rest)
			to, _ := json.Marshal(s.shellLine([]string{program}) + rest)
			list, _ := json.Marshal(read[any](event))
			event.set(json.RawMessage(strings.ReplaceAll(string(list), string(from), string(to))))
		case found:
		case c.hooks.flat:
			event.add(command)
		default:
			command.Type = "command"
			event.add(hookGroup{[]hookCommand{command}})
		}
	}
}

// findHook returns the command that runs our hook of that name at an event, cut after its program.
func (s System) findHook(event node, name string) (program, rest string, found bool) {
	for _, command := range hookCommands(read[[]json.RawMessage](event)) {
		at := strings.Index(command, " hook "+name)
		if at > 0 && (strings.Contains(command[:at], buildinfo.Name) || command[:at] == s.shellLine([]string{s.Program})) {
			return command[:at], command[at:], true
		}
	}
	return "", "", false
}

// An anyHook is an item of an event's list: a command, or a group of them.
type anyHook struct {
	Command string
	Hooks   []json.RawMessage
}

func hookCommands(items []json.RawMessage) (commands []string) {
	for _, item := range items {
		hook := decode[anyHook](item)
		if commands = append(commands, hookCommands(hook.Hooks)...); hook.Command != "" {
			commands = append(commands, hook.Command)
		}
	}
	return commands
}

// withoutHooks takes commands out of an event's list, even where they have been given a timeout, or company in their group.
func withoutHooks(items []json.RawMessage, commands []string) []json.RawMessage {
	kept := []json.RawMessage{}
	for _, item := range items {
		hook := decode[anyHook](item)
		switch rest := withoutHooks(hook.Hooks, commands); {
		case slices.Contains(commands, hook.Command):
		case len(rest) == len(hook.Hooks):
			kept = append(kept, item)
		case len(rest) > 0:
			group := parseFile("", item, false)
			group.at("hooks").set(rest)
			kept = append(kept, group.bytes())
		}
	}
	return kept
}
