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
		excluded := slices.ContainsFunc(read[[]string](settings.at("mcp", "excluded")), func(name string) bool { return strings.EqualFold(name, s.name) })
		off := string(switches.at(strings.ToLower(s.name), "enabled").raw()) == "false"
		if off || excluded || settings.at("mcp", "allowed").exists() && !isListed(settings, s.name) {
			s.disable()
		}
	}
}

// isListed reports whether mcp.allowed has a server. Gemini CLI then both loads it and runs its tools unasked.
func isListed(settings *file, server string) bool {
	return slices.Contains(read[[]string](settings.at("mcp", "allowed")), server)
}

// The priorities that Gemini CLI gives its settings, on the scale of a user's policy files, and those of our own policies.
const (
	geminiListed   = 100
	geminiGuard    = geminiListed + 1
	geminiRelisted = geminiListed + 2
	geminiTrusted  = 200
	geminiAdmin    = 1000
)

// guardPolicy takes back the approval that the router's entry gets by joining mcp.allowed.
func guardPolicy(entry string) map[string]any {
	return map[string]any{"mcpName": entry, "toolName": "*", "decision": "ask_user", "priority": geminiGuard, "modes": []string{"default", "autoEdit"}}
}

// admit adds the router's entry to mcp.allowed, if there is such a list.
func (sc *scope) admit(all files) {
	if allowed := sc.list.file.at("mcp", "allowed"); sc.id == gemini && allowed.exists() && !isListed(sc.list.file, sc.entryName()) {
		allowed.add(sc.entryName())
		sc.addPolicy(all, guardPolicy(sc.entryName()))
	}
}

func (sc *scope) ownPolicies() string {
	return filepath.Join(sc.folder, "policies", buildinfo.Name+".toml")
}

// policyFiles returns the policy files at paths, each a file or a folder.
func (s System) policyFiles(paths ...string) (found []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, "~"); ok {
			path = filepath.Join(s.User, rest)
		}
		if filepath.Ext(path) == ".toml" {
			found = append(found, path)
		}
		found = append(found, filesIn(path, "*.toml")...)
	}
	return found
}

func geminiRules(s System, all files, sc *scope, server string) []rule {
	settings := sc.list.file
	rules := geminiListRules(settings, server)
	twinOf := func(policy map[string]any) func(entry, listed string) {
		return func(entry, listed string) {
			twin := maps.Clone(policy)
			twin["mcpName"], twin["toolName"] = entry, listed
			sc.addPolicy(all, twin)
		}
	}
	approval := func(rank, priority int) rule {
		policy := map[string]any{"decision": "allow", "priority": priority, "modes": []string{"default", "autoEdit", "yolo"}}
		return rule{tools: "*", decision: allow, rank: rank, twin: twinOf(policy)}
	}
	listed := isListed(settings, server) && !hasPolicy(all.peek(sc.ownPolicies()), guardPolicy(server))
	if listed {
		rules = append(rules, approval(geminiListed, geminiRelisted))
	}
	if read[bool](sc.list.at(server, "trust")) {
		rules = append(rules, approval(geminiTrusted, geminiTrusted))
	}

	own := read[[]string](settings.at("policyPaths"))
	if len(own) == 0 {
		own = []string{filepath.Dir(sc.ownPolicies())}
	}
	system := filepath.Join(s.Admin, "gemini-cli", "policies")
	if s.OS == "darwin" {
		system = filepath.Join(s.Admin, "GeminiCli", "policies")
	}
	admin := s.policyFiles(append(read[[]string](settings.at("adminPolicyPaths")), system)...)
	for _, path := range slices.Concat(s.policyFiles(own...), admin) {
		for _, policy := range read[[]map[string]any](all.open(path).at("rule")) {
			r := rule{decision: decisionOf(fmt.Sprint(policy["decision"])), twin: twinOf(policy)}
			_, _ = fmt.Sscan(fmt.Sprint(policy["priority"]), &r.rank) // none is zero
			for key := range policy {
				r.partial = r.partial || !slices.Contains([]string{"mcpName", "toolName", "decision", "priority", "denyMessage"}, key)
			}
			if slices.Contains(admin, path) {
				r.rank, r.twin = r.rank+geminiAdmin, nil
			}
			// A rule that just outranked mcp.allowed needs a twin above the approval that now stands for that list.
			overtaken := listed && r.decision != allow && geminiListed <= r.rank && r.rank <= geminiRelisted
			if overtaken {
				policy["priority"] = r.rank + geminiRelisted + 1 - geminiListed
			}
			for _, pattern := range geminiPatterns(policy, server) {
				for _, r := range r.forGemini(pattern, server) {
					r.general = r.general && !overtaken
					rules = append(rules, r)
				}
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

func hasPolicy(f *file, policy map[string]any) bool {
	return slices.ContainsFunc(read[[]any](f.at("rule")), func(old any) bool { return same(old, policy) })
}

// addPolicy appends a [[rule]] to our policy file, unless it is there.
func (sc *scope) addPolicy(all files, policy map[string]any) {
	f := all.open(sc.ownPolicies())
	if paths := sc.list.file.at("policyPaths"); len(read[[]string](paths)) > 0 { // they take the place of the usual folder
		paths.add(f.path)
	}
	if hasPolicy(f, policy) {
		return
	}
	text := string(f.toml)
	if text == "" {
		text = "# The rules of servers that are now behind " + buildinfo.Name + ", under their tools' new names.\n"
	}
	f.edited = true
	f.update([]byte(text+"\n"+strings.Replace(tomledit.Format([]string{"rule"}, policy), "[rule]", "[[rule]]", 1)), nil)
}
