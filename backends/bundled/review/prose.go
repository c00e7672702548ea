package review

import (
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"sync"

	"github.com/socratic-shell/socratic-shell/backends/bundled/review/syntax"
)

// prose renders the Markdown that models write. All else stays text, HTML too, so it can neither run nor load anything.
// No library does it because each builds its tables when the program starts, which every hook would pay for.
func prose(markdown string) template.HTML {
	text := strings.Map(visible, strings.ReplaceAll(markdown, "\r\n", "\n"))
	w := proseWriter{markup: markdownMarkup()}
	w.blocks(strings.Split(text, "\n"), 0)
	return template.HTML(w.String())
}

// maxNesting is how deep lists and quotations go. Deeper ones stay text.
const maxNesting = 8

type markup struct{ fence, heading, rule, quote, item, divider, span *regexp.Regexp }

var markdownMarkup = sync.OnceValue(func() markup {
	return markup{
		fence:   regexp.MustCompile("^\\s*(```+|~~~+)\\s*([^\\s`]*)[^`]*$"),
		heading: regexp.MustCompile(`^#{1,6} +`),
		rule:    regexp.MustCompile(`^(---+|\*\*\*+)\s*$`),
		quote:   regexp.MustCompile(`^ *> ?`),
		item:    regexp.MustCompile(`^( *)(?:[-*+]|(\d{1,9})[.)]) +`),
		divider: regexp.MustCompile(`^[ :|-]*(- *:? *\||\| *:?-)[ :|-]*$`),
		// No span holds its own opening mark, so one that is never closed costs no more than the way to the next.
		span: regexp.MustCompile(strings.Join([]string{
			`\\(?P<text>[[:punct:]])`,
			"``(?P<code>(?:`?[^`])+)``|`(?P<code>[^`]+)`",
			`\*\*(?P<strong>[^\s*](?:\*?[^*])*\*?)\*\*`,
			`\B\*(?P<em>[^\s*](?:[^*]*[^\s*])?)\*\B|\b_(?P<em>[^\s_](?:[^_]*[^\s_])?)_\b`,
			`~~(?P<s>[^~]+)~~`,
			`!\[(?P<text>[^][]*)\]\([^\s()]*\)`,
			`\[(?P<a>[^][]+)\]\(((?:[^\s()]|\([^\s()]*\))*)\)`,
			"(?P<url>https?://[^\\s<>`]*[\\w/=])",
		}, "|")),
	}
})

type proseWriter struct {
	strings.Builder
	markup
}

func (w *proseWriter) blocks(lines []string, depth int) {
	for len(lines) > 0 {
		lines = lines[w.block(lines, depth):]
	}
}

// block writes what lines begin with, and returns how many of them that took.
func (w *proseWriter) block(lines []string, depth int) (taken int) {
	first := lines[0]
	// while returns the number of the first line from start on that does not belong.
	while := func(start int, belongs func(line string) bool) int {
		for start < len(lines) && belongs(lines[start]) {
			start++
		}
		return start
	}
	switch {
	case blank(first):
		return 1
	case w.fence.MatchString(first):
		fence := w.fence.FindStringSubmatch(first)
		end := while(1, func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), fence[1]) })
		code := strings.Join(lines[1:end], "\n")
		fmt.Fprintf(w, "<pre>%s</pre>", colour(code, syntax.Classify(fence[2], code), 0, 0))
		return min(end+1, len(lines))
	case w.heading.MatchString(first):
		w.element("h2", w.heading.ReplaceAllString(first, ""))
		return 1
	case w.rule.MatchString(first):
		w.WriteString("<hr>")
		return 1
	case depth < maxNesting && w.quote.MatchString(first):
		var quoted []string
		for _, line := range lines[:while(1, w.quote.MatchString)] {
			quoted = append(quoted, w.quote.ReplaceAllString(line, ""))
		}
		w.WriteString("<blockquote>")
		w.blocks(quoted, depth+1)
		w.WriteString("</blockquote>")
		return len(quoted)
	case depth < maxNesting && w.item.MatchString(first):
		return w.list(lines, depth)
	case len(lines) > 1 && w.divider.MatchString(lines[1]):
		taken = while(2, func(line string) bool { return strings.Contains(line, "|") })
		w.WriteString("<table>")
		w.row("th", first)
		for _, line := range lines[2:taken] {
			w.row("td", line)
		}
		w.WriteString("</table>")
		return taken
	}
	taken = 1
	for taken < len(lines) && !w.interrupts(lines[taken:]) {
		taken++
	}
	w.element("p", strings.Join(lines[:taken], "\n"))
	return taken
}

