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

// fold sums tallies up in the longest steps that every Span which covers them allows.
// If they are still too many, the older ones lose their tool's name, and then their backend's, but never their counts.
func fold(tallies []Tally, now time.Time) []Tally {
	tallies = slices.DeleteFunc(tallies, func(t Tally) bool { return now.Sub(t.Time) > keepFor })
	tallies = regroup(tallies, func(t *Tally) group {
		step := Month.Step
		for _, span := range [...]Span{Day, Hour} {
			if now.Sub(t.Time) <= span.length() {
				step = span.Step
			}
		}
		return group{t.Time.Truncate(step).Unix(), t.Backend, t.Tool}
	})
	for _, coarser := range [...]func(*Tally) group{
		func(t *Tally) group { return group{time: t.Time.Unix(), backend: t.Backend} },
		func(t *Tally) group { return group{time: t.Time.Unix()} },
	} {
		if older := len(tallies) - maxFolded/2; len(tallies) > maxFolded {
			tallies = append(regroup(tallies[:older], coarser), tallies[older:]...)
		}
	}
	return tallies
}

// regroup returns the sum of each group, oldest first.
func regroup(tallies []Tally, by func(*Tally) group) (summed []Tally) {
	all := sums{}
	for i := range tallies {
		all.add(by(&tallies[i]), &tallies[i])
	}
	for _, t := range slices.SortedFunc(maps.Values(all), func(a, b *Tally) int { return a.Time.Compare(b.Time) }) {
		summed = append(summed, *t)
	}
	return summed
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
