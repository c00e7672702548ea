package review

import (
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"github.com/socratic-shell/socratic-shell/backends/bundled/review/syntax"
)

// maxColumns keeps a table as small as its source suggests: every row is filled up to the width of the first.
const maxColumns = 24

// prose renders a model's Markdown. HTML in it stays text, and it can neither run nor load anything.
func prose(markdown string) (template.HTML, error) {
	source := []byte(strings.Map(visible, strings.ReplaceAll(markdown, "\r\n", "\n")))
	var out strings.Builder
	err := html.New(
		html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()),
		html.WithNodeRendererDecorators(map[ast.NodeKind]html.NodeRendererDecorator{
			ast.KindAutoLink:  replacedBy(renderLink),
			ast.KindCodeBlock: replacedBy(renderCode),
			ast.KindImage:     replacedBy(renderLink),
			ast.KindLink:      replacedBy(renderLink),
		}),
	).Render(&out, source, proseParser(markdown).Parse(source))
	return template.HTML(out.String()), err
}

// proseParser knows GitHub's Markdown but for HTML, <autolinks> and link definitions, which it leaves as they are written.
func proseParser(markdown string) parser.Parser {
	extensions := []parser.Extension{extension.NewStrikethroughParser(), extension.NewLinkifyParser()}
	if !slices.ContainsFunc(strings.Split(markdown, "\n"), func(line string) bool { return strings.Count(line, "|") > maxColumns }) {
		extensions = append(extensions, extension.NewTableParser())
	}
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewEmphasisParser(), 500)),
		parser.WithExtensions(extensions...))
}

// replacedBy has markup write what stands before and after a node's children, in place of the library's.
func replacedBy(markup func(node ast.Node, source []byte) (before, after string)) html.NodeRendererDecorator {
	return func(html.NodeRenderer) html.NodeRenderer {
		return html.NodeRendererFunc(func(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
			text, after := markup(node, source)
			if !entering {
				text = after
			}
			_, err := io.WriteString(w, text)
			return ast.WalkContinue, err
		})
	}
}

func renderCode(node ast.Node, source []byte) (before, after string) {
	block := node.(*ast.CodeBlock)
	language, _ := block.Language(source)
	code := block.Value.Str(source)
	return "<pre>" + string(colour(code, syntax.Classify(language, code), 0, 0)), "</pre>"
}

// renderLink leaves only the words of an image, and of a link that is not to the web.
func renderLink(node ast.Node, source []byte) (before, after string) {
	var target, label string
	switch link := node.(type) {
	case *ast.Link:
		target = link.Destination.Value(source)
	case *ast.AutoLink:
		target, label = link.Destination.Value(source), template.HTMLEscapeString(link.Label.Value(source))
	}
	if !strings.HasPrefix(target, "https://") && !strings.HasPrefix(target, "http://") {
		return label, ""
	}
	return `<a href="` + template.HTMLEscapeString(target) + `">` + label, "</a>"
}
