package clients

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/socratic-shell/socratic-shell/internal/linediff"
	"github.com/socratic-shell/socratic-shell/internal/secret"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

func (c change) isTOML() bool { return c.client == "" || filepath.Ext(c.path) == ".toml" }

// diff returns the change with its secrets masked. The lines around an edit may hold secrets that are no server's.
func (c change) diff(label string) string {
	from, to := label, label
	before, after := textfile.Decode(c.before), textfile.Decode(c.after)
	switch {
	case c.before == nil && c.seed != "":
		from, before = "the default config", []byte(c.seed)
	case c.before == nil:
		from = "/dev/null"
	case c.after == nil:
		to = "/dev/null"
	}
	text := "--- " + from + "\n+++ " + to + "\n" + linediff.Hunks(before, after)
	if c.client == claudeCode { // its file has what the user has typed and pasted, which may be anything
		text = pastPrompt().ReplaceAllString(text, `$1"…"`)
	}

	var secrets secret.List
	gatherBelow(&secrets, c.parse(c.before).at())
	gatherBelow(&secrets, c.parse(c.after).at())
	for line := range strings.Lines(text) { // for what is commented out
		secrets.AddArgs(strings.FieldsFunc(line[1:], func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"',{}[]`, r) }))
		for _, pair := range nameAndValue().FindAllStringSubmatch(line, -1) {
			secrets.AddInherited(pair[1], pair[2]+pair[3])
		}
		for _, literal := range escapedString().FindAllString(line, -1) {
			secrets.AddArgs([]string{decode[string]([]byte(literal))})
		}
	}
	hidden := slices.DeleteFunc(secrets.Values(), onlyReference().MatchString)
	// A string may spell its secret with escapes.
	return secret.Mask(escapedString().ReplaceAllStringFunc(text, func(literal string) string {
		if !strings.Contains(literal, `\`) {
			return literal
		}
		plain := decode[string]([]byte(literal))
		if masked := secret.Mask(plain, hidden); masked != plain {
			encoded, _ := json.Marshal(masked)
			return string(encoded)
		}
		return literal
	}), hidden)
}

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	nameAndValue  = lazyRegexp(`([\w-]+)["']?\s*[:=]\s*(?:["']([^"']*)|((?:Bearer )?[^\s"'{[,]+))`)
	escapedString = lazyRegexp(`"(?:[^"\\\n]|\\.)*"`)
	pastPrompt    = lazyRegexp(`("(?:display|content)"\s*:\s*)"(?:[^"\\\n]|\\.)*"`)
	onlyReference = lazyRegexp(`^(Bearer )?(\$\w+|\$?\{(\w+:)?[\w-]+\})$`)
)

// gatherBelow decodes a file's objects a member at a time, and passes over Claude Code's history of prompts. That is nearly
// all of a large file, and a diff leaves out its text.
func gatherBelow(secrets *secret.List, n node) {
	switch depth := len(n.path); {
	case depth == 0, depth <= 2 && n.path[0] == "projects":
		for _, key := range n.keys() {
			gatherBelow(secrets, n.at(key))
		}
	case depth != 3 || n.path[2] != "history":
		gatherSecrets(secrets, n.path[depth-1], read[any](n), false)
	}
}

// gatherSecrets walks a decoded value. A setting is a value in a table of variables or headers.
func gatherSecrets(secrets *secret.List, key string, value any, setting bool) {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			if key != "env_http_headers" {
				gatherSecrets(secrets, name, member, slices.Contains([]string{"env", "environment", "headers", "http_headers"}, key))
			}
		}
	case []any:
		var words []string
		for _, item := range value {
			if text, ok := item.(string); ok {
				words = append(words, text)
			} else {
				gatherSecrets(secrets, "", item, false)
			}
		}
		secrets.AddArgs(words)
	case json.Number:
		if setting {
			secrets.AddSetting(key, value.String())
		}
	case string:
		if setting {
			secrets.AddSetting(key, value)
		} else {
			secrets.AddInherited(key, value)
			secrets.AddArgs([]string{value})
		}
	}
}

// editsIn returns the lines that a diff adds and removes, without the place where it does.
func editsIn(text string) string {
	var edits strings.Builder
	for i, line := range strings.SplitAfter(text, "\n") {
		if i >= 2 && (strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-")) {
			edits.WriteString(line)
		}
	}
	return edits.String()
}
