package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

const (
	pollInterval = 500 * time.Millisecond
	settleTime   = 200 * time.Millisecond  // how long changed files must stay as they are
	vanishTime   = 2000 * time.Millisecond // the same, if one was emptied or removed
)

// Watch calls apply whenever a file that the config was read from has changed and settled: with the new config, or with the
// error that keeps it from loading. It returns nil when ctx ends. Given a Config's Source, it misses nothing since that load.
//
// It compares the files' contents on a timer. That sees every way of saving (renames, links swapped further up the path,
// network mounts, folders that do not exist yet), where change notices do not.
func Watch(ctx context.Context, source Source, apply func(*Config, error)) error {
	seen := source.seen
	if seen == nil {
		quiet := source
		quiet.SkipKeyring = true
		l, err := newLoader(quiet)
		if err != nil {
			return err
		}
		_, _ = l.load() // only to learn its inputs
		seen = l.inputs
	}
	for sleep(ctx, pollInterval) {
		if !settle(ctx, seen) {
			continue
		}
		l, err := newLoader(source)
		if err != nil {
			return err
		}
		config, err := l.load()
		if !l.inputs.same(l.inputs.again()) { // another save has begun
			continue
		}
		seen = l.inputs
		apply(config, err)
	}
	return nil
}

// settle reports whether the files differ from seen, once they have stopped changing.
func settle(ctx context.Context, seen inputs) bool {
	now := seen.again()
	for still := time.Duration(0); !now.same(seen); {
		if still >= vanishTime || still >= settleTime && !now.lost(seen) {
			return true
		}
		if !sleep(ctx, settleTime/2) {
			break
		}
		still += settleTime / 2
		if next := now.again(); !next.same(now) {
			now, still = next, 0
		}
	}
	return false
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// inputs are the files that a load read or looked for, by path.
type inputs map[string]input

type input struct {
	raw []byte
	err error
}

var errIrregular = errors.New("not a regular file")

// note reads a regular file. Anything else, such as a pipe, might never end.
func (in inputs) note(path string) input {
	var found input
	if info, err := os.Stat(path); err != nil {
		found.err = err
	} else if !info.Mode().IsRegular() {
		found.err = fmt.Errorf("%s is %w", path, errIrregular)
	} else {
		found.raw, found.err = textfile.ReadRaw(path, maxFileSize)
	}
	in[path] = found
	return found
}

// read is note for a file that the user named, and which may be a pipe. A pipe is never seen to change.
func (in inputs) read(path string) ([]byte, error) {
	found := in.note(path)
	if errors.Is(found.err, errIrregular) {
		return textfile.ReadRaw(path, maxFileSize)
	}
	return found.raw, found.err
}

func (in inputs) again() inputs {
	now := make(inputs, len(in))
	for path := range in {
		now.note(path)
	}
	return now
}

func (in inputs) same(other inputs) bool {
	return maps.EqualFunc(in, other, func(a, b input) bool { return bytes.Equal(a.raw, b.raw) && (a.err == nil) == (b.err == nil) })
}

// lost reports whether a file that held something before is now empty or gone.
func (in inputs) lost(before inputs) bool {
	for path, now := range in {
		if len(now.raw) == 0 && len(before[path].raw) > 0 {
			return true
		}
	}
	return false
}
