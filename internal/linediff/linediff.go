package linediff

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Hunks returns a unified diff without the lines that name the files.
func Hunks[T string | []byte](before, after T) string {
	text := string(diff.Diff("", []byte(before), "", []byte(after)))
	return text[strings.Index(text, "\n@@")+1:]
}

// An edit replaces the lines from start up to end, counted from zero.
type edit struct {
	start, end int
	text       string
}

// Merge returns base with the changes of both a and b. It fails if they change the same place.
func Merge(base, a, b []byte) ([]byte, bool) {
	// With one more line end each, no text has a last line of another kind.
	end := []byte("\n")
	base = slices.Concat(base, end)
	all := slices.Concat(edits(base, slices.Concat(a, end)), edits(base, slices.Concat(b, end)))
	slices.SortStableFunc(all, func(x, y edit) int { return cmp.Or(x.start-y.start, x.end-y.end) })
	lines := bytes.SplitAfter(base, end)
	var merged []byte
	done := 0
	for _, e := range append(slices.Compact(all), edit{len(lines), len(lines), ""}) {
		if e.start < done {
			return nil, false
		}
		for _, line := range lines[done:e.start] {
			merged = append(merged, line...)
		}
		merged, done = append(merged, e.text...), e.end
	}
	return merged[:max(len(merged)-1, 0)], true
}

func edits(before, after []byte) (all []edit) {
	at := 0
	var added []string
	removed := 0
	flush := func() {
		if removed > 0 || added != nil {
			all = append(all, edit{at, at + removed, strings.Join(added, "")})
		}
		at, removed, added = at+removed, 0, nil
	}
	for line := range strings.Lines(Hunks(before, after)) {
		switch line[0] {
		case '-':
			removed++
		case '+':
			added = append(added, line[1:])
		case '@':
			flush()
			_, _ = fmt.Sscanf(line, "@@ -%d", &at)
			at--
		default:
			flush()
			at++
		}
	}
	flush()
	return all
}
