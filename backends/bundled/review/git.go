package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"github.com/dustin/go-humanize"
)

// Limits on what is read from git.
const (
	maxFile   = 4 << 20   // a larger file is listed like a binary one
	maxOutput = 64 << 20  // all changed files together
	maxLines  = 3_000_000 // of those and the files that have comments
)

var errTooManyLines = errors.New("the files hold more than 3 million lines; review a smaller range, or have git ignore generated files")

// repository runs git in one working tree.
type repository struct {
	root string
	env  []string // added to the environment
}

func openRepository(ctx context.Context, dir string) (repository, error) {
	root, err := repository{root: dir}.line(ctx, "rev-parse", "--show-toplevel")
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return repository{}, errors.New("git is not on PATH; install it to make reviews")
	case err != nil:
		return repository{}, fmt.Errorf("a review needs a git working tree, and %s is not in one: %w", dir, err)
	}
	return repository{root: filepath.FromSlash(root)}, nil
}

// run returns what a git command prints. The repository's hooks and file monitor stay off, and paths are not patterns.
func (r repository) run(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--literal-pathspecs", "--no-optional-locks",
		"-c", "core.hooksPath=" + os.DevNull,
		"-c", "core.fsmonitor=",
		"-c", "core.splitIndex=false",
		"-c", fmt.Sprint("core.bigFileThreshold=", maxFile),
	}, args...)...)
	cmd.Dir = r.root
	cmd.Env = append(append(os.Environ(), "GIT_DIFF_OPTS=", "GIT_TERMINAL_PROMPT=0"), r.env...)
	cmd.WaitDelay = time.Second
	var stdout boundedBuffer
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	switch {
	case stdout.full:
		return nil, fmt.Errorf("the changed files hold more than %s; review a smaller range, or have git ignore generated files", humanize.IBytes(maxOutput))
	case err != nil:
		return nil, fmt.Errorf("git %s: %w: %.500s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return stdout.data, nil
}

func (r repository) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, args...)
	return strings.TrimSuffix(string(out), "\n"), err
}

// boundedBuffer fails once it would hold more than maxOutput, which ends the command that writes to it.
type boundedBuffer struct {
	data []byte
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = len(b.data)+len(p) > maxOutput; b.full {
		return 0, io.ErrShortWrite
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// span is the two ends of a change, as object names. They are all that git is told of a range after it is resolved.
type span struct {
	base string
	head string // "" for the working tree
}

// resolve reads a range as git diff does. The empty range is all uncommitted work.
func (r repository) resolve(ctx context.Context, text string) (span, error) {
	var failure error
	commit := func(name string) string {
		id, err := r.commit(ctx, cmp.Or(name, "HEAD"))
		failure = cmp.Or(failure, err)
		return id
	}
	var s span
	if from, to, ok := strings.Cut(text, "..."); ok {
		if s = (span{commit(from), commit(to)}); failure == nil {
			if s.base, failure = r.line(ctx, "merge-base", s.base, s.head); failure != nil {
				failure = fmt.Errorf("the ends of %.100q have no common ancestor; compare them with two dots", text)
			}
		}
	} else if from, to, ok := strings.Cut(text, ".."); ok {
		s = span{commit(from), commit(to)}
	} else if only, ok := strings.CutSuffix(text, "^!"); ok {
		s.head = commit(only)
		s.base, _ = r.commit(ctx, s.head+"^") // the first commit has no parent
	} else if text != "" {
		s.base = commit(text)
	} else {
		s.base, _ = r.commit(ctx, "HEAD") // a new repository has none
	}
	if failure == nil && s.base == "" {
		s.base, failure = r.line(ctx, "hash-object", "-t", "tree", "--stdin") // the empty tree
	}
	return s, failure
}

func (r repository) commit(ctx context.Context, name string) (string, error) {
	if !strings.HasPrefix(name, "-") && !strings.HasPrefix(name, "^") {
		if id, err := r.line(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}"); err == nil {
			return id, nil
		}
	}
	return "", fmt.Errorf("%.100q is not a commit of this repository; give a range like main...HEAD or HEAD~2..HEAD, "+
		"or none for the uncommitted work", name)
}

// withNewFiles returns a view of the repository in which untracked files are about to be added, so that a diff shows
// them and knows a moved file for one. Its index and new objects are in scratch: the user's own stay as they are.
func (r repository) withNewFiles(ctx context.Context, scratch string) (repository, error) {
	paths, err := r.line(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index", "--git-path", "objects")
	if err != nil {
		return r, err
	}
	index, objects, _ := strings.Cut(paths, "\n")
	ownIndex, ownObjects := filepath.Join(scratch, "index"), filepath.Join(scratch, "objects")
	if err := errors.Join(
		copyIndex(index, ownIndex),
		os.MkdirAll(filepath.Join(ownObjects, "info"), 0o700),
		os.WriteFile(filepath.Join(ownObjects, "info", "alternates"), []byte(objects+"\n"), 0o600),
	); err != nil {
		return r, err
	}
	r.env = []string{"GIT_INDEX_FILE=" + ownIndex, "GIT_OBJECT_DIRECTORY=" + ownObjects}
	_, err = r.run(ctx, "add", "--intent-to-add", "--ignore-errors", "--ignore-removal", ".")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil // it passed over something that git cannot hold, such as a nested repository with no commit
	}
	return r, err
}

// copyIndex keeps the file's time, by which git knows which entries it must not take on trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// diff returns the changed files, each whole in one fragment. It uses git's plumbing, which the user's settings for
// git diff do not reach.
func (r repository) diff(ctx context.Context, s span) ([]*gitdiff.File, error) {
	options := []string{"--patch", fmt.Sprint("--unified=", maxFile), "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", s.base}
	args := append([]string{"diff-index"}, options...)
	if s.head != "" {
		args = append(append([]string{"diff-tree", "-r"}, options...), s.head)
	}
	patch, err := r.run(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	if bytes.Count(patch, []byte("\n")) > maxLines {
		return nil, errTooManyLines
	}
	files, _, err := gitdiff.Parse(bytes.NewReader(patch))
	return files, err
}

// read returns a file as it is at the head of s. A file that git ignores does not exist.
func (r repository) read(ctx context.Context, s span, path string) ([]byte, error) {
	if s.head != "" {
		return r.run(ctx, "cat-file", "blob", s.head+":"+path)
	}
	if _, err := r.run(ctx, "ls-files", "--error-unmatch", "--", path); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(r.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxOutput {
		return nil, fs.ErrNotExist
	}
	return root.ReadFile(path)
}
