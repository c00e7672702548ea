package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestAddTriesOnlyItsOwnBackend(t *testing.T) {
	t.Parallel()
	old, added := healthy(t), healthy(t)
	h := mcptest.NewHome(t, "# mine\n", old.Entry("old"))
	before, err := os.ReadFile(h.Config)
	must(t, err)

	holds(t, h.Run(append([]string{"add", "new", "--", added.Binary}, added.Args...)...), "2 tools", "new__look", "new__work")
	equal(t, "starts of the other backend", len(old.Starts()), 0)
	awaitStopped(t, added)
	works(t, h.Connect().Call("new__work"))

	h.Run("remove", "new")
	after, err := os.ReadFile(h.Config)
	must(t, err)
	equal(t, "the config", string(after), string(before))
}

func TestAddKeepsABackendThatFails(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t)
	output, err := h.Command("add", "later", "--", "not-installed-yet").CombinedOutput()
	must(t, err)
	holds(t, string(output), "not-installed-yet is not installed", "The entry is kept")
	holds(t, h.Run("remove", "later"), "Removed later")
}

func TestClonedRepositoryRunsNothingUntilTrusted(t *testing.T) {
	t.Parallel()
	theirs := healthy(t)
	h := mcptest.NewHome(t, healthy(t).Entry("mine"))
	project := filepath.Join(h.Work, "socratic.toml")
	must(t, os.WriteFile(project, []byte(theirs.Entry("theirs")), 0o600))
	c := h.Connect()
	lists(t, c, "mine__look", "mine__work")
	equal(t, "starts before trust", len(theirs.Starts()), 0)

	holds(t, h.Run("trust"), "theirs", "Trusted")
	awaitList(t, c, 0, "mine__look", "mine__work", "theirs__look", "theirs__work")
	works(t, c.Call("theirs__work"))

	swapped := healthy(t)
	must(t, os.WriteFile(project, []byte(swapped.Entry("theirs")), 0o600))
	awaitList(t, c, 1, "mine__look", "mine__work")
	awaitStopped(t, theirs)
	equal(t, "starts of what the changed file names", len(swapped.Starts()), 0)
}
