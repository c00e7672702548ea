package inert

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzText(f *testing.F) {
	f.Add("\x1b[31mred\x1b]0;title\a\r\n\u202e\U000e0041\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		steers := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.C, unicode.Zl, unicode.Zp) }
		for _, shown := range []string{Text(text), Line(text), Log(text)} {
			if !utf8.ValidString(shown) || strings.ContainsFunc(shown, steers) {
				t.Fatalf("shown as %q", shown)
			}
		}
		if strings.Contains(Line(text), "\n") {
			t.Fatalf("%q is not one line", Line(text))
		}
		quoted, _ := json.Marshal(text)
		var back string
		if err := json.Unmarshal([]byte(Text(string(quoted))), &back); err != nil || back != string([]rune(text)) {
			t.Fatalf("as JSON it comes back as %q, %v", back, err)
		}
	})
}
