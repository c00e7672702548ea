package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// change is the files that differ across a span, and those that only have comments.
type change struct {
	repo  repository
	span  span
	dir   string // the session's directory
	files []*file
}

// file is both versions of a file, as one run of lines.
type file struct {
	Path           string
	OldPath        string // set if it was renamed
	Status         string // added, deleted, renamed, modified or unchanged
	Remark         string // what the lines do not show
	Added, Removed int
	lines          []line
}

// line is a line of either version of a file, or of both.
type line struct {
	Old, New int // its number in each version, or 0
	Comments []placed
	text     string
	noted    bool // a comment is about it
}

func (l line) changed() bool { return l.Old == 0 || l.New == 0 }

// placed is a comment whose place exists.
type placed struct {
	comment
	Number int // from 1, in the order given
}

// readChange diffs a range in the repository that holds dir. The change needs the folder scratch while it is in use.
func readChange(ctx context.Context, dir, gitRange, scratch string) (c *change, err error) {
	c = new(change)
	if c.dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	if c.repo, err = openRepository(ctx, dir); err != nil {
		return nil, err
	}
	if c.span, err = c.repo.resolve(ctx, gitRange); err != nil {
		return nil, err
	}
	if c.span.head == "" {
		if c.repo, err = c.repo.withNewFiles(ctx, scratch); err != nil {
			return nil, err
		}
	}
	diffs, err := c.repo.diff(ctx, c.span)
	for _, diff := range diffs {
		c.files = append(c.files, fileOf(diff))
	}
	return c, err
}

func fileOf(diff *gitdiff.File) *file {
	f := &file{Path: cmp.Or(diff.NewName, diff.OldName), Status: "modified"}
	switch {
	case diff.IsNew:
		f.Status = "added"
	case diff.IsDelete:
		f.Status = "deleted"
	case diff.IsRename:
		f.Status, f.OldPath = "renamed", diff.OldName
	}
	switch {
	case diff.IsBinary:
		f.Remark = "A binary or very large file."
	case diff.OldMode != 0 && diff.NewMode != 0 && diff.OldMode != diff.NewMode:
		f.Remark = fmt.Sprintf("Its mode changed from %o to %o.", diff.OldMode, diff.NewMode)
	case len(diff.TextFragments) == 0 && !diff.IsRename:
		f.Remark = "An empty file."
	}
	for _, fragment := range diff.TextFragments {
		f.Added, f.Removed = f.Added+int(fragment.LinesAdded), f.Removed+int(fragment.LinesDeleted)
		before, after := int(fragment.OldPosition), int(fragment.NewPosition)
		for _, from := range fragment.Lines {
			l := line{text: lineText(from.Line)}
			if from.Old() {
				l.Old, before = before, before+1
			}
			if from.New() {
				l.New, after = after, after+1
			}
			if from.NoEOL() && from.Op == gitdiff.OpAdd {
				f.Remark = cmp.Or(f.Remark, "Its last line has no line break.")
			}
			f.lines = append(f.lines, l)
		}
	}
	return f
}

func lineText(raw string) string {
	return strings.ToValidUTF8(strings.TrimRight(raw, "\r\n"), "\uFFFD")
}

// place puts each comment at its line. If any place does not exist, the error names all such.
func (c *change) place(ctx context.Context, comments []comment) ([]placed, error) {
	var all []placed
	var faults []string
	for i, given := range comments {
		p := placed{given, i + 1}
		if err := c.placeOne(ctx, &p); err != nil {
			faults = append(faults, fmt.Sprintf("- comment %d, %.300s: %v", p.Number, given.Place(), err))
		}
		all = append(all, p)
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("no review was written; correct these comments and call again:\n%s", strings.Join(faults, "\n"))
	}
	return all, nil
}

func (c *change) placeOne(ctx context.Context, p *placed) error {
	last := cmp.Or(p.EndLine, p.Line)
	switch {
	case strings.TrimSpace(p.Text) == "":
		return errors.New("it has no text")
	case p.Line < 1:
		return errors.New("lines count from 1")
	case last < p.Line:
		return errors.New("end_line is before line")
	}
	f, err := c.find(ctx, p.File)
	if err != nil {
		return err
	}
	p.File, p.Old = f.Path, p.Old || f.Status == "deleted"

	count := 0
	for i := range f.lines {
		l := &f.lines[i]
		number := l.New
		if p.Old {
			number = l.Old
		}
		count = max(count, number)
		l.noted = l.noted || p.Line <= number && number <= last
		if number == last {
			l.Comments = append(l.Comments, *p)
			return nil
		}
	}
	if p.Old {
		return fmt.Errorf("before the change, the file had %s", plural(count, "line"))
	}
	return fmt.Errorf("the file has %s", plural(count, "line"))
}

// find returns the file of that name with its lines, whether it changed or not. A name is absolute, or relative to the
// repository's root or else to the session's directory.
func (c *change) find(ctx context.Context, name string) (*file, error) {
	places := []string{filepath.Join(c.repo.root, name), filepath.Join(c.dir, name)}
	if filepath.IsAbs(name) {
		places = []string{name}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(name)); err == nil {
			places = append(places, filepath.Join(dir, filepath.Base(name)))
		}
	}
	failure := errors.New("the file is outside the repository")
	for _, place := range slices.Compact(places) {
		path, err := filepath.Rel(c.repo.root, place)
		if err != nil || !filepath.IsLocal(path) {
			continue
		}
		path = filepath.ToSlash(path)
		f := c.listed(path)
		if f != nil && (len(f.lines) > 0 || f.Status == "deleted") {
			return f, nil
		}
		if f != nil {
			path = f.Path
		}
		text, err := c.repo.read(ctx, c.span, path)
		if err != nil {
			failure = errors.New("there is no such file at the end of this range, or git ignores it")
			continue
		}
		if bytes.IndexByte(text, 0) >= 0 {
			return nil, errors.New("the file is binary, and has no lines")
		}
		lines := bytes.Count(text, []byte("\n"))
		for _, other := range c.files {
			lines += len(other.lines)
		}
		if lines > maxLines {
			return nil, errTooManyLines
		}
		if f == nil {
			f = &file{Path: path, Status: "unchanged"}
			c.files = append(c.files, f)
		}
		for raw := range strings.Lines(string(text)) {
			f.lines = append(f.lines, line{Old: len(f.lines) + 1, New: len(f.lines) + 1, text: lineText(raw)})
		}
		return f, nil
	}
	return nil, failure
}

// listed returns the file that has or had this path. A file that became a link is listed twice, and the later counts.
func (c *change) listed(path string) (found *file) {
	for _, f := range c.files {
		if f.Path == path || found == nil && f.OldPath == path {
			found = f
		}
	}
	return found
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
