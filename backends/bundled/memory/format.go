package memory

import (
	"context"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

// formatVersion is the layout that this release reads and writes, kept in SQLite's user_version. It covers schema.sql,
// the IDs of notes and the terms that text is cut into: a change to any of them needs a new version and a migration.
const formatVersion = 1

// applicationID tells a memory store from any other SQLite file. It spells "SoMe".
const applicationID = 0x536f4d65

//go:embed schema.sql
var schema string

// The reasons for which a store is refused. Nothing is written to such a file.
var (
	errNewer   = errors.New("was written by a newer socratic-shell")
	errDamaged = errors.New("is damaged")
)

// checkFormat refuses a store that is not of this release's format.
func checkFormat(ctx context.Context, tx *sql.Tx) error {
	var application, version int
	if err := tx.QueryRowContext(ctx, "PRAGMA application_id").Scan(&application); err != nil {
		return err
	}
	if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	switch {
	case version > formatVersion:
		return fmt.Errorf("%w (format %d, and this release reads %d)", errNewer, version, formatVersion)
	case application != applicationID || version != formatVersion:
		return fmt.Errorf("%w (it does not begin as a memory store does)", errDamaged)
	}
	return nil
}

// checkPages reads the whole store, and refuses it if any part is damaged.
func checkPages(ctx context.Context, tx *sql.Tx) error {
	var verdict string
	if err := tx.QueryRowContext(ctx, "PRAGMA quick_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w (%q)", errDamaged, verdict)
	}
	return nil
}

// create makes an empty store at path, unless another process is quicker. The file appears whole or not at all.
func create(ctx context.Context, path string) error {
	unlock, err := home.Lock(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	// SQLite would replay a log that an earlier file of the same name left behind.
	draft := path + ".new"
	for _, stale := range []string{path + "-wal", path + "-shm", draft + "-wal", draft + "-shm", draft + "-journal"} {
		if err := os.Remove(stale); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	db, err := connect(draft, "rw")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, fmt.Sprintf(
		"BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT; PRAGMA journal_mode = WAL",
		schema, applicationID, formatVersion))
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
