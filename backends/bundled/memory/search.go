package memory

import (
	"context"
	"database/sql"
	"log/slog"
	"math"
	"slices"
	"strings"
	"time"
)

// effort bounds the work of one search.
type effort struct {
	text       int // bytes of the query that are read, half from each end
	terms      int // how many of its terms, rarest first, are looked up in the index
	postings   int // index entries read for all of those together
	candidates int // notes that are then read and scored in full
	endings    int // longer words that stand in for those that no note holds
}

var (
	thorough = effort{text: 64 << 10, terms: 256, postings: 1 << 20, candidates: 200, endings: 32}
	quick    = effort{text: 4 << 10, terms: 10, postings: 2500, candidates: 16}
)

// Search returns the notes that best match a query, which is plain text. The best one counts as used.
func (s *Store) Search(ctx context.Context, query string, limit int) ([]Note, error) {
	query = ends(query, thorough.text)
	terms := queryTerms(query, filler)
	if len(terms) == 0 {
		terms = queryTerms(query, grammar)
	}
	matches, err := s.rank(ctx, read, terms, thorough)
	if len(matches) == 0 {
		return nil, err
	}
	s.countUse(ctx, matches[0].row)
	return best(matches, limit), nil
}

// Recall returns the few notes that fit a prompt, or none. Nobody asked for them, so the bar is higher than in Search:
// what a note shares with the prompt must be unlikely by chance, or be half of all that the prompt says.
func (s *Store) Recall(ctx context.Context, prompt string, limit int) ([]Note, error) {
	terms := queryTerms(ends(prompt, quick.text), topical)
	matches, err := s.rank(ctx, glance, terms, quick)
	chance := 1 + math.Log(float64(len(terms)))
	matches = slices.DeleteFunc(matches, func(m match) bool { return m.evidence < chance && 2*m.shared < len(terms) })
	if len(matches) == 0 {
		return nil, err
	}
	bar := matches[0].score / 2
	return best(slices.DeleteFunc(matches, func(m match) bool { return m.score < bar }), limit), nil
}

// ends cuts the middle out of a long text: people ask before or after what they paste.
func ends(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size/2]+" "+text[len(text)-size/2:], "")
}

func best(matches []match, limit int) []Note {
	notes := make([]Note, len(matches))
	for i, m := range matches {
		notes[i] = m.Note
	}
	notes = distinct(notes)
	return notes[:min(limit, len(notes))]
}

// countUse is worth neither a wait nor a failed search.
func (s *Store) countUse(ctx context.Context, r row) {
	ctx, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
	defer cancel()
	if err := s.transact(ctx, write, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, "UPDATE notes SET uses = uses + 1 WHERE owner = ? AND id = ?", r.owner, r.ID)
		return err
	}); err != nil {
		slog.Debug("a use of a note was not counted", "error", err)
	}
}
