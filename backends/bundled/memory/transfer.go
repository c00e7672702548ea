package memory

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// maxImport is the size of the largest file of notes that is read. It has room for a million usual ones.
const maxImport = 256 << 20

// importBatch is how many notes are imported in one transaction. Between two, other processes get to write.
const importBatch = 1000

// Encode writes notes as JSON Lines, a note a line.
func Encode(w io.Writer, notes []Note) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, note := range notes {
		if err := encoder.Encode(note); err != nil {
			return err
		}
	}
	return nil
}

// Decode reads what Encode wrote, however it was laid out since, or the same notes as one array.
// An error names the line of the faulty note.
func Decode(from io.Reader) ([]Note, error) { return decodeUpTo(from, maxImport) }

func decodeUpTo(from io.Reader, limit int64) ([]Note, error) {
	raw, err := io.ReadAll(io.LimitReader(from, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(raw)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; split it between two lines, and import the parts", limit>>20)
	}
	text := textfile.Decode(raw)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // a field of a newer release must not be lost in silence
	rest := func() []byte { return bytes.TrimLeft(text[decoder.InputOffset():], ", \t\r\n") }
	end := ""
	if bytes.HasPrefix(rest(), []byte("[")) {
		_, _ = decoder.Token() // that bracket
		end = "]"
	}
	var notes []Note
	for string(bytes.TrimSpace(rest())) != end {
		start := len(text) - len(rest())
		var written struct {
			Note
			Recorded looseTime `json:"recorded"`
		}
		err := decoder.Decode(&written)
		note := written.Note
		note.Recorded = time.Time(written.Recorded)
		switch {
		case err != nil:
			err = fmt.Errorf(`%w; a note is an object like {"content": "…"}, as memory export writes it`, err)
		case !utf8.Valid(text[start:decoder.InputOffset()]):
			err = errors.New("the text is not UTF-8; save the file as that")
		default:
			note, err = note.tidied()
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:start], []byte("\n")), err)
		}
		notes = append(notes, note)
	}
	return notes, nil
}

// looseTime is a time as RFC 3339 has it, or with a space for the T, or a date alone.
type looseTime time.Time

func (t *looseTime) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateOnly} {
		if parsed, err := time.Parse(layout, strings.Replace(string(text), " ", "T", 1)); err == nil {
			*t = looseTime(parsed)
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a time like 2026-03-01T09:30:00Z", text)
}

// Import stores decoded notes, and returns how many were new. One that its owner holds already only gains tags, so an
// import that was cut short can be run again. A project's note that names no project goes to this one.
func (s *Store) Import(ctx context.Context, notes []Note) (added int, err error) {
	for batch := range slices.Chunk(notes, importBatch) {
		var grown int
		if err := s.transact(ctx, write, func(tx *sql.Tx) (err error) {
			grown, err = s.merge(ctx, tx, batch)
			return err
		}); err != nil {
			return added, err
		}
		added += grown
	}
	if added > 0 {
		err = s.transact(ctx, write, func(tx *sql.Tx) error { return mergeSegments(ctx, tx) })
	}
	return added, err
}

func (s *Store) merge(ctx context.Context, tx *sql.Tx, notes []Note) (added int, err error) {
	type key struct{ owner, id string }
	places := map[key]int{} // in fresh
	ids := map[string][]string{}
	var fresh []Note
	for _, note := range notes {
		k := key{s.ownerPath(note), note.ID}
		if place, ok := places[k]; ok {
			fresh[place] = fresh[place].joined(note)
			continue
		}
		places[k], ids[k.owner] = len(fresh), append(ids[k.owner], k.id)
		fresh = append(fresh, note)
	}

	added = len(fresh)
	var old []row
	for owner, ids := range ids {
		rows, err := selectRows(ctx, tx, "WHERE path = ? AND notes.id IN (SELECT value FROM json_each(?))", owner, jsonText(ids))
		if err != nil {
			return 0, err
		}
		for _, r := range rows {
			note := &fresh[places[key{owner, r.ID}]]
			r.Project = owner
			if *note = r.joined(*note); len(note.Tags) == len(r.Tags) && note.Uses == r.Uses {
				note.ID = "" // it brings nothing new
			} else {
				old = append(old, r)
			}
		}
		added -= len(rows)
	}
	fresh = slices.DeleteFunc(fresh, func(note Note) bool { return note.ID == "" })
	return added, s.replace(ctx, tx, old, fresh)
}
