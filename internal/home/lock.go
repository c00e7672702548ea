package home

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits until no other process holds the lock file at path, and takes it. It makes the file's folder if need be.
// After an error, unlock does nothing.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err
}
