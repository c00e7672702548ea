package slackapi

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// FuzzRender gives each text as a message in JSON, and as words that somebody typed.
func FuzzRender(f *testing.F) {
	f.Add(`{"text":"<@U1|a> <!subteam^S1> <#C1> <x:y|z>","blocks":[{"type":"table","rows":[[1,null,{"type":"link","url":"u"}]]}],"attachments":[{"fields":[{"value":2}]}]}`)
	f.Add("&amp;lt; <!here>")
	f.Fuzz(func(t *testing.T, text string) {
		names := &Names{users: map[string]User{}, channels: map[string]Conversation{}}
		var m Message
		if Decode([]byte(text), &m) == nil {
			names.Text(m.Markup())
			if names.Author(m) == "" {
				t.Fatal("the message has no author")
			}
		}
		names.Text(text)
		if got := names.Text(escape(text)); got != text {
			t.Fatalf("typed text is shown as %q", got)
		}
	})
}

// FuzzPost holds that the parts of a message fit, notify no group, and lose no word.
func FuzzPost(f *testing.F) {
	f.Add("<!channel> <<!here> <!-- <@S123>\n\n```go\n"+strings.Repeat("😀 a\n", 40)+"```", uint8(20))
	notifies := regexp.MustCompile(`<!(here|channel|everyone|group|subteam)|<@S[A-Z0-9]`)
	f.Fuzz(func(t *testing.T, markdown string, extra uint8) {
		if !utf8.ValidString(markdown) {
			return
		}
		limit, text := 32+int(extra), Neutralise(markdown)
		missing := strings.Join(strings.Fields(text), "")
		for _, part := range split(text, limit) {
			if len(utf16.Encode([]rune(part))) > limit || strings.TrimSpace(part) == "" || notifies.MatchString(part) {
				t.Fatalf("with a limit of %d, a part is %q", limit, part)
			}
			for _, r := range part {
				missing = strings.TrimPrefix(missing, string(r))
			}
		}
		if missing != "" {
			t.Fatalf("lost %q", missing)
		}
	})
}

// FuzzTimes reads each text as a span, a ts and a link.
func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"the last 1.5 weeks", "-2h", "2026-03-01 09:30", "Monday", "p1638535627000200", "//a/archives/%3F/p1638535627000200",
		"<https://acme.slack.com/archives/C1/p1638535627000200?thread_ts=1638535600.000100&amp;cid=C1>"} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 8, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if start, err := ParseSince(text, now); err == nil && CompareTS(TS(start), TS(now)) > 0 {
			t.Fatalf("the span begins at %v", start)
		}
		if ts, err := ParseTS(text); err == nil && TS(Time(ts)) != ts {
			t.Fatalf("%s comes back as %s", ts, TS(Time(ts)))
		}
		if link, ok := ParsePermalink(text); ok {
			if back, _ := ParsePermalink(link.URL("")); back != link {
				t.Fatalf("%+v comes back as %+v", link, back)
			}
		}
	})
}
