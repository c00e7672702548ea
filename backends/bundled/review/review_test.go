package review

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/backends/bundled/bundledtest"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

func TestMain(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// project is a repository with a review server of its own.
type project struct {
	bundledtest.Client
	t         *testing.T
	dir, home string
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir(), home: t.TempDir()}
	p.git("init", "-b", "main")
	p.Client = bundledtest.Connect(t, NewServer(p.home, p.dir))
	return p
}

func (p *project) git(args ...string) {
	p.t.Helper()
	cmd := exec.Command("git", append([]string{"-C", p.dir, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (p *project) write(name, text string) {
	path := filepath.Join(p.dir, name)
	p.check(os.MkdirAll(filepath.Dir(path), 0o700))
	p.check(os.WriteFile(path, []byte(text), 0o700))
}

func (p *project) commit() {
	p.git("add", "-A")
	p.git("commit", "-m", "step")
}

func (p *project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// review returns the page and the result for a request.
func (p *project) review(in request) (page string, out result) {
	p.t.Helper()
	if in.Summary == "" {
		in.Summary = "A summary."
	}
	text := p.Call("review_create", in, &out)
	wantIn(p.t, text, out.Path, out.Markdown)
	data, err := os.ReadFile(out.Path)
	p.check(err)
	return string(data), out
}

// snapshot returns every file of the repository, with those of git.
func (p *project) snapshot() map[string]string {
	files := map[string]string{}
	p.check(filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		files[path] = string(data)
		return err
	}))
	return files
}

func (p *project) wantNoPage() {
	p.t.Helper()
	if pages, _ := filepath.Glob(filepath.Join(p.home, "*", "*")); len(pages) > 0 {
		p.t.Errorf("written: %v", pages)
	}
}

// wantIn fails unless text holds these parts, in this order.
func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var ok bool
		if _, rest, ok = strings.Cut(rest, part); !ok {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text[strings.Index(text, "</style>")+1:])
		}
	}
}

func wantOut(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Errorf("%q should not be there: %.200s", part, text[at:])
		}
	}
}

func numbered(name string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s-%d.\n", name, i+1)
	}
	return text.String()
}

func TestToolDefinitions(t *testing.T) { newProject(t).SnapshotTools() }

func TestUncommittedWork(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", ".env\n")
	p.write("cart.go", "package cart\n\nconst tax = 19\n")
	p.write("gone.txt", "farewell\n")
	p.write("before.txt", numbered("moved", 5))
	p.write("calm.txt", numbered("calm", 600))
	p.commit()
	p.write("cart.go", "package cart\n\nconst tax = 21\n")
	p.write("staged.txt", "staged\r\n")
	p.git("add", "staged.txt")
	p.write("new dir/né w.txt", "fresh")
	p.write("image.png", "\x89PNG\x00\x01")
	p.write("empty", "")
	p.write(".env", "hunter2\n")
	p.git("init", "nested")
	p.check(os.Remove(filepath.Join(p.dir, "gone.txt")))
	p.check(os.Rename(filepath.Join(p.dir, "before.txt"), filepath.Join(p.dir, "after.txt")))
	before := p.snapshot()

	page, out := p.review(request{Comments: []comment{
		{File: "./cart.go", Line: 3, Text: "The new rate."},
		{File: filepath.Join(p.dir, "cart.go"), Line: 3, Old: true, Text: "The old rate."},
		{File: "new dir/né w.txt", Line: 1, Text: "On a new file."},
		{File: "gone.txt", Line: 1, Text: "On a deleted file."},
		{File: "after.txt", Line: 2, Text: "On a moved file."},
		{File: "calm.txt", Line: 300, EndLine: 302, Text: "On an unchanged file."},
	}})
	wantIn(t, page, "<main>", "before.txt → ", "moved-2.", "On a moved file.", "moved-3.",
		`<span class="k">const</span>`, `<mark><span class="l">19</span></mark>`, "The old rate.", ">21<", "The new rate.",
		"An empty file.", "farewell", "On a deleted file.", "A binary", "fresh", "On a new file.", "no line break", "staged</code>",
		"296 unchanged lines", "calm-302.", "On an unchanged file.", "calm-303.")
	wantOut(t, page, "hunter2", "calm-100.", "ZgotmplZ")
	wantIn(t, out.Markdown, "A summary.", "7 files changed, +3 -2", "`after.txt` renamed", "`cart.go:3` The new rate.", "`calm.txt:300-302`")
	if !home.Within(p.home, out.Path) || !maps.Equal(before, p.snapshot()) {
		t.Errorf("the repository was changed, or %s is not in the home folder", out.Path)
	}
}

