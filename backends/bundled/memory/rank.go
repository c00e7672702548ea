package memory

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// clue is a term of the query that some note holds.
type clue struct {
	term   string
	stored []string // the term as each owner that has it stores it
	notes  int      // how many hold it
	weight float64  // the rarer, the more
}

// match is a note that shares terms with a query.
type match struct {
	row
	shared   int     // how many terms
	evidence float64 // the sum of their weights
	score    float64 // BM25
}

// rank returns the notes that share most with terms, best first. The index names candidates, and only those are scored.
// FTS5's own bm25 would score every note that holds any term, which for a long prompt is nearly all of them.
func (s *Store) rank(ctx context.Context, access access, terms []string, effort effort) (matches []match, err error) {
	if len(terms) == 0 {
		return nil, nil
	}
	err = s.transact(ctx, access, func(tx *sql.Tx) error {
		owners, err := s.owners(ctx, tx)
		if err != nil {
			return err
		}
		longer, err := complete(ctx, tx, owners, terms, effort.endings)
		if err != nil {
			return err
		}
		clues, err := findClues(ctx, tx, owners, slices.Concat(terms, longer))
		if len(clues) == 0 {
			return err
		}
		candidates, err := findCandidates(ctx, tx, clues, effort)
		if err != nil {
			return err
		}
		rows, err := selectRows(ctx, tx, "WHERE seq IN (SELECT value FROM json_each(?))", jsonText(candidates))
		matches = score(rows, clues)
		return err
	})
	if err != nil {
		return nil, err
	}
	return matches, nil
}

// complete returns the commonest terms that begin with a word which no note holds: authentication, for auth.
func complete(ctx context.Context, tx *sql.Tx, owners []owner, terms []string, limit int) ([]string, error) {
	if limit == 0 {
		return nil, nil
	}
	words := slices.DeleteFunc(slices.Clone(terms), func(term string) bool {
		return utf8.RuneCountInString(term) < 3 || strings.ContainsFunc(term, unicode.IsDigit)
	})
	var prefixes []string
	for _, o := range owners {
		prefixes = append(prefixes, owned(o.id, ""))
	}
	return collect(ctx, tx, func(rows *sql.Rows) (term string, err error) {
		err = rows.Scan(&term)
		return term, err
	}, `SELECT substr(term, length(owner.value) + 1) AS longer
		FROM json_each(?1) AS word CROSS JOIN json_each(?2) AS owner CROSS JOIN frequencies
		WHERE term > owner.value || word.value AND term < owner.value || word.value || char(0x10ffff)
			AND longer NOT IN (SELECT value FROM json_each(?1))
			AND NOT EXISTS (SELECT 1 FROM json_each(?2) AS any CROSS JOIN frequencies AS whole WHERE whole.term = any.value || word.value)
		GROUP BY longer ORDER BY sum(notes) DESC, longer LIMIT ?3`, jsonText(words), jsonText(prefixes), limit)
}

// findClues returns the terms that the owners' notes hold, rarest first.
func findClues(ctx context.Context, tx *sql.Tx, owners []owner, terms []string) ([]clue, error) {
	// In a handful of notes every word is a large share of them. Counting some imagined notes keeps it rare.
	total := 100
	// In the order of the table, so that no page is read twice.
	clues := make([]clue, len(terms))
	for i, term := range slices.Sorted(slices.Values(terms)) {
		clues[i].term = term
	}
	wanted := make([]string, 0, len(owners)*len(clues))
	for _, o := range owners {
		total += o.notes
		for _, c := range clues {
			wanted = append(wanted, owned(o.id, c.term))
		}
	}
	var list string
	err := tx.QueryRowContext(ctx, "SELECT coalesce(group_concat(key || ',' || notes), '') FROM json_each(?) CROSS JOIN frequencies ON term = value",
		jsonText(wanted)).Scan(&list)
	for pair := range slices.Chunk(numbers(list), 2) {
		c := &clues[int(pair[0])%len(clues)]
		c.stored, c.notes = append(c.stored, wanted[pair[0]]), c.notes+int(pair[1])
	}
	clues = slices.DeleteFunc(clues, func(c clue) bool { return c.notes == 0 })
	for i, c := range clues {
		clues[i].weight = math.Log(float64(total) / float64(c.notes))
	}
	slices.SortFunc(clues, func(a, b clue) int { return cmp.Or(cmp.Compare(a.notes, b.notes), cmp.Compare(a.term, b.term)) })
	return clues, err
}

