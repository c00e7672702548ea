package clients

import (
	"path/filepath"
	"strings"
)

// decisionOf reads any tool's word for a decision. An unknown one is taken to ask.
func decisionOf(word string) decision {
	switch word {
	case "allow", "approve", "true":
		return allow
	case "deny", "false":
		return deny
	}
	return ask
}

// codexRules reads the approvals in a server's own entry. A tool's own mode comes last, so that its twin replaces the default's.
func codexRules(_ System, _ files, sc *scope, server string) []rule {
	entry := sc.list.at(server)
	var rules []rule
	add := func(tools string, mode node) {
		if value := read[string](mode); value != "" && (value != "auto" || tools != "*") {
			rules = append(rules, rule{tools: tools, decision: decisionOf(value), twin: func(entry, listed string) {
				sc.list.at(entry, "tools", listed, "approval_mode").set(value)
			}})
		}
	}
	add("*", entry.at("default_tools_approval_mode"))
	for _, tool := range entry.at("tools").keys() {
		add(tool, entry.at("tools", tool, "approval_mode"))
	}
	for _, tool := range read[[]string](entry.at("disabled_tools")) {
		rules = append(rules, rule{tools: tool, decision: deny, rank: 1, twin: func(entry, listed string) {
			sc.list.at(entry, "disabled_tools").add(listed)
		}})
	}
	return rules
}

func opencodeRules(_ System, all files, sc *scope, server string) (rules []rule) {
	for _, p := range sc.places {
		rules = append(rules, opencodeFileRules(all.open(p.file), server)...)
	}
	return rules
}

func opencodeProjectPlaces() []place {
	return []place{in("opencode.json", "mcp"), in("opencode.jsonc", "mcp"), in(".opencode/opencode.json", "mcp"), in(".opencode/opencode.jsonc", "mcp")}
}

func opencodeProjectRules(all files, dir, server string) (rules []rule) {
	for _, p := range opencodeProjectPlaces() {
		rules = append(rules, opencodeFileRules(all.peek(filepath.Join(dir, p.file)), server)...)
	}
	return rules
}

// opencodeFileRules reads tables in which the last match counts, so each twin goes right after its original.
func opencodeFileRules(f *file, server string) (rules []rule) {
	tables := []node{f.at("tools"), f.at("permission")}
	for _, kind := range []string{"mode", "agent"} {
		for _, agent := range f.at(kind).keys() {
			tables = append(tables, f.at(kind, agent, "tools"), f.at(kind, agent, "permission"))
		}
	}
	rank := 0
	for _, table := range tables {
		for _, pattern := range table.keys() {
			rank++
			value := table.at(pattern).raw()
			r := rule{decision: decisionOf(string(decode[scalar](value))), rank: rank, partial: len(table.path) > 1, globs: true}
			r.twin = func(entry, listed string) { table.at(wordWithHyphens(entry)+"_"+listed).setAfter(value, pattern) }
			rules = append(rules, r.rulesFor(pattern, "", wordWithHyphens(server)+"_")...)
		}
	}
	return rules
}

func cursorRules(_ System, all files, sc *scope, server string) []rule {
	return cursorFileRules(all.open(filepath.Join(sc.folder, "permissions.json")), all.open(filepath.Join(sc.folder, "cli-config.json")), server)
}

func cursorProjectRules(all files, dir, server string) []rule {
	return cursorFileRules(all.peek(filepath.Join(dir, ".cursor", "permissions.json")), all.peek(filepath.Join(dir, ".cursor", "cli.json")), server)
}

// cursorFileRules reads the editor's server:tool and the command line's Mcp(server:tool).
func cursorFileRules(editor, cli *file, server string) (rules []rule) {
	for _, list := range []struct {
		node
		decision    decision
		open, close string
	}{
		{editor.at("mcpAllowlist"), allow, "", ""},
		{cli.at("permissions", "allow"), allow, "Mcp(", ")"},
		{cli.at("permissions", "deny"), deny, "Mcp(", ")"},
	} {
		r := rule{decision: list.decision, partial: list.open != "", globs: true, twin: func(entry, listed string) {
			list.add(list.open + entry + ":" + listed + list.close)
		}}
		for _, item := range read[[]string](list.node) {
			if pattern, ok := strings.CutPrefix(strings.TrimSuffix(item, list.close), list.open); ok {
				if tool, anyServer := strings.CutPrefix(pattern, "*:"); anyServer && tool != "*" {
					pattern = server + ":" + tool
				}
				rules = append(rules, r.rulesFor(strings.Replace(pattern, "*:*", "*", 1), "", server+":")...)
			}
		}
	}
	return rules
}

// zedRules reads the approvals of single tools, and the switches of each agent profile.
func zedRules(_ System, _ files, sc *scope, server string) (rules []rule) {
	agent := sc.list.file.at("agent")
	approvals := agent.at("tool_permissions", "tools")
	for _, key := range approvals.keys() {
		if tool, ok := strings.CutPrefix(key, "mcp:"+server+":"); ok {
			value := approvals.at(key).raw()
			rules = append(rules, rule{tools: tool, decision: decisionOf(read[string](approvals.at(key, "default"))), rank: 1,
				twin: func(entry, listed string) { approvals.at("mcp:"+entry+":"+listed).setAfter(value, key) }})
		}
	}
	for _, profile := range agent.at("profiles").keys() {
		servers := agent.at("profiles", profile, "context_servers")
		for _, tool := range servers.at(server, "tools").keys() {
			value := servers.at(server, "tools", tool).raw()
			rules = append(rules, rule{tools: tool, decision: decisionOf(string(value)), partial: true,
				twin: func(entry, listed string) { servers.at(entry, "tools", listed).set(value) }})
		}
	}
	return rules
}