func TestRanges(t *testing.T) {
	p := newProject(t)
	p.write("first", "1\n")
	_, out := p.review(request{})
	wantIn(t, out.Markdown, "`first` added")
	p.commit()
	wantIn(t, p.Fail("review_create", request{Summary: "s"}), "nothing to review")
	p.git("checkout", "-b", "topic")
	p.write("second", "2\n")
	p.commit()
	p.git("checkout", "main")
	p.write("third", "3\n")
	p.commit()
	p.write("fourth", "4\n")

	for gitRange, want := range map[string]string{
		"": "fourth", "HEAD": "fourth", "HEAD~1": "fourth third", "HEAD~1..": "third", "HEAD^!": "third", "HEAD~1^!": "first",
		"main...topic": "second", "main..topic": "second third",
	} {
		_, out := p.review(request{Range: gitRange})
		var got []string
		for _, match := range regexp.MustCompile("(?m)^- `(\\w+)`").FindAllStringSubmatch(out.Markdown, -1) {
			got = append(got, match[1])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q holds %v, want %s", gitRange, got, want)
		}
	}
	p.review(request{Range: "main...topic", Comments: []comment{{File: "first", Line: 1, Text: "exists at topic"}}})
	wantIn(t, p.Fail("review_create", request{Summary: "s", Range: "main...topic", Comments: []comment{{File: "third", Line: 1, Text: "x"}}}), "third:1")
}

func TestEveryMissingPlaceIsNamed(t *testing.T) {
	p := newProject(t)
	p.write(".gitignore", ".env\n")
	p.write(".env", "hunter2\n")
	p.write("dir/a.txt", "1\n2\n")
	p.write("a.bin", "\x00")
	text := p.Fail("review_create", request{Summary: "s", Comments: []comment{
		{File: "dir/a.txt", Line: 2, Text: "fine"},
		{File: "dir/a.txt", Line: 3, Text: "x"},
		{File: "dir/a.txt", Line: 0, Text: "x"},
		{File: "dir/a.txt", Line: 1, Old: true, Text: "x"},
		{File: "dir/a.txt", Line: 2, EndLine: 1, Text: "x"},
		{File: "b.txt", Line: 1, Text: "x"},
		{File: "dir", Line: 1, Text: "x"},
		{File: "dir/*.txt", Line: 1, Text: "x"},
		{File: ".env", Line: 1, Text: "x"},
		{File: ".git/config", Line: 1, Text: "x"},
		{File: "../outside", Line: 1, Text: "x"},
		{File: "a.bin", Line: 1, Text: "x"},
	}})
	wantIn(t, text, "comment 2, dir/a.txt:3: the file has 2 lines", "dir/a.txt:0: lines count from 1", "had 0 lines", "end_line is before",
		"b.txt:1: there is no such file", "dir:1: there is no", "dir/*.txt:1: there is no", ".env:1: there is no", ".git/config:1: there is no",
		"../outside:1: the file is outside", "a.bin:1: the file is binary")
	wantOut(t, text, "comment 1,")
	p.wantNoPage()
}

func TestPlacesAsPeopleSpellThem(t *testing.T) {
	p := newProject(t)
	p.write("a.txt", numbered("row", 9))
	arguments := func(comment string) json.RawMessage {
		return json.RawMessage(`{"summary": "s", "range": null, "comments": [{` + comment + `}]}`)
	}
	for comment, want := range map[string]string{
		`"file": "a.txt:2", "text": "x"`:                       "a.txt:2",
		`"file": "a.txt:2", "line": 2, "text": "x"`:            "a.txt:2",
		`"file": "a.txt:2:7", "line": null, "text": "x"`:       "a.txt:2",
		`"location": "a.txt:2-4", "comment": "x"`:              "a.txt:2-4",
		`"path": "a.txt#L2-L4", "body": "x"`:                   "a.txt:2-4",
		`"file": "a.txt", "line": "3", "text": "x"`:            "a.txt:3",
		`"file": "a.txt", "line": "3-5", "text": "x"`:          "a.txt:3-5",
		`"file": "a.txt:3-5", "line": "3", "text": "x"`:        "a.txt:3-5",
		`"file": "a.txt", "line": 3, "old": null, "text": "x"`: "a.txt:3",
	} {
		wantIn(t, p.Call("review_create", arguments(comment), nil), "`"+want+"` x")
	}
	for comment, want := range map[string]string{
		`"file": "a.txt:10", "text": "x"`:                         "a.txt:10: the file has 9 lines",
		`"file": "a.txt:2", "line": 3, "text": "x"`:               "no such file",
		`"file": "a.txt", "text": "x"`:                            "line",
		`"file": "a.txt", "line": "top", "text": "x"`:             "line",
		`"file": "a.txt", "line": 1, "side": "LEFT", "text": "x"`: "side",
	} {
		wantIn(t, p.Fail("review_create", arguments(comment)), want)
	}
}

