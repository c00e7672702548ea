package slack

import (
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

func TestUrgent(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{
		"URGENT: look":                      true,
		"the geode, by EOD":                 true,
		"checkout is down":                  true,
		"sev-1":                             true,
		"look:sos:":                         true,
		"not urgent, but an outage":         true,
		"this download is unblocked, p10":   false,
		"it isn't very urgent":              false,
		"<https://example.test/incident|a>": false,
	} {
		if got := urgent(slackapi.Message{Text: text}); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
