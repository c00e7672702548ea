package slackapi

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

func TestNeutralise(t *testing.T) {
	for text, want := range map[string]string{
		"<!channel> <!here|x> <!subteam^S1> <@S12>": "&lt;!channel> &lt;!here|x> &lt;!subteam^S1> &lt;@S12>",
		"<<!!everyone> <!-- <!here> -->":            "<&lt;!!everyone> <!-- &lt;!here> -->",
		"<@U1> a < b & [c](d) <!DOCTYPE html>":      "<@U1> a < b & [c](d) <!DOCTYPE html>",
	} {
		if got := Neutralise(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSplit(t *testing.T) {
	code := strings.Repeat("x := 1\n", 7)
	got := split("First paragraph, of some length.\n\n```go\n"+code+code+"```\nAfter.", 64)
	want := []string{"First paragraph, of some length.", "```go\n" + code + "```", "```go\n" + code + "```", "After."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSplitLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word", " ", "\n", "\n\n", "🎉", "é", "\n```go\n", "\n```\n", strings.Repeat("long", 40)}
	layout := regexp.MustCompile("```(go)?|\\s")
	for range 500 {
		var text strings.Builder
		for range random.IntN(100) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		limit := 60 + random.IntN(200)
		parts := split(text.String(), limit)
		for i, part := range parts {
			open, _ := openFence(part, limit)
			if !utf8.ValidString(part) || len(utf16.Encode([]rune(part))) > limit || open != "" && i < len(parts)-1 {
				t.Fatalf("limit %d, part %q", limit, part)
			}
		}
		if layout.ReplaceAllString(strings.Join(parts, "\n"), "") != layout.ReplaceAllString(text.String(), "") {
			t.Fatalf("%q became %q", text.String(), parts)
		}
	}
}

func TestParseSince(t *testing.T) {
	now := time.Date(2025, 1, 31, 12, 0, 0, 0, time.FixedZone("", 3600)) // a Friday
	for span, want := range map[string]string{
		"": "01-30 12:00", "2h": "01-31 10:00", "1h30m": "01-31 10:30", "30 Minutes": "01-31 11:30", "3 days ago": "01-28 12:00", "last week": "01-24 12:00",
		"1mo": "01-01 12:00", "today": "01-31 00:00", " Yesterday": "01-30 00:00", "monday": "01-27 00:00", "2025-01-15": "01-15 00:00",
		"2025-01-15T08:00:00Z": "01-15 09:00", "1738314000.000200": "01-31 10:00",
		"soon": "", "-2h": "", "2025-02-01": "", "01/02/2025": "", "5": "",
	} {
		got, err := ParseSince(span, now)
		if (err != nil) != (want == "") || err == nil && got.In(now.Location()).Format("01-02 15:04") != want {
			t.Errorf("%q: got %v, %v", span, got, err)
		}
	}
}

func TestTimestampsAndLinks(t *testing.T) {
	const ts = "1638535627.000200"
	for text, want := range map[string]string{ts: ts, "1638535627000200": ts, "p1638535627000200": ts, "1638535627.0002": "", "1638535627": "", "1.6385e9": ""} {
		if got, _ := ParseTS(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
	if got := TS(Time(ts)); got != ts {
		t.Errorf("got %q", got)
	}
	want := Permalink{"C1", ts, "1638535600.000100"}
	for _, text := range []string{want.URL("https://acme.slack.com/"), "<https://acme.slack.com/archives/C1/p1638535627000200?cid=C1&amp;thread_ts=1638535600.000100>"} {
		if got, ok := ParsePermalink(text); !ok || got != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}
