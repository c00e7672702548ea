package inert

import (
	"encoding/json"
	"testing"
)

func TestNothingSteersOrHides(t *testing.T) {
	for _, c := range []struct {
		show       func(string) string
		text, want string
	}{
		{Text, "größe 日本\t✓\n", "größe 日本\t✓\n"},
		{Text, "a\x1b[2Jb\rc\u009b", `a\u001b[2Jb\u000dc\u009b`},
		{Text, "a\u202eb\u200b\U000e0041\ufe00", `a\u202eb\u200b\udb40\udc41\ufe00`},
		{Text, "\x9b", "\ufffd"},
		{Line, " a\n\tb\a ", `a b\u0007`},
		{Log, "\x1b[31mred\x1b[0m \x1b]0;title\a", `red \u001b]0;title\u0007`},
	} {
		if got := c.show(c.text); got != c.want {
			t.Errorf("%q is shown as %q, want %q", c.text, got, c.want)
		}
	}
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	const want = "a\u009b\u202e\U000e0041\x7f"
	encoded, _ := json.Marshal(want)
	var got string
	if err := json.Unmarshal([]byte(Text(string(encoded))), &got); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}
