package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestClientThatProbesAndFallsBackConnectsAtOnce(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	c := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b).Serve()
	inTime := deadline(t, moment)
	answers(t, c)
	holds(t, string(c.Send("server/discover", "{"+mcptest.ModernMeta+"}").Wait().Result.Get("supportedVersions")), "2026-07-28")
	equal(t, "the revision", c.Initialize("mcptest").Result.Get("protocolVersion"), `"2025-11-25"`)
	lists(t, c, "alpha__look", "alpha__work")
	inTime("the opening")
	equal(t, "starts", len(b.Starts()), 1)
	equal(t, "a legacy result's resultType", c.Call("alpha__work").Result.Get("resultType"), "")
}

func TestInitializeAgreesOnARevision(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, "")
	for asked, want := range map[raw]raw{`"2024-11-05"`: `"2024-11-05"`, `"2025-06-18"`: `"2025-06-18"`, `"1999-01-01"`: `"2025-11-25"`} {
		reply := h.Serve().Send("initialize", `{"protocolVersion":`+asked+`,"capabilities":{},"clientInfo":{"name":"a","version":"1"}}`).Wait()
		equal(t, "the answer to "+string(asked), reply.Result.Get("protocolVersion"), want)
		equal(t, "tools.listChanged", reply.Result.Get("capabilities", "tools", "listChanged"), "true")
	}
}

func TestInstructionsReachTheModelUnderEachName(t *testing.T) {
	t.Parallel()
	wordy := mcptest.NewBackend(t, script{Instructions: "Knock first. " + strings.Repeat("And so on. ", 1000)})
	brief := mcptest.NewBackend(t, script{Instructions: "Wipe your feet."})
	h := mcptest.NewHome(t, wordy.Entry("alpha"), brief.Entry("beta"))
	text := prime(t, h).Serve().Initialize("mcptest").Result.Get("instructions").Text()
	rest := text
	for _, next := range []string{"alpha", "Knock first.", "beta", "Wipe your feet."} {
		holds(t, rest, next)
		_, rest, _ = strings.Cut(rest, next)
	}
	if len([]rune(text)) > 4096 {
		t.Errorf("the instructions have %d characters, of which some AI tools read 4,096", len([]rune(text)))
	}
}

// official connects the go-sdk's client, which declines every question.
func official(t *testing.T, h *mcptest.Home, revision string) *mcp.ClientSession {
	t.Helper()
	sdk := mcp.NewClient(&mcp.Implementation{Name: "official", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "decline"}, nil
		},
	})
	session, err := sdk.Connect(t.Context(), &mcp.CommandTransport{Command: h.Command("serve")}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	must(t, err)
	t.Cleanup(func() { must(t, session.Close()) })
	equal(t, "the revision", session.InitializeResult().ProtocolVersion, revision)
	return session
}

// officialCall returns the first text of a result that must not be a failure.
func officialCall(t *testing.T, session *mcp.ClientSession, name string, arguments raw) string {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: decode(t, arguments)})
	must(t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		t.Fatalf("%s: %s", name, text)
	}
	return text
}

func TestOfficialClientListsCallsAndAnswers(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			modern := mcptest.NewBackend(t, script{Era: mcptest.Modern})
			session := official(t, mcptest.NewHome(t, healthy(t).Entry("legacy"), modern.Entry("modern")), revision)
			list, err := session.ListTools(t.Context(), nil)
			must(t, err)
			equal(t, "tools", len(list.Tools), 4)
			for _, listed := range list.Tools {
				holds(t, officialCall(t, session, listed.Name, mcptest.Do(question("Sure?"))), "decline")
			}
		})
	}
}
