package syntax

import (
	"strings"
	"testing"
)

// marked returns text with each coloured run as ‹CLASS text›.
func marked(name, text string) string {
	var out strings.Builder
	classes := Classify(name, text)
	for start, end := 0, 0; start < len(text); start = end {
		for end < len(text) && classes[end] == classes[start] {
			end++
		}
		if classes[start] == Plain {
			out.WriteString(text[start:end])
		} else {
			out.WriteString("‹" + string(rune(classes[start])) + " " + text[start:end] + "›")
		}
	}
	return out.String()
}

func TestClassify(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{
		"cart/total.go": "‹k func› ‹f sum›(c *‹t Cart›) ‹t int› { ‹k return› c.type + ‹l 1.5› } ‹c // \"no string\"›\n‹s `a\n// b\\`› ‹c /* x\ny */› ‹s \"q\\\"\"›",
		"a.TSX":         "‹k const› $é = /\\/*/; ‹s `${x}`›",
		"a.py":          "‹k def› ‹f f›(): ‹s \"\"\"doc\n\"x\" \"\"\"› ‹c # end›",
		"a.rs":          "‹k fn› f<'a>(x: &'a ‹t str›) { ‹s '\\''›; ‹s 'x'›; ‹s r#\"\"\"#› }",
		"a.c":           "‹k #include› <a.h>",
		"Dockerfile":    "‹k RUN› echo a#b ‹c # why›",
		"a.sql":         "‹k Select› ‹s 'a\\'› ‹c -- b›",
		"a.json":        "{‹p \"a\"›: [‹s \"b\"›, ‹l null›]}",
		"a.yml":         "‹p runs-on›: it's https://x ‹c # y›",
		"a.html":        "<‹k a› ‹p href›=‹s \"x\"›>it's 5</‹k a›>",
		"a.md":          "‹p ## Use›\nrun ‹s `x`›",
		"open.go":       "‹s \"never closed›\n‹k var›",
		"unknown.xyz":   "func 1 // x",
	} {
		text := strings.ReplaceAll(want, "›", "")
		for _, class := range "cskltfp" {
			text = strings.ReplaceAll(text, "‹"+string(class)+" ", "")
		}
		if got := marked(name, text); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
		for end := range len(text) { // a file may stop anywhere
			Classify(name, text[:end])
		}
	}
}

func TestEachFileHasOneLanguage(t *testing.T) {
	t.Parallel()
	claimed := map[string]string{}
	for name, l := range languages() {
		for file := range l.Files {
			if other, ok := claimed[file]; ok {
				t.Errorf("%s is both %s and %s", file, name, other)
			}
			claimed[file] = name
		}
	}
}
