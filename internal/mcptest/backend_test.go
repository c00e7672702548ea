package mcptest

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestMain(m *testing.M) { os.Exit(Run(m)) }

// The scripted backend judges the router, so the official client judges it.
func TestOfficialClientAcceptsTheScriptedBackend(t *testing.T) {
	for name, c := range map[string]struct {
		era      Era
		revision string
	}{"legacy": {Legacy, legacyRevision}, "modern": {Modern, modernRevision}, "both": {BothEras, modernRevision}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := NewBackend(t, Script{Era: c.era, Tools: Named("a", "b", "c"), PageSize: 2})
			client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "decline"}, nil
				},
			})
			session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: exec.Command(b.Binary, b.Args...)}, nil)
			must(t, err)
			defer session.Close()
			if got := session.InitializeResult().ProtocolVersion; got != c.revision {
				t.Errorf("speaks %s, want %s", got, c.revision)
			}
			var names string
			for tool, err := range session.Tools(t.Context(), nil) {
				must(t, err)
				names += tool.Name
			}
			ask := Step{Ask: "elicitation/create", Params: `{"message":"Sure?","requestedSchema":{"type":"object","properties":{}}}`, Times: 2}
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "b", Arguments: callArguments{Do: []Step{ask}}})
			must(t, err)
			echo := Frame{Result: encode(result)}.Echo()
			if names != "abc" || len(echo.Answers) != 2 || echo.Answers[1].Get("action") != `"decline"` || echo.Pid != b.Starts()[0].Pid {
				t.Errorf("tools %q, echo %+v", names, echo)
			}
		})
	}
}

func TestRawClientSeesWhatStepsDo(t *testing.T) {
	t.Parallel()
	b := NewBackend(t, Script{OnEOF: []Step{{Note: "saved"}}})
	c := Dial(t, exec.Command(b.Binary, b.Args...))
	c.Initialize("test")
	call := c.Send("tools/call", CallParams("work", Do(Step{Progress: "on", Times: 2}, Step{Await: "go", Text: "done"}), `"_meta":{"progressToken":"p"}`))
	if got := c.Await("notifications/progress", 2).Params.Get("progress"); got != "2" || call.Answered() {
		t.Errorf("progress %s; answered before the gate opened: %v", got, call.Answered())
	}
	b.Open("go")
	if reply := call.Wait(); reply.Text() != "done" || len(b.Got("tools/call")) != 1 || len(b.Running()) != 1 {
		t.Errorf("got %s", reply)
	}
	if state := c.Close(); !state.Success() || len(b.Notes()) != 1 || len(b.Running()) != 0 {
		t.Errorf("%v, notes %v, running %v", state, b.Notes(), b.Running())
	}
}
