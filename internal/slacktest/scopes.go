package slacktest

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// Install leaves a kind of token only the scopes of an app's manifest, which it finds by the app's name in a page of the manual.
func (s *Server) Install(page, app string) {
	s.t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, block := range yamlBlock.FindAllSubmatch(text, -1) {
		var manifest struct {
			Display struct{ Name string }                `yaml:"display_information"`
			OAuth   struct{ Scopes map[string][]string } `yaml:"oauth_config"`
		}
		if err := yaml.Unmarshal(block[1], &manifest); err != nil {
			s.t.Fatalf("%s: %v", page, err)
		}
		if manifest.Display.Name == app {
			s.mu.Lock()
			defer s.mu.Unlock()
			for kind, scopes := range manifest.OAuth.Scopes {
				s.granted[map[string]string{"user": "xoxp", "bot": "xoxb"}[kind]] = scopes
			}
			return
		}
	}
	s.t.Fatalf("%s has no manifest for %q", page, app)
}

// RemoveScopes takes scopes, such as groups:read, away from every token.
func (s *Server) RemoveScopes(scopes ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lacking = append(s.lacking, scopes...)
}

var scopeOfKind = map[string]string{"public_channel": "channels", "private_channel": "groups", "mpim": "mpim", "im": "im"}

func (w *workspace) allows(r Request, scope string) bool {
	kind, _, _ := strings.Cut(r.Token, "-")
	granted, limited := w.granted[kind]
	return (!limited || slices.Contains(granted, scope)) && !slices.Contains(w.lacking, scope)
}

func (w *workspace) scoped(r Request, scope string, answer func() Object) Object {
	if !w.allows(r, scope) {
		return missingScope(scope)
	}
	return answer()
}

func missingScope(scope string) Object {
	return Object{"ok": false, "error": "missing_scope", "needed": scope}
}
