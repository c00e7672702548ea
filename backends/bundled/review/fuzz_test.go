package review

import (
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/socratic-shell/socratic-shell/backends/bundled/review/syntax"
)

var ownTags = regexp.MustCompile(`</?(p|pre|h\d|hr|br|blockquote|table|thead|tbody|tr|th|td|ul|ol|li|code|strong|em|del|a|span|mark)>|` +
	`<ol start="\d+">|<t[hd] style="text-align:\w+">|<span class="[a-z]">|<a href="https?://[^"<>]*"( title="[^"<>]*")?>`)

func FuzzProse(f *testing.F) {
	f.Add("# <script>\n> 1. **a _b_** [c](https://e.test/\"x) [d](javascript:x)\n\na|b\n-|:-\n`<`|![i](u)\n```go\n\"</pre>\"")
	f.Fuzz(wantInert)
}

// wantInert holds that the only markup is the renderer's own, and that it nests.
func wantInert(t *testing.T, markdown string) {
	page, err := prose(markdown)
	if strings.ContainsAny(ownTags.ReplaceAllString(string(page), ""), `<>"`) {
		t.Fatalf("foreign markup in %q", page)
	}
	decoder := xml.NewDecoder(strings.NewReader(strings.NewReplacer("<hr>", "", "<br>", "", "\ufffe", "", "\uffff", "").Replace(string(page))))
	for err == nil {
		_, err = decoder.Token()
	}
	if !errors.Is(err, io.EOF) {
		t.Fatalf("%q became %q: %v", markdown, page, err)
	}
}

// FuzzColour holds that source reads the same once it is coloured, in any language.
func FuzzColour(f *testing.F) {
	for _, name := range []string{"a.go", "a.py", "a.html", "a.yaml", "a.md", "a.rs", "a.sh", "a.sql"} {
		f.Add(name, "# <a b='c'> é: \"d\\\" /* 1.5 */ `f(x)` \\")
	}
	f.Fuzz(func(t *testing.T, name, source string) {
		coloured := string(colour(source, syntax.Classify(name, source), 0, 0))
		text := ownTags.ReplaceAllString(coloured, "")
		if strings.ContainsAny(text, "<>") || utf8.ValidString(source) && html.UnescapeString(text) != strings.Map(visible, source) {
			t.Fatalf("coloured as %q", coloured)
		}
	})
}

// FuzzPlace holds that a place, as a review prints it, is read back.
func FuzzPlace(f *testing.F) {
	f.Add(`C:\a b#L.go`, uint16(12), uint16(2))
	f.Fuzz(func(t *testing.T, file string, line, more uint16) {
		respell(map[string]any{"location": file, "line": file})
		c := comment{File: file + ".go", Line: int(line) + 1, EndLine: int(line) + int(more) + 2}
		fields := map[string]any{"location": c.Place()}
		respell(fields)
		if fields["file"] != c.File || fmt.Sprintf("%v %v", fields["line"], fields["end_line"]) != fmt.Sprint(c.Line, c.EndLine) {
			t.Fatalf("%q was read as %q", c.Place(), fields)
		}
	})
}
