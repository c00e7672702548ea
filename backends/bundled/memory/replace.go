package memory

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// replace deletes some notes and inserts others. It is the only way that notes come and go, and keeps the index and the
// counts in step with them.
func (s *Store) replace(ctx context.Context, tx *sql.Tx, old []row, fresh []Note) error {
	change := tally{owners: map[int64]int{}, terms: map[string]int{}}
	for _, r := range old {
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO postings (postings, rowid, terms) VALUES ('delete', ?1, ?2);
			DELETE FROM notes WHERE seq = ?1`, r.seq, r.terms); err != nil {
			return err
		}
		change.count(r.owner, strings.Fields(r.terms), -1)
	}

	owners := map[string]int64{}
	first := int64(-1)
	for _, note := range fresh {
		path := s.ownerPath(note)
		owner, ok := owners[path]
		if !ok {
			if err := tx.QueryRowContext(ctx,
				"INSERT INTO owners (path) VALUES (?) ON CONFLICT DO UPDATE SET notes = notes RETURNING id", path).Scan(&owner); err != nil {
				return err
			}
			owners[path] = owner
		}
		terms := noteTerms(note.Content + " " + strings.Join(note.Tags, " "))
		for i, term := range terms {
			terms[i] = owned(owner, term)
		}
		result, err := tx.ExecContext(ctx,
			"INSERT INTO notes (owner, id, recorded, uses, pinned, tags, content, terms) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
			owner, note.ID, note.Recorded.Unix(), note.Uses, note.pinned(), jsonText(append([]string{}, note.Tags...)),
			note.Content, strings.Join(terms, " "))
		if err == nil && first < 0 {
			first, err = result.LastInsertId()
		}
		if err != nil {
			return err
		}
		change.count(owner, terms, +1)
	}
	if len(fresh) > 0 {
		if err := index(ctx, tx, first); err != nil {
			return err
		}
	}
	return change.apply(ctx, tx)
}

// index adds the notes from first on to the index, and keeps that in few segments. FTS5 makes one for each transaction,
// and would let a dozen pile up; a search seeks each of its terms in every one.
func index(ctx context.Context, tx *sql.Tx, first int64) error {
	const period = 256 // notes between two rewrites of the whole index
	_, err := tx.ExecContext(ctx, `
		INSERT INTO postings (postings, rank) SELECT 'crisismerge', 2 WHERE 'crisismerge' NOT IN (SELECT k FROM postings_config);
		INSERT INTO postings (rowid, terms) SELECT seq, terms FROM notes WHERE seq >= ?`, first)
	if err == nil && first%period == 0 {
		err = mergeSegments(ctx, tx)
	}
	return err
}

func mergeSegments(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO postings (postings) VALUES ('optimize')")
	return err
}

// tally is a change to the counts of notes, by owner and by term.
type tally struct {
	owners map[int64]int
	terms  map[string]int
}

// count counts one note in or out. It reorders terms.
func (t tally) count(owner int64, terms []string, by int) {
	t.owners[owner] += by
	slices.Sort(terms)
	for _, term := range slices.Compact(terms) {
		t.terms[term] += by
	}
}

func (t tally) apply(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `
		UPDATE owners SET notes = notes + value FROM json_each(?1) WHERE owners.id = CAST(key AS INTEGER);
		INSERT INTO frequencies SELECT key, value FROM json_each(?2) WHERE value != 0
			ON CONFLICT DO UPDATE SET notes = notes + excluded.notes;
		DELETE FROM frequencies WHERE notes = 0 AND term IN (SELECT key FROM json_each(?2) WHERE value < 0)`,
		jsonText(t.owners), jsonText(t.terms))
	return err
}
