package review

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

//go:embed page.html page.css
var assets embed.FS

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"prose":  prose,
		"plural": plural,
		"gist":   func(text string) string { return strings.NewReplacer("**", "", "`", "").Replace(gist(text)) },
		"base":   path.Base,
		"folder": func(file string) string { folder, _ := path.Split(file); return folder },
		"plus":   func(a, b int) int { return a + b },
	}).ParseFS(assets, "*"))
})

// page is a review, ready to be shown.
type page struct {
	Title, Summary string
	Project, Range string
	Ends           string // the commits that Range stood for
	Made           time.Time
	Changed        int // files
	Added, Removed int // lines
	Files          []shownFile
	Comments       []placed
}

type shownFile struct {
	*file
	Blocks []block
}

func newPage(in request, c *change, comments []placed) page {
	p := page{
		Summary:  strings.TrimSpace(in.Summary),
		Project:  filepath.Base(c.repo.root),
		Range:    cmp.Or(in.Range, "uncommitted work"),
		Ends:     fmt.Sprintf("%.8s → %s", c.span.base, cmp.Or(fmt.Sprintf("%.8s", c.span.head), "working tree")),
		Made:     time.Now(),
		Comments: comments,
	}
	p.Title = cmp.Or(gist(in.Title), "Review of "+p.Range)
	room := maxPageLines
	for _, f := range c.files {
		if f.Status != "unchanged" {
			p.Changed++
		}
		p.Added, p.Removed = p.Added+f.Added, p.Removed+f.Removed
		p.Files = append(p.Files, shownFile{f, layOut(f, &room)})
	}
	return p
}

func (p page) html() ([]byte, error) {
	var out bytes.Buffer
	err := pageTemplate().Execute(&out, p)
	return out.Bytes(), err
}

// markdown returns the review in a few lines, however large it is.
func (p page) markdown() string {
	const most = 20
	var out strings.Builder
	fmt.Fprintf(&out, "## %s\n\n%s\n\n%s changed, +%d -%d\n", p.Title, clip(p.Summary, 1000), plural(p.Changed, "file"), p.Added, p.Removed)
	rest := func(total int) {
		if total > most {
			fmt.Fprintf(&out, "- and %d more\n", total-most)
		}
	}
	for _, f := range p.Files[:min(most, p.Changed)] {
		fmt.Fprintf(&out, "- `%s` %s, +%d -%d\n", f.Path, f.Status, f.Added, f.Removed)
	}
	rest(p.Changed)
	if len(p.Comments) > 0 {
		fmt.Fprintf(&out, "\n%s\n", plural(len(p.Comments), "comment"))
	}
	for _, c := range p.Comments[:min(most, len(p.Comments))] {
		fmt.Fprintf(&out, "- `%s` %s\n", c.Place(), gist(c.Text))
	}
	rest(len(p.Comments))
	return out.String()
}

// gist returns the start of a text, on one line.
func gist(text string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(text), "\n\n")
	return clip(strings.Join(strings.Fields(paragraph), " "), 160)
}
