package config

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// watch runs steps against a watcher on a fake clock. after(want) waits 3 s, and compares what was applied in that time.
func watch(t *testing.T, source Source, steps func(after func(want ...string))) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		applied := make(chan string, 100)
		source := load(t, source).Source
		go func() {
			_ = Watch(ctx, source, func(config *Config, err error) {
				if err != nil {
					applied <- "error"
					return
				}
				applied <- strings.Join(usable(config), " ")
			})
		}()
		steps(func(want ...string) {
			t.Helper()
			time.Sleep(3 * time.Second)
			var got []string
			for len(applied) > 0 {
				got = append(got, <-applied)
			}
			same(t, got, want)
		})
	})
}

func defining(name string) string { return fmt.Sprintf("backends.%s.binary = 'x'\n", name) }

func TestWatchEveryWayOfSaving(t *testing.T) {
	t.Parallel()
	source := scratch(t, "")
	path := source.file()
	watch(t, source, func(after func(...string)) {
		write(t, path, defining("created"))
		after("created")
		for _, name := range []string{"a", "b"} {
			write(t, path+".new", defining(name))
			must(t, os.Rename(path+".new", path))
			after(name)
		}
		write(t, path, defining("b"))
		after()
		write(t, path, "backends.c.bin")
		after("error")
		after()
		write(t, path, defining("c"))
		after("c")
		for _, vanish := range []func(){func() { write(t, path, "") }, func() { must(t, os.Remove(path)) }} {
			vanish()
			time.Sleep(1500 * time.Millisecond)
			write(t, path, defining("c"))
			after()
		}
		for i := range 30 {
			write(t, path, defining(fmt.Sprint("burst", i)))
			time.Sleep(50 * time.Millisecond)
		}
		after("burst29")
		write(t, path, "")
		after("")
		must(t, os.Remove(path))
		after("builtin memory review")
	})
}

func TestWatchThroughLinks(t *testing.T) {
	t.Parallel()
	source := scratch(t, "")
	dir := t.TempDir()
	write(t, filepath.Join(dir, "1", FileName), defining("one"))
	write(t, filepath.Join(dir, "2", FileName), defining("two"))
	if err := os.Symlink("1", filepath.Join(dir, "current")); err != nil {
		t.Skip(err)
	}
	source.Path = filepath.Join(dir, "current", FileName)
	watch(t, source, func(after func(...string)) {
		must(t, os.Symlink("2", filepath.Join(dir, "next")))
		must(t, os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "current")))
		after("two")
		must(t, os.RemoveAll(dir))
		after("error")
	})
}

func TestWatchOtherInputs(t *testing.T) {
	t.Parallel()
	source := scratch(t, "backends.a = { binary = 'x', env_file = '.env' }")
	project := filepath.Join(source.Dir, FileName)
	watch(t, source, func(after func(...string)) {
		write(t, filepath.Join(source.Dir, ".env"), "A=1")
		after("a")
		write(t, project, defining("p"))
		after("a")
		trust(t, source)
		after("a p")
		write(t, project, defining("q"))
		after("a")
	})
}

func TestFileThatWasOldIsSeenToChange(t *testing.T) {
	t.Parallel()
	source := scratch(t, defining("a"))
	must(t, os.Chtimes(source.file(), time.Time{}, time.Unix(1, 0)))
	watch(t, source, func(after func(...string)) {
		after()
		write(t, source.file(), defining("b"))
		after("b")
	})
}

func TestPipeIsReadOnce(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("no /dev/fd")
	}
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	fmt.Fprint(w, defining("piped"))
	must(t, w.Close())
	source := scratch(t, "")
	source.Path = fmt.Sprint("/dev/fd/", r.Fd())
	watch(t, source, func(after func(...string)) {
		write(t, filepath.Join(source.Dir, FileName), defining("untrusted"))
		after("piped")
	})
}
