package review

import (
	"html/template"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/socratic-shell/socratic-shell/backends/bundled/review/syntax"
)

// Limits that keep a page quick to open. Lines that a comment is about are shown whatever they say.
const (
	contextLines = 3      // shown around a change or a comment
	maxFolded    = 200    // unchanged lines in a row that can be unfolded; more are left out
	maxFileLines = 5000   // shown of one file
	maxPageLines = 50_000 // shown of all
	maxLineBytes = 4000   // shown of one line
)

// block is a run of a file's lines that are open, folded or left out.
type block struct {
	Rows    []row // none if they are left out
	Count   int
	Folded  bool
	Changed bool // some that are left out did change
}

// row is a line that is on the page.
type row struct {
	line
	Class string
	Code  template.HTML
}

// layOut cuts a file into blocks, and takes the lines that they show from *room.
func layOut(f *file, room *int) []block {
	open := make([]bool, len(f.lines))
	left := min(*room, maxFileLines)
	for i, l := range f.lines {
		if !l.noted && (!l.changed() || left <= 0) {
			continue
		}
		for j := max(i-contextLines, 0); j <= min(i+contextLines, len(open)-1); j++ {
			if !open[j] {
				open[j] = true
				left--
				*room--
			}
		}
	}

	rows := sync.OnceValue(func() func(int) row { return rowsOf(f) }) // on a full page, most files show no line
	var blocks []block
	for start, end := 0, 0; start < len(open); start = end {
		var b block
		for ; end < len(open) && open[end] == open[start]; end++ {
			b.Changed = b.Changed || f.lines[end].changed()
		}
		b.Count = end - start
		b.Folded = !open[start] && b.Count > contextLines
		// Folded lines are a courtesy, and leave half of the page to the files that follow.
		if !b.Folded || !b.Changed && b.Count <= maxFolded && *room > maxPageLines/2 {
			for i := start; i < end; i++ {
				b.Rows = append(b.Rows, rows()(i))
			}
			if b.Folded {
				*room -= b.Count
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// rowsOf returns a function that renders a line of f. Each version is coloured whole, so that a line in the middle of a
// long comment or string comes out right.
func rowsOf(f *file) func(int) row {
	var before, after strings.Builder
	offsets := make([]int, len(f.lines)) // in after, or for a removed line in before
	for i, l := range f.lines {
		if l.Old != 0 {
			offsets[i] = before.Len()
			before.WriteString(l.text + "\n")
		}
		if l.New != 0 {
			offsets[i] = after.Len()
			after.WriteString(l.text + "\n")
		}
	}
	oldClasses, newClasses := syntax.Classify(f.Path, before.String()), syntax.Classify(f.Path, after.String())
	partners := pairEdits(f.lines)

	return func(i int) row {
		r, classes := row{line: f.lines[i]}, newClasses
		switch {
		case r.New == 0:
			r.Class, classes = "del", oldClasses
		case r.Old == 0:
			r.Class = "add"
		}
		if r.noted {
			r.Class += " noted"
		}
		text := clip(r.text, maxLineBytes)
		var from, to int
		if partner, ok := partners[i]; ok {
			from, to = difference(text, clip(f.lines[partner].text, maxLineBytes))
		}
		r.Code = colour(text, classes[offsets[i]:], from, to)
		return r
	}
}

// pairEdits pairs removed lines with the added ones that follow them, where there are as many of each.
func pairEdits(lines []line) map[int]int {
	partners := map[int]int{}
	for start := 0; start < len(lines); {
		middle := start
		for middle < len(lines) && lines[middle].New == 0 {
			middle++
		}
		end := middle
		for end < len(lines) && lines[end].Old == 0 {
			end++
		}
		for i := 0; middle-start == end-middle && start+i < middle; i++ {
			partners[start+i], partners[middle+i] = middle+i, start+i
		}
		start = max(end, start+1)
	}
	return partners
}

// difference returns the whole words of text between what it begins and ends with in common with other.
// It is empty if the two have too little in common for that to help.
func difference(text, other string) (from, to int) {
	inWord := func(s string, i int) bool {
		return i >= 0 && i < len(s) && (s[i] >= utf8.RuneSelf || unicode.IsLetter(rune(s[i])) || unicode.IsDigit(rune(s[i])))
	}
	shorter, tail := min(len(text), len(other)), 0
	for from < shorter && text[from] == other[from] {
		from++
	}
	for inWord(text, from-1) && (inWord(text, from) || inWord(other, from)) {
		from--
	}
	for from+tail < shorter && text[len(text)-1-tail] == other[len(other)-1-tail] {
		tail++
	}
	for inWord(text, len(text)-tail) && (inWord(text, len(text)-tail-1) || inWord(other, len(other)-tail-1)) {
		tail--
	}
	if 4*(len(strings.TrimSpace(text[:from]))+tail) < len(strings.TrimSpace(text)) {
		return 0, 0
	}
	return from, len(text) - tail
}

// colour returns text as HTML, with its classes as spans and text[from:to] marked.
func colour(text string, classes []syntax.Class, from, to int) template.HTML {
	var html strings.Builder
	for start, end := 0, 0; start < len(text); start = end {
		for end++; end < len(text) && (!utf8.RuneStart(text[end]) || classes[end] == classes[start] && end != from && end != to); {
			end++
		}
		piece := template.HTMLEscapeString(strings.Map(visible, text[start:end]))
		if classes[start] != syntax.Plain {
			piece = `<span class="` + string(rune(classes[start])) + `">` + piece + "</span>"
		}
		if from <= start && start < to {
			piece = "<mark>" + piece + "</mark>"
		}
		html.WriteString(piece)
	}
	return template.HTML(html.String())
}

// visible replaces the characters that could make code read otherwise than it runs.
func visible(r rune) rune {
	if r != '\t' && r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
		return utf8.RuneError
	}
	return r
}

// clip returns text, or its start and an ellipsis, in at most size bytes.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-len("…")], "") + "…"
}
