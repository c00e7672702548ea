package review

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// Limits on a request.
const (
	maxComments = 500
	maxText     = 32 << 10  // bytes in the summary, and in each comment
	maxProse    = 256 << 10 // in all of them
)

// NewServer returns an MCP server that reviews the repository that holds dir, and keeps the pages in the home folder.
func NewServer(home, dir string) *mcp.Server {
	server := bundled.NewServer("review", "")
	bundled.AddTool(server, &mcp.Tool{
		Name: "review_create",
		Description: "Walk the user through a code change. Writes one HTML page with your summary, the highlighted diff and " +
			"your comments at their lines, and returns its path, which you should give the user. " +
			"Comment where a reader needs a reason, or should look twice.",
		Annotations: &mcp.ToolAnnotations{Title: "Create a review", DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, reviewer{home, dir}.create)
	return server
}

type request struct {
	Summary  string    `json:"summary" jsonschema:"what changed and why, in Markdown"`
	Title    string    `json:"title,omitempty" jsonschema:"a few words for the page's heading"`
	Comments []comment `json:"comments,omitempty" jsonschema:"remarks on file:line, in the order to read them"`
	Range    string    `json:"range,omitempty" jsonschema:"as for git diff: A..B, A...B, A^! (one commit), or A (from there to the working tree). By default all uncommitted work, new files included"`
}

type comment struct {
	File    string `json:"file" jsonschema:"its path from the repository's root; it need not have changed"`
	Line    int    `json:"line" jsonschema:"from 1, in the file after the change"`
	EndLine int    `json:"end_line,omitempty" jsonschema:"the last line, for a comment on several"`
	Old     bool   `json:"old,omitempty" jsonschema:"count lines in the file before the change, to comment on removed code"`
	Text    string `json:"text" jsonschema:"the comment, in Markdown"`
}

// Place returns the comment's file:line.
func (c comment) Place() string {
	place := fmt.Sprintf("%s:%d", c.File, c.Line)
	if c.EndLine != 0 && c.EndLine != c.Line {
		place += fmt.Sprintf("-%d", c.EndLine)
	}
	if c.Old {
		place += " (old)"
	}
	return place
}

type result struct {
	Path     string `json:"path" jsonschema:"the HTML page"`
	Markdown string `json:"markdown" jsonschema:"the review in short"`
}

func (r result) String() string { return "The review is at " + r.Path + "\n\n" + r.Markdown }

func (r request) check() error {
	longest, total := len(r.Summary), len(r.Summary)
	for _, c := range r.Comments {
		longest, total = max(longest, len(c.Text)), total+len(c.Text)
	}
	switch {
	case strings.TrimSpace(r.Summary) == "":
		return errors.New("the summary is empty; say what changed and why")
	case len(r.Comments) > maxComments:
		return fmt.Errorf("there are %d comments, and %d is the most; split the review", len(r.Comments), maxComments)
	case longest > maxText:
		return fmt.Errorf("the summary or a comment has %d bytes, and %d is the most; shorten it", longest, maxText)
	case total > maxProse:
		return fmt.Errorf("the summary and the comments have %d bytes, and %d is the most; split the review", total, maxProse)
	}
	return nil
}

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
	if within(root, dir) { // as when the user's home folder is itself a repository
		var err error
		if dir, err = os.MkdirTemp("", "socratic-shell-review-"); err != nil {
			return "", err
		}
	}
	name := fmt.Sprintf("%.50s-%s-%s.html", filepath.Base(root), time.Now().Format("20060102-150405"), strings.ToLower(rand.Text()[:6]))
	path := filepath.Join(dir, name)
	return path, home.WriteFile(path, html)
}

// within reports whether path, which need not exist, is at or below the folder root.
func within(root, path string) bool {
	for path != filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			relative, err := filepath.Rel(root, resolved)
			return err == nil && filepath.IsLocal(relative)
		}
		path = filepath.Dir(path)
	}
	return false
}
