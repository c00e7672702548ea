package linediff

import (
	"bytes"
	"testing"
)

// FuzzMerge holds that a change which only one side made, or which both made alike, comes through whole.
func FuzzMerge(f *testing.F) {
	f.Add([]byte("a\nb\nc\nd\ne\nf\ng\nh\ni\nj"), []byte("@@ -1\na\nb\nc\nd\ne\nf\ng\nh\n-\r\n"))
	f.Add([]byte(""), []byte("\n"))
	f.Fuzz(func(t *testing.T, base, changed []byte) {
		for _, sides := range [][2][]byte{{base, changed}, {changed, base}, {changed, changed}} {
			if got, ok := Merge(base, sides[0], sides[1]); !ok || !bytes.Equal(got, changed) {
				t.Fatalf("merging %q gave %q, %v", sides, got, ok)
			}
		}
	})
}
