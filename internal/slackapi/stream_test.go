package slackapi

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/socratic-shell/socratic-shell/internal/proptest"
)

func TestStreamable(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 70)
	for _, test := range []struct {
		text  string
		final bool
		want  string
	}{
		{"one\ntw", false, "one\n"},
		{"one\ntwo", true, "one\ntwo"},
		{long + "<", false, long},
		{"one\nsee https://a\nthree\n", true, "one\n"},
		{"one\nsee [this](x)\n", false, "one\n"},
		{"one\nsecret.evil.com\n", false, "one\n"},
		{"one\nmain.go.EVIL.Co.uk/x\n", false, "one\n"},
		{"one\nevil\\.com\n", false, "one\n"},
		{"one\nevil&#46;com\n", false, "one\n"},
		{"one\nevil.xn--p1ai\n", false, "one\n"},
		{"one\nпример.рф\n", false, "one\n"},
		{"one\nevil.co.za\n", false, "one\n"},
		{"one\nevil.org.za\n", false, "one\n"},
		{"one\nwww.evil.ck\n", false, "one\n"},
		{"In main.go, fmt.Println reads package.json.\n", false, "In main.go, fmt.Println reads package.json.\n"},
		{"one\n```go\ncode\n", false, "one\n"},
		{"one\n```\ncode\n```\ntw", false, "one\n```\ncode\n```\n"},
		{"one\n```\ncode\nhttp://a\n```\n", true, "one\n"},
		{"It costs 1.50, e.g. today.\n", false, "It costs 1.50, e.g. today.\n"},
	} {
		if got := Streamable("", test.text, test.final); got != test.want {
			t.Errorf("%q: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestAStreamHoldsNoPingNoLinkAndNoExcess(t *testing.T) {
	t.Parallel()
	pieces := []string{"<", "!", "here>", "@S1", " ", "\n", "```", "a", ".", "io", ":", "//", "é", strings.Repeat("word ", 70), strings.Repeat("<! word word ", 500)}
	proptest.Check(t, func(t *rapid.T) {
		var sent, shown, pending string
		deltas := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "deltas")
		for i, delta := range deltas {
			pending += delta
			part := Streamable(sent, pending, i == len(deltas)-1)
			sent, shown, pending = sent+part, shown+Neutralise(part), strings.TrimPrefix(pending, part)
		}
		if sent+pending != strings.Join(deltas, "") || shown != Neutralise(shown) || firstLink(shown) < len(shown) || len(shown) > maxMarkdown {
			t.Fatalf("streamed %.300q (%d bytes)", shown, len(shown))
		}
	})
}
