package review

import (
	"html/template"
	"io"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"github.com/socratic-shell/socratic-shell/backends/bundled/review/syntax"
)

// prose renders Markdown. HTML in it stays text, so that it can neither run nor load anything.
func prose(markdown string) (template.HTML, error) {
	source := []byte(strings.ReplaceAll(markdown, "\r\n", "\n"))
	var out strings.Builder
	err := html.New(
		html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()),
		html.WithNodeRenderer(ast.KindCodeBlock, html.NodeRendererFunc(renderCode)),
		html.WithNodeRendererDecorators(map[ast.NodeKind]html.NodeRendererDecorator{
			ast.KindLink: onlyWebLinks, ast.KindAutoLink: onlyWebLinks, ast.KindImage: onlyWebLinks,
		}),
	).Render(&out, source, proseParser(markdown).Parse(source))
	return template.HTML(strings.Map(visible, out.String())), err // last, since an entity can spell any character
}

// proseParser knows GitHub's Markdown, less what would hide text from the reader: HTML and link definitions.
func proseParser(markdown string) parser.Parser {
	extensions := []parser.Extension{extension.NewStrikethroughParser(), extension.NewLinkifyParser()}
	if mostCells(markdown) <= 4*len(markdown) {
		extensions = append(extensions, extension.NewTableParser())
	}
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			parser.NewBlockquoteParser(), parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(
			parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(), parser.NewEmphasisParser())...),
		parser.WithExtensions(extensions...),
	)
}

// mostCells bounds the cells in a text's tables. Short rows are filled up, so that a few kilobytes can ask for millions.
func mostCells(markdown string) int {
	rows, columns := 0, 0
	for line := range strings.Lines(markdown) {
		rows, columns = rows+1, max(columns, strings.Count(line, "|"))
	}
	return rows * columns
}

func inOrder[T any](parsers ...T) (ranked []util.PrioritizedValue[T]) {
	for i, p := range parsers {
		ranked = append(ranked, util.Prioritized(p, i))
	}
	return ranked
}

func renderCode(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (_ ast.WalkStatus, err error) {
	if block := node.(*ast.CodeBlock); entering {
		language, _ := block.Language(source)
		code := block.Value.Str(source)
		_, err = io.WriteString(w, "<pre>"+string(colour(code, syntax.Classify(language, code), 0, 0))+"</pre>\n")
	}
	return ast.WalkContinue, err
}

// onlyWebLinks leaves only the words of an image, and of a link that is not to the web.
func onlyWebLinks(usual html.NodeRenderer) html.NodeRenderer {
	return html.NodeRendererFunc(func(w io.Writer, source []byte, node ast.Node, entering bool, rc renderer.Context) (_ ast.WalkStatus, err error) {
		var target, label string
		switch link := node.(type) {
		case *ast.Link:
			target = link.Destination.Value(source)
		case *ast.AutoLink:
			target, label = link.Destination.Value(source), link.Text.Value(source)
		}
		if strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://") {
			return usual.Render(w, source, node, entering, rc)
		}
		if entering {
			_, err = io.WriteString(w, template.HTMLEscapeString(label))
		}
		return ast.WalkContinue, err
	})
}
