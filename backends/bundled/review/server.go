package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// NewServer returns an MCP server that reviews the repository that holds dir, and keeps the pages in the home folder.
func NewServer(home, dir string) *mcp.Server {
	server := bundled.NewServer("review", "")
	server.AddReceivingMiddleware(forgiving)
	bundled.AddTool(server, &mcp.Tool{
		Name: "review_create",
		Description: "Walk the user through a code change. Writes one HTML page with your summary, the highlighted diff and " +
			"your comments at their lines, and returns its path, which you should give the user. " +
			"Comment where a reader needs a reason, or should look twice.",
		InputSchema: requestSchema(),
		Annotations: &mcp.ToolAnnotations{Title: "Create a review", DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, reviewer{home, dir}.create)
	return server
}

type result struct {
	Path     string `json:"path" jsonschema:"the HTML page"`
	Markdown string `json:"markdown" jsonschema:"the review in short"`
}

func (r result) String() string { return "The review is at " + r.Path + "\n\n" + r.Markdown }

type reviewer struct{ home, dir string }

func (r reviewer) create(ctx context.Context, in request) (result, error) {
	if err := in.check(); err != nil {
		return result{}, err
	}
	scratch, err := os.MkdirTemp("", "socratic-shell-git-")
	if err != nil {
		return result{}, err
	}
	defer os.RemoveAll(scratch)

	in.Range = strings.TrimSpace(in.Range)
	c, err := readChange(ctx, r.dir, in.Range, scratch)
	if err != nil {
		return result{}, err
	}
	comments, err := c.place(ctx, in.Comments)
	if err != nil {
		return result{}, err
	}
	if len(c.files) == 0 {
		return result{}, fmt.Errorf("there is nothing to review in %s; give a range such as HEAD^! for the last commit, "+
			"or main...HEAD for a branch", cmp.Or(in.Range, "the uncommitted work"))
	}
	p := newPage(in, c, comments)
	html, err := p.html()
	if err != nil {
		return result{}, err
	}
	path, err := r.save(c.repo.root, html)
	return result{Path: path, Markdown: p.markdown()}, err
}

// save writes a page under a new name, outside the working tree at root.
func (r reviewer) save(root string, html []byte) (string, error) {
	dir := filepath.Join(r.home, "reviews")
	if home.Within(root, dir) { // as when the user's home folder is itself a repository
		var err error
		if dir, err = os.MkdirTemp("", "socratic-shell-review-"); err != nil {
			return "", err
		}
	}
	name := fmt.Sprintf("%.50s-%s-%s.html", filepath.Base(root), time.Now().Format("20060102-150405"), strings.ToLower(rand.Text()[:6]))
	path := filepath.Join(dir, name)
	return path, home.WriteFile(path, html)
}
