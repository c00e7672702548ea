package slackapi

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestListeningSaysWhySlackWillSendNothing(t *testing.T) {
	t.Parallel()
	app := slacktest.NewApp(t)
	app.Next("apps.connections.open", nil, slacktest.Error("forbidden_team"))
	c := New(Options{Token: "xapp-1", URL: app.URL})
	defer c.Close()
	var log strings.Builder
	ended := make(chan error, 1)
	go func() { ended <- c.Listen(t.Context(), slog.New(slog.NewTextHandler(&log, nil)), func(Envelope) {}) }()
	app.AwaitConnection(1)
	app.Dismiss("link_disabled")
	if wantError(t, <-ended, "forbidden_team"); !strings.Contains(log.String(), "Socket Mode is turned on again") {
		t.Errorf("the log is:\n%s", &log)
	}
}
