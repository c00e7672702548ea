package clients

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/tomledit"
)

// applyGeminiSwitches disables the servers that Gemini CLI's lists, or the file beside its settings, switch off.
func applyGeminiSwitches(all files, settings *file, servers []*server) {
	switches := all.peek(filepath.Join(filepath.Dir(settings.path), "mcp-server-enablement.json"))
	for _, s := range servers {
		names := func(list string) bool {
			return slices.ContainsFunc(read[[]string](settings.at("mcp", list)), func(name string) bool { return strings.EqualFold(name, s.name) })
		}
		off := string(switches.at(strings.ToLower(s.name), "enabled").raw()) == "false"
		if off || names("excluded") || settings.at("mcp", "allowed").exists() && !names("allowed") {
			s.disable()
		}
	}
}

// The priorities that Gemini CLI gives its settings, on the scale of a user's policy files.
const (
	geminiListed  = 100
	geminiTrusted = 200
	geminiAdmin   = 1000
)

func geminiRules(s System, all files, sc *scope, server string) []rule {
	settings := sc.list.file
	rules := geminiListRules(settings, server)
	if slices.Contains(read[[]string](settings.at("mcp", "allowed")), server) {
		rules = append(rules, rule{tools: "*", decision: allow, rank: geminiListed, general: true})
	}
	policies := filepath.Join(sc.folder, "policies")
	ours := filepath.Join(policies, buildinfo.Name+".toml")
	twinOf := func(policy map[string]any) func(entry, listed string) {
		return func(entry, listed string) {
			twin := maps.Clone(policy)
			twin["mcpName"], twin["toolName"] = entry, listed
			addPolicy(all.open(ours), twin)
		}
	}
	if read[bool](sc.list.at(server, "trust")) {
		trust := map[string]any{"decision": "allow", "priority": geminiTrusted, "modes": []string{"default", "autoEdit", "yolo"}}
		rules = append(rules, rule{tools: "*", decision: allow, rank: geminiTrusted, twin: twinOf(trust)})
	}

	admin := filepath.Join(s.Admin, map[bool]string{true: "GeminiCli", false: "gemini-cli"}[s.OS == "darwin"], "policies")
	for _, path := range slices.Concat(filesIn(policies, "*.toml"), filesIn(admin, "*.toml")) {
		for _, policy := range read[[]map[string]any](all.open(path).at("rule")) {
			r := rule{decision: decisionOf(fmt.Sprint(policy["decision"])), twin: twinOf(policy)}
			_, _ = fmt.Sscan(fmt.Sprint(policy["priority"]), &r.rank) // none is zero
			for key := range policy {
				r.partial = r.partial || !slices.Contains([]string{"mcpName", "toolName", "decision", "priority", "denyMessage"}, key)
			}
			if filepath.Dir(path) == admin {
				r.rank, r.twin = r.rank+geminiAdmin, nil
			}
			for _, pattern := range geminiPatterns(policy, server) {
				rules = append(rules, r.forGemini(pattern, server)...)
			}
		}
	}
	return rules
}

func geminiPrefix(server string) string { return "mcp_" + strings.ReplaceAll(server, " ", "_") + "_" }

// forGemini is rulesFor for a tool name of Gemini CLI, where * stands only for a whole server or a whole tool.
func (r rule) forGemini(pattern, server string) []rule {
	prefix := geminiPrefix(server)
	if tool, anyServer := strings.CutPrefix(pattern, "mcp_*_"); anyServer {
		pattern = prefix + tool
	}
	if isGlob(pattern) && !slices.Contains([]string{"*", "mcp_*", prefix + "*"}, pattern) {
		return nil
	}
	return r.rulesFor(pattern, "mcp_", prefix)
}

// geminiPatterns returns the full tool names that a policy is about, unless it is about another server.
func geminiPatterns(policy map[string]any, server string) (patterns []string) {
	tools, ok := policy["toolName"].([]any)
	if !ok {
		tools = []any{policy["toolName"]}
	}
	for _, tool := range tools {
		name, _ := tool.(string)
		switch about := policy["mcpName"]; {
		case about == nil:
			patterns = append(patterns, name)
		case about == "*" && cmp.Or(name, "*") == "*":
			patterns = append(patterns, "mcp_*")
		case about == "*" || about == server:
			patterns = append(patterns, geminiPrefix(server)+cmp.Or(name, "*"))
		}
	}
	return patterns
}

// geminiListRules reads the lists of tool names in a settings file.
func geminiListRules(settings *file, server string) (rules []rule) {
	ranks := []int{allow: 300, ask: 350, deny: 400}
	for d, key := range []string{allow: "allowed", ask: "confirmationRequired", deny: "exclude"} {
		list := settings.at("tools", key)
		r := rule{decision: decision(d), rank: ranks[d], twin: func(entry, listed string) { list.add(geminiPrefix(entry) + listed) }}
		for _, pattern := range read[[]string](list) {
			if tool, ok := strings.CutPrefix(pattern, server+"__"); ok && r.decision == deny { // as older releases spell it
				pattern = geminiPrefix(server) + tool
			}
			rules = append(rules, r.forGemini(pattern, server)...)
		}
	}
	return rules
}

func geminiProjectRules(all files, dir, server string) []rule {
	settings := all.peek(filepath.Join(dir, ".gemini", "settings.json"))
	if settings.at("mcp", "allowed").exists() || slices.Contains(read[[]string](settings.at("mcp", "excluded")), server) {
		return []rule{{tools: "*", decision: deny}}
	}
	return geminiListRules(settings, server)
}

// addPolicy appends a [[rule]] to a policy file that lacks it.
func addPolicy(f *file, policy map[string]any) {
	if slices.ContainsFunc(read[[]any](f.at("rule")), func(old any) bool { return same(old, policy) }) {
		return
	}
	text := string(f.toml)
	if text == "" {
		text = "# The rules of servers that are now behind " + buildinfo.Name + ", under their tools' new names.\n"
	}
	f.edited = true
	f.update([]byte(text+"\n"+strings.Replace(tomledit.Format([]string{"rule"}, policy), "[rule]", "[[rule]]", 1)), nil)
}
