package bot

import (
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
)

// Getenv returns the last value of a variable in a list such as os.Environ's, without the spaces that pasting adds.
func Getenv(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// withoutKeys returns an environment for the router. Without the bot's keys in it, no backend can inherit or name one.
func withoutKeys(environ []string) []string {
	kept := []string{} // not nil, which would mean this process's
	for _, pair := range environ {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		switch {
		case name == "SLACK_BOT_TOKEN", name == "SLACK_APP_TOKEN", name == config.TokenVariable:
		case strings.HasPrefix(name, "ANTHROPIC_"), strings.HasPrefix(name, "OPENAI_"):
		case strings.HasPrefix(name, "OTEL_") && strings.HasSuffix(name, "_HEADERS"):
		default:
			kept = append(kept, pair)
		}
	}
	return kept
}