// numbers reads what group_concat has joined. Searches ask for one such row, since database/sql takes longer over each
// row than SQLite takes to find it.
func numbers(list string) []int64 {
	all := make([]int64, 0, strings.Count(list, ",")+1)
	for field := range strings.SplitSeq(list, ",") {
		if n, err := strconv.ParseInt(field, 10, 64); err == nil {
			all = append(all, n)
		}
	}
	return all
}

// findCandidates returns the notes whose clues weigh most. It follows the rarest clues as far as effort allows. If some
// are too common for that, it also takes the newest notes in which the less rare clues occur together.
func findCandidates(ctx context.Context, tx *sql.Tx, clues []clue, effort effort) ([]int64, error) {
	// With a bare parameter for its limit, SQLite would compile the statement again for every run.
	lookup, err := tx.PrepareContext(ctx,
		"SELECT coalesce(group_concat(rowid), '') FROM (SELECT rowid FROM postings(?) ORDER BY rowid DESC LIMIT ? + 0)")
	if err != nil {
		return nil, err
	}
	defer lookup.Close()
	weights := map[int64]float64{}
	// follow credits the notes that hold all of clues, and reports whether there are any.
	follow := func(clues []clue, limit int) (bool, error) {
		var query []string
		var weight float64
		for _, c := range clues {
			query = append(query, `("`+strings.Join(c.stored, `" OR "`)+`")`)
			weight += c.weight
		}
		var list string
		err := lookup.QueryRowContext(ctx, strings.Join(query, " AND "), limit).Scan(&list)
		for _, seq := range numbers(list) {
			weights[seq] += weight
		}
		return list != "", err
	}

	clues = clues[:min(len(clues), effort.terms)]
	left := effort.postings
	for i, c := range clues {
		if left -= c.notes; left < 0 {
			break
		}
		if _, err := follow(clues[i:i+1], c.notes); err != nil {
			return nil, err
		}
	}
	for len(clues) > 0 && clues[0].notes <= effort.candidates {
		clues = clues[1:]
	}
	for together := min(len(clues), 3); left < 0 && together > 0; together-- {
		found, err := follow(clues[:together], effort.candidates)
		if err != nil {
			return nil, err
		}
		if found {
			break
		}
	}
	return heaviest(weights, effort.candidates), nil
}

// heaviest returns the n notes of most weight; among equals, the newest.
func heaviest(weights map[int64]float64, n int) []int64 {
	type entry struct {
		seq    int64
		weight float64
	}
	top := make([]entry, 0, n+1)
	before := func(a, b entry) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(b.seq, a.seq)) }
	for seq, weight := range weights {
		if e := (entry{seq, weight}); len(top) < n || before(e, top[n-1]) < 0 {
			at, _ := slices.BinarySearchFunc(top, e, before)
			top = slices.Insert(top, at, e)
			top = top[:min(n, len(top))]
		}
	}
	seqs := make([]int64, len(top))
	for i, e := range top {
		seqs[i] = e.seq
	}
	return seqs
}

// score ranks notes by BM25, with its usual constants and a typical note's length for the mean.
func score(rows []row, clues []clue) []match {
	const k1, b, typical = 1.2, 0.75, 30
	places := make(map[string]int, len(clues))
	for i, c := range clues {
		places[c.term] = i
	}
	matches := make([]match, len(rows))
	counts := make([]float64, len(clues))
	for i, r := range rows {
		clear(counts)
		length := 0.0
		for term := range strings.SplitSeq(r.terms, " ") {
			if place, ok := places[disowned(term)]; ok {
				counts[place]++
			}
			length++
		}
		m := match{row: r}
		for place, count := range counts {
			if count > 0 {
				m.shared++
				m.evidence += clues[place].weight
				m.score += clues[place].weight * count * (k1 + 1) / (count + k1*(1-b+b*length/typical))
			}
		}
		matches[i] = m
	}
	slices.SortFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.standing, a.standing), cmp.Compare(b.seq, a.seq))
	})
	return matches
}
