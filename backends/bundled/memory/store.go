package memory

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Store is the notes in a File as one project sees them.
type Store struct {
	*File
	project string
}

// Open returns the store in the home folder, as seen from the project that holds dir.
func Open(home, dir string) *Store { return NewFile(home).Store(dir) }

// Store returns the notes as seen from the project that holds dir.
func (f *File) Store(dir string) *Store { return &Store{f, projectOf(dir)} }

// row is a note as it is stored.
type row struct {
	Note
	seq      int64
	owner    int64
	path     string // the owner's
	terms    string
	standing int64
}

// selectRows returns the notes that pass the SQL in rest, which may name the table owners.
func selectRows(ctx context.Context, tx *sql.Tx, rest string, args ...any) ([]row, error) {
	return collect(ctx, tx, func(rows *sql.Rows) (row, error) {
		var r row
		var recorded int64
		var tags []byte
		err := rows.Scan(&r.seq, &r.owner, &r.ID, &recorded, &r.Uses, &tags, &r.Content, &r.terms, &r.standing, &r.path)
		if err != nil {
			return r, err
		}
		r.Recorded, r.Scope = time.Unix(recorded, 0).UTC(), ScopeProject
		if r.path == "" {
			r.Scope = ScopeUser
		}
		if string(tags) != "[]" {
			err = json.Unmarshal(tags, &r.Tags)
		}
		return r, err
	}, `SELECT seq, owner, notes.id, recorded, uses, tags, content, terms, standing, path
		FROM notes JOIN owners ON owners.id = owner `+rest, args...)
}

// owner is a project or the user.
type owner struct {
	id    int64
	notes int
}

// owners returns the project and the user, or as many of them as have recorded a note.
func (s *Store) owners(ctx context.Context, tx *sql.Tx) ([]owner, error) {
	return collect(ctx, tx, func(rows *sql.Rows) (o owner, err error) {
		err = rows.Scan(&o.id, &o.notes)
		return o, err
	}, "SELECT id, notes FROM owners WHERE path IN (?, '')", s.project)
}

// owned returns a term as it is stored for an owner.
func owned(owner int64, term string) string { return strconv.FormatInt(owner, 10) + "_" + term }

// disowned undoes owned.
func disowned(stored string) string { return stored[strings.IndexByte(stored, '_')+1:] }

// List returns the notes of the project and the user, oldest first.
// With everywhere it returns those of all projects, each with its project's path.
func (s *Store) List(ctx context.Context, everywhere bool) ([]Note, error) {
	var rows []row
	err := s.transact(ctx, read, func(tx *sql.Tx) (err error) {
		rows, err = selectRows(ctx, tx, "WHERE ? OR path IN (?, '') ORDER BY recorded, seq", everywhere, s.project)
		return err
	})
	notes := make([]Note, len(rows))
	for i, r := range rows {
		if notes[i] = r.Note; everywhere {
			notes[i].Project = r.path
		}
	}
	return notes, err
}

// Count returns how many notes the store holds, of all projects.
func (s *Store) Count(ctx context.Context) (total int, err error) {
	err = s.transact(ctx, read, func(tx *sql.Tx) error {
		return tx.QueryRowContext(ctx, "SELECT coalesce(sum(notes), 0) FROM owners").Scan(&total)
	})
	return total, err
}

// Useful returns the notes that a new conversation is most likely to need, best first, and how many there are in all.
// Pinned notes lead. Then the user's and the project's take turns, each by recency and use, so that a busy project
// cannot crowd out what the user wants everywhere.
func (s *Store) Useful(ctx context.Context, limit int) (notes []Note, total int, err error) {
	err = s.transact(ctx, glance, func(tx *sql.Tx) error {
		owners, err := s.owners(ctx, tx)
		if err != nil {
			return err
		}
		notes, total = nil, 0
		best := make([][]row, len(owners))
		for i, o := range owners {
			total += o.notes
			if best[i], err = selectRows(ctx, tx, "WHERE owner = ? ORDER BY standing DESC, seq DESC LIMIT "+strconv.Itoa(limit), o.id); err != nil {
				return err
			}
		}
		for _, pinned := range []bool{true, false} {
			for place := range limit {
				for _, rows := range best {
					if place < len(rows) && rows[place].pinned() == pinned {
						notes = append(notes, rows[place].Note)
					}
				}
			}
		}
		return nil
	})
	notes = distinct(notes)
	return notes[:min(limit, len(notes))], total, err
}

// Record stores a note, and returns it once it is on disk. A note that is known already gains the new tags and a use.
func (s *Store) Record(ctx context.Context, note Note) (stored Note, known bool, err error) {
	if note, err = note.tidied(); err != nil {
		return Note{}, false, err
	}
	err = s.transact(ctx, write, func(tx *sql.Tx) error {
		copies, err := s.copies(ctx, tx, note.ID)
		if err != nil {
			return err
		}
		stored, known = note, len(copies) > 0
		for _, earlier := range copies {
			stored = stored.joined(earlier.Note)
		}
		if known {
			stored.Uses++
		}
		return s.replace(ctx, tx, copies, []Note{stored})
	})
	return stored, known, err
}

// Forget deletes a note of the project or the user, and returns it if there was one.
func (s *Store) Forget(ctx context.Context, id string) (forgotten Note, found bool, err error) {
	err = s.transact(ctx, write, func(tx *sql.Tx) error {
		copies, err := s.copies(ctx, tx, strings.ToLower(strings.TrimSpace(id)))
		if found = len(copies) > 0; !found {
			return err
		}
		forgotten = copies[0].Note
		return s.replace(ctx, tx, copies, nil)
	})
	return forgotten, found, err
}

// copies returns the note with this ID as the project and the user hold it.
func (s *Store) copies(ctx context.Context, tx *sql.Tx, id string) ([]row, error) {
	return selectRows(ctx, tx, "WHERE path IN (?, '') AND notes.id = ?", s.project, id)
}

// ownerPath returns the path of a note's owner.
func (s *Store) ownerPath(note Note) string {
	switch {
	case note.Scope == ScopeUser:
		return ""
	case note.Project != "":
		return note.Project
	}
	return s.project
}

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

// jsonText encodes a list or a map, which is how one is handed to SQLite.
func jsonText[T []string | []int64 | map[string]int | map[int64]int](value T) string {
	text, _ := json.Marshal(value) // these types always encode
	return string(text)
}
