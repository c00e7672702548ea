package usage

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

const (
	maxFileSize = 512 << 10
	maxFolded   = 8000 // lines
	keepFor     = 31 * day
	day         = 24 * time.Hour
)

// files are the records of one home folder. Every process appends to current, with no lock. When that is full it becomes
// previous, so a late append still counts; and the previous one, which nobody has open by then, is summed into folded.
type files struct{ current, previous, folded, lock string }

func filesOf(home string) files {
	in := func(name string) string { return filepath.Join(home, "usage", name) }
	return files{in("calls.jsonl"), in("calls.1.jsonl"), in("folded.jsonl"), in("lock")}
}

func (f files) append(tallies []Tally) error {
	if err := os.MkdirAll(filepath.Dir(f.current), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(f.current, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(encode(tallies))
	if err = errors.Join(err, file.Close()); err != nil || !f.isFull() {
		return err
	}
	return f.rotate()
}

func (f files) isFull() bool {
	info, err := os.Stat(f.current)
	return err == nil && info.Size() > maxFileSize
}

func (f files) rotate() error {
	lock := flock.New(f.lock)
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked || !f.isFull() { // another process does it, or a later flush
		return err
	}
	folded, err := readTallies(f.folded)
	previous, again := readTallies(f.previous)
	if err = cmp.Or(err, again); err != nil {
		return err
	}
	if previous != nil {
		if err := home.WriteFile(f.folded, encode(fold(append(folded, previous...), time.Now()))); err != nil {
			return err
		}
		if err := os.Remove(f.previous); err != nil {
			return err
		}
	}
	return os.Rename(f.current, f.previous)
}

// fold sums tallies up as coarsely as every Span that covers them allows. If they are still too many, the oldest go.
func fold(tallies []Tally, now time.Time) []Tally {
	all := sums{}
	for i, t := range tallies {
		age, step := now.Sub(t.Time), day
		for _, span := range [...]Span{Day, Hour} {
			if age <= span.length() {
				step = span.Step
			}
		}
		if age <= keepFor {
			all.add(group{t.Time.Truncate(step).Unix(), t.Backend, t.Tool}, &tallies[i])
		}
	}
	var folded []Tally
	for _, t := range slices.SortedFunc(maps.Values(all), func(a, b *Tally) int { return a.Time.Compare(b.Time) }) {
		folded = append(folded, *t)
	}
	return folded[max(0, len(folded)-maxFolded):]
}

// encode begins with a line feed, so that a line which a full disk cut short spoils no other.
func encode(tallies []Tally) []byte {
	text := []byte{'\n'}
	for _, t := range tallies {
		if t.Calls == 1 {
			t.Slowest, t.Buckets = 0, Tally{}.Buckets
		}
		text = append(append(text, wire.Marshal(t)...), '\n')
	}
	return text
}

// readTallies passes over lines that it cannot read.
func readTallies(path string) (tallies []Tally, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for line := range bytes.Lines(text) {
		var t Tally
		if len(line) > 1 && wire.Unmarshal(line, &t) == nil && t.Calls > 0 {
			tallies = append(tallies, t)
		}
	}
	return tallies, err
}
