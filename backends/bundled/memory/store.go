package memory

import (
	"context"
	"database/sql"
	"encoding/json"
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

// jsonText encodes a list or a map, which is how one is handed to SQLite.
func jsonText[T []string | []int64 | map[string]int | map[int64]int](value T) string {
	text, _ := json.Marshal(value) // these types always encode
	return string(text)
}
