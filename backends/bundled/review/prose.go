package review

import (
	"html/template"
	"strings"

	"github.com/russross/blackfriday/v2"

	"github.com/socratic-shell/socratic-shell/backends/bundled/review/syntax"
)

// prose renders a model's Markdown. HTML in it stays text, and it can neither run nor load anything.
//
// The library only parses. Its own renderer lets through all that it is not told to stop, and its table of entities
// would be built each time the program starts.
func prose(markdown string) template.HTML {
	const extensions = blackfriday.NoIntraEmphasis | blackfriday.Tables | blackfriday.FencedCode | blackfriday.Autolink |
		blackfriday.Strikethrough | blackfriday.SpaceHeadings | blackfriday.NoEmptyLineBeforeBlock
	source := strings.ReplaceAll(markdown, "\r\n", "\n") + "\n"
	var html strings.Builder
	blackfriday.New(blackfriday.WithExtensions(extensions)).Parse([]byte(source)).Walk(
		func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
			name, attributes := element(node)
			if entering && name != "" {
				html.WriteString("<" + name + attributes + ">")
			}
			if text := string(node.Literal); entering {
				html.WriteString(string(colour(text, syntax.Classify(string(node.Info), text), 0, 0)))
			}
			if name != "" && name != "br" && name != "hr" && (!entering || !node.IsContainer()) {
				html.WriteString("</" + name + ">")
			}
			return blackfriday.GoToNext
		})
	return template.HTML(html.String())
}

// element returns the HTML element for a node, or none if only its text is shown.
func element(node *blackfriday.Node) (name, attributes string) {
	switch node.Type {
	case blackfriday.Paragraph:
		name = "p"
	case blackfriday.Heading:
		name = "h2"
	case blackfriday.BlockQuote:
		name = "blockquote"
	case blackfriday.List:
		if name = "ul"; node.ListFlags&blackfriday.ListTypeOrdered != 0 {
			name = "ol"
		}
	case blackfriday.Item:
		name = "li"
	case blackfriday.Emph:
		name = "em"
	case blackfriday.Strong:
		name = "strong"
	case blackfriday.Del:
		name = "s"
	case blackfriday.Code:
		name = "code"
	case blackfriday.CodeBlock, blackfriday.HTMLBlock:
		name = "pre"
	case blackfriday.Table:
		name = "table"
	case blackfriday.TableRow:
		name = "tr"
	case blackfriday.TableCell:
		if name = "td"; node.IsHeader {
			name = "th"
		}
	case blackfriday.Hardbreak:
		name = "br"
	case blackfriday.HorizontalRule:
		name = "hr"
	case blackfriday.Link:
		if target := string(node.Destination); strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://") {
			return "a", ` rel="noreferrer" href="` + template.HTMLEscapeString(target) + `"`
		}
	}
	return name, ""
}
