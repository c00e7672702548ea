package backends

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
)

const (
	maxLogSize  = 2 << 20 // then the file becomes NAME.log.1, replacing the one before
	maxLineSize = 4 << 10
	tailSize    = 2 << 10
	tailLines   = 12
)

// LogPath returns the file that every session's runs of a backend log to.
func LogPath(home, backend string) string {
	return filepath.Join(home, "logs", url.QueryEscape(backend)+".log")
}

// logFile takes a server's stderr and the router's notes on it. Secrets are masked before anything is kept.
type logFile struct {
	path string
	mask func(string) string

	mu   sync.Mutex
	line []byte // the unfinished line of stderr, less its middle if it is long
	tail string // the end of this run's stderr
}

func newLogFile(home string, def *config.Backend) *logFile {
	return &logFile{path: LogPath(home, def.Name), mask: def.Mask}
}

// Write takes stderr. It never fails: a server must not stall because its log cannot be written.
func (l *logFile) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var lines []byte
	for piece := range bytes.Lines(data) {
		// More is kept than will be shown, so that a secret which crosses a cut is still whole when it is masked.
		const kept = 4 * maxLineSize
		l.line = append(l.line, piece...)
		if len(l.line) > 2*kept {
			l.line = append(l.line[:kept], l.line[len(l.line)-kept:]...)
		}
		if piece[len(piece)-1] == '\n' {
			lines = append(append(lines, bytes.TrimRight(l.line, "\r\n")...), '\n')
			l.line = l.line[:0]
		}
	}
	if len(lines) > 0 {
		text := l.clean(string(lines))
		l.tail += text
		l.tail = strings.Clone(l.tail[max(0, len(l.tail)-tailSize):])
		l.append(text)
	}
	return len(data), nil
}

// clean masks text and cuts the middle out of long lines: after a progress bar, the error is at the end.
func (l *logFile) clean(text string) string {
	var out strings.Builder
	for line := range strings.Lines(l.mask(text)) {
		if len(line) > maxLineSize {
			line = line[:maxLineSize/2] + "…" + line[len(line)-maxLineSize/2:]
		}
		out.WriteString(line)
	}
	return out.String()
}

// begin marks the start of a process.
func (l *logFile) begin() {
	l.note("starting")
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail, l.line = "", nil
}

// end marks its exit.
func (l *logFile) end() {
	l.mu.Lock()
	unfinished := len(l.line) > 0
	l.mu.Unlock()
	if unfinished {
		_, _ = l.Write([]byte("\n"))
	}
}

// note writes a line of the router's own.
func (l *logFile) note(format string, args ...any) {
	line := l.clean(fmt.Sprintf("[socratic-shell %s] %s\n", time.Now().Format(time.DateTime), fmt.Sprintf(format, args...)))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.append(line)
}

// append opens the file anew each time, since another session may have rotated it.
func (l *logFile) append(text string) {
	if info, err := os.Stat(l.path); err != nil {
		_ = os.MkdirAll(filepath.Dir(l.path), 0o700)
	} else if info.Size() > maxLogSize {
		_ = os.Rename(l.path, l.path+".1")
	}
	if file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(text)
		_ = file.Close()
	}
}

// lastLines returns the end of the last process's stderr.
func (l *logFile) lastLines() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := l.tail + l.clean(string(l.line))
	lines := strings.Split(strings.TrimSpace(text[max(0, len(text)-tailSize):]), "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(0, len(lines)-tailLines):], "\n"), "")
}