// interrupts reports whether lines end a paragraph.
func (w *proseWriter) interrupts(lines []string) bool {
	line := lines[0]
	return blank(line) || w.fence.MatchString(line) || w.heading.MatchString(line) || w.quote.MatchString(line) ||
		w.item.MatchString(line) || len(lines) > 1 && w.divider.MatchString(lines[1])
}

// list writes the items of one kind that lines begin with. An item holds the lines that are indented under it.
func (w *proseWriter) list(lines []string, depth int) (taken int) {
	start := w.item.FindStringSubmatch(lines[0])[2]
	opening, closing := "<ul>", "</ul>"
	if start != "" {
		opening, closing = `<ol start="`+start+`">`, "</ol>"
	}
	w.WriteString(opening)
	for taken < len(lines) {
		mark := w.item.FindStringSubmatch(lines[taken])
		if mark == nil || (mark[2] == "") != (start == "") {
			break
		}
		body := []string{lines[taken][len(mark[0]):]}
		for taken++; taken < len(lines) && (blank(lines[taken]) || indent(lines[taken]) > len(mark[1])); taken++ {
			body = append(body, lines[taken][min(indent(lines[taken]), len(mark[0])):])
		}
		w.WriteString("<li>")
		w.blocks(body, depth+1)
		w.WriteString("</li>")
	}
	w.WriteString(closing)
	return taken
}

func (w *proseWriter) row(cell, line string) {
	const bar = "\x00" // stands for \| meanwhile; visible has replaced any real one
	w.WriteString("<tr>")
	for text := range strings.SplitSeq(strings.Trim(strings.TrimSpace(strings.ReplaceAll(line, `\|`, bar)), "|"), "|") {
		w.element(cell, strings.TrimSpace(strings.ReplaceAll(text, bar, "|")))
	}
	w.WriteString("</tr>")
}

func (w *proseWriter) element(name, text string) {
	w.WriteString("<" + name + ">")
	w.spans(text)
	w.WriteString("</" + name + ">")
}

// spans writes running text. Of an image, and of a link that is not to the web, only the words are left.
func (w *proseWriter) spans(text string) {
	escaped := template.HTMLEscapeString
	done := 0
	for _, at := range w.span.FindAllStringSubmatchIndex(text, -1) {
		w.WriteString(escaped(text[done:at[0]]))
		done = at[1]
		group := 1
		for at[2*group] < 0 {
			group++
		}
		inner := text[at[2*group]:at[2*group+1]]
		switch name := w.span.SubexpNames()[group]; name {
		case "text":
			w.WriteString(escaped(inner))
		case "code":
			w.WriteString("<code>" + escaped(inner) + "</code>")
		case "url":
			fmt.Fprintf(w, `<a href="%s">%[1]s</a>`, escaped(inner))
		case "a":
			if target := text[at[2*group+2]:at[2*group+3]]; strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://") {
				w.WriteString(`<a href="` + escaped(target) + `">`)
				w.spans(inner)
				w.WriteString("</a>")
			} else {
				w.spans(inner)
			}
		default:
			w.element(name, inner)
		}
	}
	w.WriteString(escaped(text[done:]))
}

func blank(line string) bool { return strings.TrimSpace(line) == "" }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
