package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// maxFileSize bounds each file that a load reads. A thousand backends take about a hundredth of it.
const maxFileSize = 16 << 20

// inputs are the files that a load read or looked for, by path.
type inputs map[string]input

type input struct {
	raw   []byte
	err   error
	info  os.FileInfo // nil if it was written so lately that a second write might leave the same time
	piped []byte      // what came out of a pipe, which cannot be read twice
}

var errIrregular = errors.New("not a regular file")

// look reads a regular file, unless it is as it was before. Anything else, such as a pipe, might never end.
func look(path string, before input) input {
	const coarsestClock = 2 * time.Second // FAT's
	info, err := os.Stat(path)
	switch was := before.info; {
	case err != nil:
		return input{err: err}
	case !info.Mode().IsRegular():
		return input{err: fmt.Errorf("%s is %w", path, errIrregular), piped: before.piped}
	case was != nil && os.SameFile(was, info) && was.Size() == info.Size() && was.ModTime().Equal(info.ModTime()):
		return before
	}
	raw, err := textfile.ReadRaw(path, maxFileSize)
	if err != nil || time.Since(info.ModTime()) < coarsestClock {
		info = nil
	}
	return input{raw: raw, err: err, info: info}
}

// note reads a file as an input of this load.
func (l *loader) note(path string) input {
	found, ok := l.inputs[path]
	if !ok {
		found = look(path, l.earlier[path])
		l.inputs[path] = found
	}
	return found
}

// read is note for a file that the user named, and which may be a pipe.
func (l *loader) read(path string) (raw []byte, err error) {
	found := l.note(path)
	if !errors.Is(found.err, errIrregular) {
		return found.raw, found.err
	}
	if found.piped == nil {
		found.piped, err = textfile.ReadRaw(path, maxFileSize)
		l.inputs[path] = found
	}
	return found.piped, err
}

func (in inputs) again() inputs {
	now := make(inputs, len(in))
	for path, before := range in {
		now[path] = look(path, before)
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
