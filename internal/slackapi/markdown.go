package slackapi

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf16"
)

// maxMarkdown is the most characters that Slack takes in one message of Markdown.
const maxMarkdown = 12000

// groupToken matches the start of each token that could notify many people, and, to spare them, HTML's look-alikes.
var groupToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<!(?i:--|doctype\s|\[CDATA\[)|<!|<@S[A-Z0-9]`) })

// Neutralise makes text unable to notify a channel or a group: the token is shown instead. Mentions of one person stay.
func Neutralise(text string) string {
	return groupToken().ReplaceAllStringFunc(text, func(match string) string {
		if match != "<!" && match[1] == '!' {
			return match
		}
		return "&lt;" + match[1:]
	})
}

// split cuts Markdown into parts of at most limit characters, at a paragraph if it can, else at a line, else at a space.
// A code fence that is cut is closed, and opened again in the next part.
func split(markdown string, limit int) []string {
	var parts []string
	room := limit / 8 // a fence line longer than this is taken for text, so that reopening one always leaves room
	for len(prefix(markdown, limit)) < len(markdown) {
		part, rest := cut(markdown, limit)
		opening, closing := openFence(part, room)
		if opening != "" {
			part, rest = cut(markdown, limit-room-1)
			opening, closing = openFence(part, room)
		}
		if opening != "" {
			part, rest = part+"\n"+closing, opening+"\n"+rest
		}
		if strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
		markdown = rest
	}
	if strings.TrimSpace(markdown) != "" {
		parts = append(parts, markdown)
	}
	return parts
}

// cut divides text at the best break that leaves the first part between a quarter of limit and all of it.
func cut(text string, limit int) (part, rest string) {
	head, least := prefix(text, limit), len(prefix(text, limit/4))
	for _, gap := range []string{"\n\n", "\n", " "} {
		if at := strings.LastIndex(head, gap); at > least {
			return text[:at], text[at+len(gap):]
		}
	}
	return head, text[len(head):]
}

// prefix returns as much of text as fits in limit UTF-16 units, the strictest way to count characters.
func prefix(text string, limit int) string {
	for at, r := range text {
		if limit -= utf16.RuneLen(r); limit < 0 && at > 0 {
			return text[:at]
		}
	}
	return text
}

// openFence returns the line that opened a code fence which is still open at the end of text, and the line that would close it.
func openFence(text string, longest int) (opening, closing string) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		bare := strings.TrimLeft(line, " \t")
		if len(line) > longest || !strings.HasPrefix(bare, "```") && !strings.HasPrefix(bare, "~~~") {
			continue
		}
		info := strings.TrimLeft(bare, bare[:1])
		switch {
		case opening == "" && !strings.Contains(info, "`"):
			opening, closing = line, strings.TrimSuffix(line, info)
		case opening != "" && info == "" && strings.HasPrefix(bare, strings.TrimSpace(closing)):
			opening, closing = "", ""
		}
	}
	return opening, closing
}
