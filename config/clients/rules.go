package clients

import (
	"path"
	"slices"
	"strings"
)

type decision int

const (
	allow decision = iota
	ask
	deny
)

// A rule is what one of an AI tool's permission rules says about one server. Such rules name the server, so each needs a twin
// that names the router's entry. The original stays: a project may have its own server of that name.
type rule struct {
	tools    string // a glob of * and ?, on the server's own names
	decision decision
	rank     int  // of two rules on one tool, the higher counts
	partial  bool // it holds only for some arguments, modes or agents
	general  bool // it is about every server's tools, so it holds for the entry as it is

	twin    func(entry, listed string) // writes the twin for one listed name
	globs   bool                       // twin also takes a glob
	foreign bool                       // it is a team's or an administrator's, so a twin is written only if nothing else will do
}

// A ruleReader returns the rules that hold in a scope for the server of that name.
type ruleReader func(s System, all files, sc *scope, server string) []rule

// rulesFor returns a copy of r for each way in which pattern can match a name that starts with prefix.
// before is what stands before the server's name in that prefix.
func (r rule) rulesFor(pattern, before, prefix string) []rule {
	r.general = slices.Contains(remainders(pattern, before), "*")
	var rules []rule
	for _, r.tools = range remainders(pattern, prefix) {
		rules = append(rules, r)
	}
	return rules
}

// remainders returns the globs that the rest of a name must match, for pattern to match prefix and that rest together.
func remainders(pattern, prefix string) []string {
	states := []string{pattern}
	for _, c := range []byte(prefix) {
		var next []string
		for _, state := range states {
			if strings.HasPrefix(state, "*") {
				next = append(next, state)
				state = strings.TrimLeft(state, "*")
			}
			if state != "" && (state[0] == c || state[0] == '?') {
				next = append(next, state[1:])
			}
		}
		states = distinct(next)
	}
	if slices.ContainsFunc(states, func(state string) bool { return state != "" && strings.Trim(state, "*") == "" }) {
		return []string{"*"}
	}
	return slices.DeleteFunc(states, func(state string) bool { return state == "" })
}

func isGlob(tools string) bool { return strings.ContainsAny(tools, "*?") }

// matches reports whether a rule's glob covers a tool. Most AI tools spell a name's dots and spaces as _, and none a hyphen.
func matches(glob, tool string) bool {
	ok, _ := path.Match(wordKeeping(glob, "-*?"), wordWithHyphens(tool))
	return ok
}

// final reports whether the rule denies its tools whatever the other rules say, so that the router may deny them too.
func (r rule) final(rules []rule) bool {
	return r.decision == deny && !r.partial && !r.general && !slices.ContainsFunc(rules, func(other rule) bool {
		overlap := isGlob(r.tools) && isGlob(other.tools) || matches(r.tools, other.tools) || matches(other.tools, r.tools)
		return other.decision != deny && other.rank >= r.rank && overlap
	})
}

// approvesAll reports whether some rule names a server and lets all its tools run unasked.
func approvesAll(rules []rule) bool {
	return slices.ContainsFunc(rules, func(r rule) bool { return r.decision == allow && r.tools == "*" && !r.general })
}

// A namer gives the names under which the router lists one backend's tools.
type namer struct {
	prefix string
	known  map[string]string // the listed names by the backend's own; nil until it has been asked
	name   func(prefix, tool string) string
}

// listed returns the listed names that a glob on the backend's own names stands for.
// With globs, they cover tools that the backend has yet to offer, too.
func (n namer) listed(tools string, globs bool) []string {
	var names []string
	if isGlob(tools) && globs {
		start, _ := strings.CutSuffix(n.name(n.prefix, "x"), "x")
		names = append(names, start+wordKeeping(tools, "*?"))
	}
	covered := slices.Clone(names)
	for _, own := range sortedKeys(n.known) {
		if matches(tools, own) && (covered == nil || !matches(covered[0], n.known[own])) {
			names = append(names, n.known[own])
		}
	}
	if names == nil && !isGlob(tools) {
		return []string{n.name(n.prefix, tools)}
	}
	return names
}
