package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// TestCommands runs the transcripts in testdata, each in a home whose config has the backends alpha and broken.
func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			alpha := mcptest.NewBackend(t, script{Tools: []tool{
				{Name: "echo"},
				{Definition: `{"name":"brew","description":"Make a pot of tea.","inputSchema":{"type":"object"}}`, Steps: []step{{Text: "Tea is ready."}}},
				{Name: "refuse", Steps: []step{{Result: `{"content":[{"type":"text","text":"Not today."}],"isError":true}`}}},
				{Name: "crash", Steps: []step{crash}},
			}})
			h := mcptest.NewHome(t, alpha.Entry("alpha"), `[backends.broken]`, `binary = "no-such-program"`)
			env.Vars = append(env.Vars, h.Env...)
			env.Setenv("PATH", filepath.Dir(mcptest.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
			return nil
		},
	})
}

func TestCallStartsOnlyItsOwnBackend(t *testing.T) {
	t.Parallel()
	beta := healthy(t)
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"), beta.Entry("beta"))
	holds(t, h.Run("call", "alpha__work", string(mcptest.Do(step{Sleep: 300 * time.Millisecond, Text: "done"}))), "done")
	equal(t, "starts of the other", len(beta.Starts()), 0)
}
