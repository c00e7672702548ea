package clients

import (
	"path"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/socratic-shell/socratic-shell/internal/proptest"
)

func TestRemaindersMatchWhatThePatternDid(t *testing.T) {
	t.Parallel()
	proptest.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab_*?]{0,6}`).Draw(t, "pattern")
		prefix := rapid.StringMatching(`[ab]{1,2}_`).Draw(t, "prefix")
		tool := rapid.StringMatching(`[ab_]{1,3}`).Draw(t, "tool")
		want, _ := path.Match(pattern, prefix+tool)
		if got := slices.ContainsFunc(remainders(pattern, prefix), func(glob string) bool { return matches(glob, tool) }); got != want {
			t.Fatalf("got %v from %q", got, remainders(pattern, prefix))
		}
	})
}

func TestAGlobAlsoCoversNamesThatWereCut(t *testing.T) {
	t.Parallel()
	n := namer{"gh", map[string]string{"drop": "gh__drop", "really_long_drop": "gh__really_1a2b3c", "read": "gh__read"},
		func(prefix, tool string) string { return prefix + "__" + tool }}
	equal(t, "with globs", n.listed("*drop", true), []string{"gh__*drop", "gh__really_1a2b3c"})
	equal(t, "without", n.listed("*drop", false), []string{"gh__drop", "gh__really_1a2b3c"})
	equal(t, "a tool that is not offered now", n.listed("later", false), []string{"gh__later"})
}

func TestHookCommandsAreQuoted(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ os, program, want string }{
		{"linux", "/opt/bin/s", "/opt/bin/s"},
		{"darwin", "/Users/o'neil/my $bin/s", `'/Users/o'\''neil/my $bin/s'`},
		{"windows", `C:\Program Files\s.exe`, `"C:/Program Files/s.exe"`},
	} {
		equal(t, c.os, System{OS: c.os}.shellLine([]string{c.program}), c.want)
		if c.os != "windows" {
			equal(t, "unquoted", unquote(c.want), c.program)
		}
	}
}
