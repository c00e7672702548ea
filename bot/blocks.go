package bot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"
)

// sectionBytes leaves room for two marks within the 3000 characters that Slack takes in a section.
const sectionBytes = 2900

// inert is text in which Slack finds no mention and no link.
func inert(text string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.MarkdownType, Text: slackutilsx.EscapeMessage(text), Verbatim: true}
}

func section(text string) slack.Block { return slack.NewSectionBlock(inert(text), nil, nil) }

// aside is a line of small print.
func aside(text string) slack.Block { return slack.NewContextBlock("", inert(text)) }

// plain is a label of at most limit characters.
func plain(text string, limit int) *slack.TextBlockObject {
	if runes := []rune(text); len(runes) > limit {
		text = string(runes[:limit-1]) + "…"
	} else if strings.TrimSpace(text) == "" {
		text = "(blank)"
	}
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: text}
}

// codeSections shows JSON so that none of it can hide: backticks and invisible characters are written as escapes.
func codeSections(value json.RawMessage) []slack.Block {
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // it was checked
	var shown strings.Builder
	for _, r := range compact.String() {
		if r != '`' && unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return sections(shown.String(), "```")
}

// sections cuts text into as many sections as it needs, each between two marks.
func sections(text, mark string) []slack.Block {
	var blocks []slack.Block
	start, size := 0, 0
	for at, r := range text {
		if size >= sectionBytes {
			blocks, start, size = append(blocks, section(mark+text[start:at]+mark)), at, 0
		}
		size += len(slackutilsx.EscapeMessage(string(r)))
	}
	return append(blocks, section(mark+text[start:]+mark))
}
