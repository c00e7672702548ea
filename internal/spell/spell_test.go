package spell

import (
	"slices"
	"testing"
)

func TestNearest(t *testing.T) {
	t.Parallel()
	candidates := []string{"timeout", "start_timeout", "idle_timeout", "url", "db"}
	for word, want := range map[string][]string{
		"TimeOut": {"timeout", "idle_timeout"},
		"timeuot": {"timeout"},
		"idle":    {"idle_timeout"},
		"uri":     {"url"},
		"x":       nil,
		"weather": nil,
	} {
		if got := Nearest(word, candidates, 2); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
	if got, want := Hint("weather", candidates[3:]), "; choose from db, url"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
