package control

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/inert"
)

const followEvery = 100 * time.Millisecond

// Log reads a backend's log, which all sessions write to. What it returns is safe to print.
type Log struct {
	path   string
	file   fs.FileInfo // the one that has been read up to offset, or nil
	offset int64
}

// LogOf returns a backend's log, which may not exist yet.
func LogOf(home, backend string) *Log { return &Log{path: backends.LogPath(home, backend)} }

// Exists reports whether anything has been logged.
func (l *Log) Exists() bool {
	_, err := os.Stat(l.path)
	return err == nil
}

// Tail returns the last lines, or with zero all that are kept.
func (l *Log) Tail(lines int) (string, error) {
	text, err := l.unread()
	start := len(text)
	for n := 0; start > 0 && (n < lines || lines == 0); n++ {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return inert.Log(string(text[start:])), err
}

// Follow prints what is logged after Tail, until ctx ends.
func (l *Log) Follow(ctx context.Context, out io.Writer) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followEvery):
		}
		text, err := l.unread()
		if err == nil && len(text) > 0 {
			_, err = io.WriteString(out, inert.Log(string(text)))
		}
		if err != nil {
			return err
		}
	}
}

// unread returns the whole lines that have come since the last time. No file stays open, as Windows could not rotate it.
func (l *Log) unread() (text []byte, err error) {
	if info, err := os.Stat(l.path); err != nil || l.file == nil || !os.SameFile(info, l.file) {
		if text, err = l.read(l.path + ".1"); err != nil {
			return nil, err
		}
	}
	more, err := l.read(l.path)
	return append(text, more...), err
}

func (l *Log) read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if l.file == nil || !os.SameFile(info, l.file) || info.Size() < l.offset {
		l.file, l.offset = info, 0
	}
	text, err := io.ReadAll(io.NewSectionReader(file, l.offset, info.Size()-l.offset))
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	l.offset += int64(len(text))
	return text, err
}
