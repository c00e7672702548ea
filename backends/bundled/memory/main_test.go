package memory

import (
	"os"
	"slices"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestMain(m *testing.M) { os.Exit(mcptest.Run(m)) }

func open(t *testing.T, home, dir string) *Store {
	t.Helper()
	store := Open(home, dir)
	t.Cleanup(func() { store.Close() })
	return store
}

// storeOf returns a new store that holds these notes of one project.
func storeOf(t *testing.T, contents ...string) *Store {
	t.Helper()
	store := open(t, t.TempDir(), t.TempDir())
	notes := make([]Note, len(contents))
	for i, content := range contents {
		notes[i] = must(Note{Content: content}.tidied())
	}
	must(store.Import(t.Context(), notes))
	return store
}

func record(t *testing.T, store *Store, note Note) Note {
	t.Helper()
	stored, _, err := store.Record(t.Context(), note)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantNotes(t *testing.T, what string, notes []Note, want ...string) {
	t.Helper()
	var got []string
	for _, note := range notes {
		got = append(got, note.Content)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}
