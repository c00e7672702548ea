package proptest

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "50") // rapid has defined both
}

// Check is rapid.Check with those settings.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	rapid.Check(t, property)
}
