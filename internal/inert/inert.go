package inert

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
)

// Text spells out each character that does not show as itself, apart from line feeds and tabs.
// It does so as JSON would, so JSON text keeps its meaning.
func Text(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// Line is Text on one line.
func Line(text string) string { return Text(strings.Join(strings.Fields(text), " ")) }

var decoration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x{fe0e}\x{fe0f}]`) })

// Log is Text for what was written for a terminal. Colours, cursor moves and emoji styles are left out.
func Log(text string) string { return Text(decoration().ReplaceAllString(text, "")) }
