package linediff

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/socratic-shell/socratic-shell/internal/proptest"
)

func TestMerge(t *testing.T) {
	t.Parallel()
	lines := func(text string) []byte { return []byte(strings.ReplaceAll(text, " ", "\n")) }
	for _, c := range []struct{ base, a, b, want string }{
		{"a b c ", "A b c ", "a b C ", "A b C "},
		{"a b c", "b c", "a b c d", "b c d"},
		{"a b c", "a B c", "a B c", "a B c"},
		{"a b c d e f g h i j k", "a c d e f g h i J k", "a b c d e F g h i j k ", "a c d e F g h i J k "},
		{"a b c", "a B c", "a X c", ""},
	} {
		if got, ok := Merge(lines(c.base), lines(c.a), lines(c.b)); string(got) != string(lines(c.want)) || ok != (c.want != "") {
			t.Errorf("%+v: got %q, %v", c, got, ok)
		}
	}
}

func TestMergeWithNoChangeGivesTheOther(t *testing.T) {
	t.Parallel()
	text := rapid.SliceOf(rapid.SampledFrom([]byte("ab-+@\\\r\n\n\n")))
	proptest.Check(t, func(t *rapid.T) {
		base, other := text.Draw(t, "base"), text.Draw(t, "other")
		if got, ok := Merge(base, base, other); !ok || string(got) != string(other) {
			t.Fatalf("got %q, %v", got, ok)
		}
	})
}