func TestRangesAndSettingsRunNothing(t *testing.T) {
	p := newProject(t)
	p.write(".gitattributes", "*.txt diff=custom\n")
	p.write("-a.txt", "1\n")
	p.commit()
	p.write("-a.txt", "2\n")
	marker := filepath.ToSlash(filepath.Join(t.TempDir(), "ran"))
	p.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch '"+marker+"'\n")
	for _, key := range []string{"diff.external", "diff.custom.command", "diff.custom.textconv", "core.fsmonitor"} {
		p.git("config", key, ".git/hooks/post-index-change")
	}
	p.git("config", "diff.noprefix", "true")
	p.git("config", "color.ui", "always")

	for _, gitRange := range []string{"--output=" + marker, "HEAD..--output=" + marker, "HEAD --output=" + marker, "$(touch " + marker + ")", "nosuch...HEAD", "^HEAD"} {
		wantIn(t, p.Fail("review_create", request{Summary: "s", Range: gitRange}), "is not a commit")
	}
	p.wantNoPage()
	_, out := p.review(request{Comments: []comment{{File: "-a.txt", Line: 1, Text: "x"}}})
	wantIn(t, out.Markdown, "`-a.txt` modified, +1 -1")
	if _, err := os.Stat(marker); err == nil {
		t.Error("a program was run, or an option was taken")
	}
}

func TestTextStaysText(t *testing.T) {
	p := newProject(t)
	const markup = `<script>alert(1)</script><img src=x onerror=alert(1)>`
	p.write("a&b.html", markup+"\n\u202eevil\n")
	page, _ := p.review(request{
		Title:    markup,
		Summary:  markup + "\n\nA **bold** List<T>, [trap](javascript:alert(1)), ![pixel](https://example.com/p.png), [docs](https://example.com/\"x).\n\n```go\nvar x\n```",
		Comments: []comment{{File: "a&b.html", Line: 1, Text: "<div>\n" + markup + "\n</div>\n\nend"}},
	})
	wantOut(t, page, "<script", "<img", "<link", "<div>", "javascript:", "p.png", `"x)`, "url(", "\u202e")
	wantIn(t, page, "default-src 'none'", "<main>", "&lt;script&gt;", "<strong>bold</strong> List&lt;T&gt;", `<span class="k">var</span>`, "a&amp;b.html")
}

func TestLargeFileKeepsItsComments(t *testing.T) {
	p := newProject(t)
	p.write("big.txt", numbered("row", 3*maxFileLines)+strings.Repeat("é", maxLineBytes))
	page, _ := p.review(request{Comments: []comment{{File: "big.txt", Line: 3*maxFileLines + 1, Text: "Far down."}}})
	wantIn(t, page, "<main>", "row-1.", "too many to show", "éé…", "Far down.")
	wantOut(t, page, fmt.Sprintf("row-%d.", 2*maxFileLines))
}

func TestPageIsOutsideATreeThatHoldsTheHomeFolder(t *testing.T) {
	p := newProject(t)
	p.write("sub/a.txt", "1\n")
	p.Client = bundledtest.Connect(t, NewServer(filepath.Join(p.dir, ".socratic-shell"), filepath.Join(p.dir, "sub")))
	_, out := p.review(request{Comments: []comment{{File: "a.txt", Line: 1, Text: "From the session's directory."}}})
	defer os.RemoveAll(filepath.Dir(out.Path))
	if home.Within(p.dir, out.Path) {
		t.Errorf("%s is in the working tree", out.Path)
	}
	wantIn(t, out.Markdown, "`sub/a.txt:1`")
}

func TestRequestLimits(t *testing.T) {
	p := newProject(t)
	p.write("a.txt", "1\n")
	comments := func(count, size int) []comment {
		return slices.Repeat([]comment{{File: "a.txt", Line: 1, Text: strings.Repeat("x", size)}}, count)
	}
	wantIn(t, p.Fail("review_create", request{Summary: " "}), "summary is empty")
	wantIn(t, p.Fail("review_create", request{Summary: "s", Comments: comments(maxComments+1, 1)}), "501 comments")
	wantIn(t, p.Fail("review_create", request{Summary: "s", Comments: comments(1, maxText+1)}), "shorten it")
	wantIn(t, p.Fail("review_create", request{Summary: "s", Comments: comments(9, maxText)}), "split the review")
	p.wantNoPage()
}

func TestTooManyLines(t *testing.T) {
	p := newProject(t)
	p.write("a.txt", strings.Repeat("\n", maxLines+1))
	wantIn(t, p.Fail("review_create", request{Summary: "s"}), "3 million lines")
	p.write("a.txt", strings.Repeat("\n", maxFile+1)) // in the diff it now counts as binary
	wantIn(t, p.Fail("review_create", request{Summary: "s", Comments: []comment{{File: "a.txt", Line: 1, Text: "t"}}}), "3 million lines")
	p.wantNoPage()
}

func TestOutsideARepository(t *testing.T) {
	t.Parallel()
	client := bundledtest.Connect(t, NewServer(t.TempDir(), t.TempDir()))
	wantIn(t, client.Fail("review_create", request{Summary: "s"}), "needs a git working tree")
}

func TestDifference(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"total := price * count", "total := prize * count", "price"},
		{"call(a, b)", "call(a)", ", b"},
		{"größe = 1 + 2", "grüße = 1 + 2", "größe"},
		{"one thing entirely", "another matter", ""},
		{"same", "same", ""},
	} {
		if from, to := difference(c[0], c[1]); c[0][from:to] != c[2] {
			t.Errorf("%q beside %q marks %q, want %q", c[0], c[1], c[0][from:to], c[2])
		}
	}
}
