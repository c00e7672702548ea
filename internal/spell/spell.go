package spell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxWord bounds the work that one word can cause. Nothing longer is a slip of the fingers.
const maxWord = 200

// Nearest returns up to n candidates that word may be a misspelling or a part of, nearest first. Letter case is ignored.
func Nearest(word string, candidates []string, n int) []string {
	if len(word) > maxWord {
		return nil
	}
	type match struct {
		text     string
		distance int
	}
	var matches []match
	word = strings.ToLower(word)
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		shorter := min(len(word), len(lower))
		part := shorter >= 3 && (strings.Contains(lower, word) || strings.Contains(word, lower))
		if part || distance <= max(2, len(word)/3) && distance < shorter {
			matches = append(matches, match{candidate, distance})
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.text, b.text))
	})
	var nearest []string
	for _, m := range matches[:min(n, len(matches))] {
		nearest = append(nearest, m.text)
	}
	return nearest
}

// Hint returns an ending for an error about word: the nearest candidate, or else what there is to choose from.
func Hint(word string, candidates []string) string {
	const maxListed = 30
	if nearest := Nearest(word, candidates, 1); len(nearest) > 0 {
		return fmt.Sprintf("; did you mean %q?", nearest[0])
	}
	if len(candidates) == 0 || len(candidates) > maxListed {
		return ""
	}
	return "; choose from " + strings.Join(slices.Sorted(slices.Values(candidates)), ", ")
}
