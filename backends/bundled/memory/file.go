package memory

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v4"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// FileName is the store's name in the home folder.
const FileName = "memories.db"

// errLocked means that another program held the store for too long.
var errLocked = errors.New("is locked by another program")

// How long a transaction waits for a lock.
const (
	glanceWait  = 250 * time.Millisecond
	longestWait = 20 * time.Second
)

// File is the SQLite file that holds the notes of all projects. It is safe for concurrent use.
// It is opened by the first call that needs it, and made by the first that writes.
type File struct {
	path string

	mu    sync.Mutex  // held for a whole transaction
	db    *sql.DB     // nil while the file is not open
	info  fs.FileInfo // of the file that db has open
	sound bool        // that file passed checkPages
}

// NewFile returns the file in the home folder.
func NewFile(home string) *File { return &File{path: filepath.Join(home, FileName)} }

// Warm opens the file ahead of a call that will need it, and that will report any fault.
func (f *File) Warm(ctx context.Context, toSearch bool) {
	_ = f.attempt(ctx, glance, func(tx *sql.Tx) (err error) {
		if toSearch {
			_, err = tx.ExecContext(ctx, "SELECT 1 FROM postings WHERE 0") // FTS5 sets itself up on first use
		}
		return err
	})
}

// Close releases the file.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.disconnect()
}

// access is what a transaction may do.
type access int

const (
	glance access = iota // read in a hurry, and notice only the damage that is in the way
	read                 // read a store that is sound throughout
	write                // write to a store that is sound throughout, or to a new one
)

// transact runs do in a transaction, and again while another process holds the lock.
// With no store to read, do is not run.
func (f *File) transact(ctx context.Context, access access, do func(*sql.Tx) error) error {
	pauses := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(time.Millisecond),
		backoff.WithMaxInterval(20*time.Millisecond),
		backoff.WithMaxElapsedTime(longestWait))
	if access == glance {
		pauses.MaxElapsedTime = glanceWait
	}
	err := backoff.Retry(func() error {
		err := f.attempt(ctx, access, do)
		if resultCode(err) != sqlite3.SQLITE_BUSY {
			return backoff.Permanent(err)
		}
		return errLocked
	}, backoff.WithContext(pauses, ctx))
	return f.explain(err)
}

func (f *File) attempt(ctx context.Context, access access, do func(*sql.Tx) error) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer func() {
		if code := resultCode(err); code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB {
			err = fmt.Errorf("%w (%w)", errDamaged, err)
		}
		if errors.Is(err, errDamaged) || errors.Is(err, errNewer) {
			f.abandon()
		}
	}()
	if err := f.reconnect(ctx, access == write); err != nil || f.db == nil {
		return err
	}
	if access != glance && !f.sound {
		// In a transaction of its own, so that other writers need not wait for it.
		if err := f.inTransaction(ctx, read, func(tx *sql.Tx) error { return checkPages(ctx, tx) }); err != nil {
			return err
		}
		if _, err := f.db.ExecContext(ctx, "PRAGMA cache_size = 1000"); err != nil {
			return err
		}
		f.sound = true
	}
	return f.inTransaction(ctx, access, do)
}

func (f *File) inTransaction(ctx context.Context, access access, do func(*sql.Tx) error) error {
	tx, err := f.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: access != write})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // only matters after another error
	// Checked every time: a newer release may migrate the file under a running server.
	if err := checkFormat(ctx, tx); err != nil {
		return err
	}
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// reconnect makes f.db the file that is at f.path now, so that no note goes to one that was deleted or replaced.
func (f *File) reconnect(ctx context.Context, mayCreate bool) error {
	info, err := os.Stat(f.path)
	if err == nil && f.db != nil && os.SameFile(info, f.info) {
		return nil
	}
	if err := f.disconnect(); err != nil {
		return err
	}
	if errors.Is(err, fs.ErrNotExist) {
		if !mayCreate {
			return nil
		}
		if err = create(ctx, f.path); err == nil {
			info, err = os.Stat(f.path)
		}
	}
	if err != nil {
		return err
	}
	if f.db, err = connect(f.path, "rw"); err != nil {
		return err
	}
	f.info, f.sound = info, false
	// The cache starts small: a glance reads most pages once, and reusing memory is quicker than touching more.
	_, err = f.db.ExecContext(ctx, "PRAGMA cache_size = 16")
	return err
}

func (f *File) disconnect() error {
	db := f.db
	if f.db = nil; db == nil {
		return nil
	}
	return db.Close()
}

// abandon closes a file that is refused. The last connection to close would move a killed process's log into the file,
// unless it is read-only. So one that is stays open a little longer.
func (f *File) abandon() {
	if log, err := os.Stat(f.path + "-wal"); err == nil && log.Size() > 0 {
		if last, err := connect(f.path, "ro"); err == nil {
			defer last.Close()
			_, _ = last.Exec("PRAGMA user_version") // it has joined the log, even if it then fails
		}
	}
	_ = f.disconnect()
}

// connect opens an existing SQLite file, in mode ro or rw. Commits are synced to disk, which is SQLite's default.
// No pragma here may read the file: if it failed, the driver would close the connection before abandon could.
func connect(path, mode string) (*sql.DB, error) {
	name := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=" + mode + "&_txlock=immediate&_pragma=secure_delete(1)",
	}
	return sql.Open("sqlite", name.String())
}

// resultCode returns SQLite's primary result code for err, or 0 for an error from elsewhere.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// explain names the file in err, and says what to do about it.
func (f *File) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNewer):
		return fmt.Errorf("the memory store %s %w; upgrade socratic-shell to use it", f.path, err)
	case errors.Is(err, errDamaged):
		return fmt.Errorf("the memory store %s %w and was left as it is; restore a copy, or move it away to start a new one", f.path, err)
	case resultCode(err) == sqlite3.SQLITE_READONLY:
		return fmt.Errorf("the memory store %s is read-only; allow writing to it, its folder, and any -wal and -shm files beside it", f.path)
	case errors.Is(err, errLocked):
		return fmt.Errorf("the memory store %s %w; close that program, or try again", f.path, err)
	}
	return fmt.Errorf("the memory store %s: %w", f.path, err)
}

// collect runs a query and returns what scan makes of each row.
func collect[T any](ctx context.Context, tx *sql.Tx, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}
