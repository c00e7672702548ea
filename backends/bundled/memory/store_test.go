package memory

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/golden"
)

func TestNotesBelongToTheirProject(t *testing.T) {
	t.Parallel()
	home, root := t.TempDir(), t.TempDir()
	for _, command := range []string{
		"init shop", "-C shop commit --allow-empty -m first", "-C shop worktree add ../branch",
		"init shop/vendor/inner", "init blog", "clone --bare shop bare.git",
		"-C bare.git worktree add ../one", "-C bare.git worktree add ../two",
		"clone shop app", "-C app submodule add ../shop lib", "-C app commit -m lib", "-C app worktree add ../fork",
		"-C fork submodule update --init",
	} {
		git := exec.Command("git", strings.Fields("-c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "+command)...)
		git.Dir, git.Env = root, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", command, err, out)
		}
	}
	at := func(dir string) *Store {
		dir = filepath.Join(root, dir)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		return open(t, home, dir)
	}
	shop := record(t, at("shop/cart"), Note{Content: "note of shop"})
	record(t, at("one"), Note{Content: "note of bare"})
	record(t, at("app/lib"), Note{Content: "note of lib"})
	record(t, at("blog"), Note{Content: "note of mine", Scope: ScopeUser})

	seen := map[string][]string{
		"shop": {"note of shop"}, "branch/deep": {"note of shop"}, "two": {"note of bare"},
		"blog": nil, "shop/vendor/inner": nil, "plain": nil, "app": nil, "fork/lib": {"note of lib"},
	}
	if os.Symlink(filepath.Join(root, "shop", "cart"), filepath.Join(root, "link")) == nil {
		seen["link"] = seen["shop"]
	}
	for dir, want := range seen {
		want = append(want, "note of mine")
		wantNotes(t, dir, must(at(dir).List(t.Context(), false)), want...)
		useful, _, _ := at(dir).Useful(t.Context(), 10)
		if found := must(at(dir).Search(t.Context(), "note shop bare", 10)); len(found) != len(want) || len(useful) != len(want) {
			t.Errorf("%s finds %v and is offered %v", dir, found, useful)
		}
	}
	if _, found, err := at("blog").Forget(t.Context(), shop.ID); found || err != nil {
		t.Errorf("another project forgot the shop's note: %v", err)
	}
}

func TestTheSameNoteIsKeptOnce(t *testing.T) {
	t.Parallel()
	store := storeOf(t)
	record(t, store, Note{Content: "Café opens at  nine", Tags: []string{"hours"}})
	record(t, store, Note{Content: " Cafe\u0301 opens at\nnine ", Tags: []string{"HOURS", "town"}, Scope: ScopeUser})
	record(t, store, Note{Content: "Café opens at nine"})
	notes := must(store.List(t.Context(), true))
	if len(notes) != 1 || fmt.Sprintln(notes[0].Tags, notes[0].Scope, notes[0].Uses) != "[hours town] user 2\n" {
		t.Fatalf("the store holds %#v", notes)
	}
	wantNotes(t, "by a tag", must(store.Search(t.Context(), "towns", 5)), "Café opens at nine")
}

func TestAForgottenNoteLeavesNoTrace(t *testing.T) {
	t.Parallel()
	store := storeOf(t, "the password is xyzzy123", "another note")
	if _, found, err := store.Forget(t.Context(), idOf("the password is xyzzy123")); !found || err != nil {
		t.Fatal(found, err)
	}
	store.Close()
	if bytes.Contains(must(os.ReadFile(store.path)), []byte("yzzy123")) {
		t.Error("the file still holds it")
	}
}

func TestReadingMakesNoFile(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	store := open(t, home, t.TempDir())
	wantNotes(t, "search", must(store.Search(t.Context(), "cart", 5)))
	wantNotes(t, "list", must(store.List(t.Context(), true)))
	if files := must(os.ReadDir(home)); len(files) > 0 {
		t.Errorf("the home folder holds %v", files)
	}
}

func TestRefusedStoreIsLeftUntouched(t *testing.T) {
	t.Parallel()
	seed := storeOf(t, "one note", strings.Repeat("a long one ", 2000))
	seed.Close()
	sound := must(os.ReadFile(seed.path))
	changed := func(at int, with []byte) []byte {
		data := bytes.Clone(sound)
		copy(data[at:], with)
		return data
	}
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"newer":           {changed(60, []byte{0, 0, 0, formatVersion + 1}), errNewer},
		"another program": {changed(68, []byte("else")), errDamaged},
		"text":            {[]byte(strings.Repeat("my notes\n", 100)), errDamaged},
		"empty":           {nil, errDamaged},
		"cut short":       {sound[:len(sound)/2], errDamaged},
		"one bad page":    {changed(len(sound)-3*4096, bytes.Repeat([]byte{0xAB}, 4096)), errDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := open(t, t.TempDir(), seed.project)
			if err := os.WriteFile(store.path, c.data, 0o600); err != nil {
				t.Fatal(err)
			}
			_, _, recordErr := store.Record(t.Context(), Note{Content: "more"})
			_, searchErr := store.Search(t.Context(), "note", 1)
			_, listErr := store.List(t.Context(), true)
			for _, err := range []error{recordErr, searchErr, listErr} {
				if !errors.Is(err, c.want) || !strings.Contains(err.Error(), store.path) {
					t.Errorf("got %v, want: %s %v", err, store.path, c.want)
				}
			}
			store.Close()
			if files := must(os.ReadDir(filepath.Dir(store.path))); len(files) != 1 || !bytes.Equal(must(os.ReadFile(store.path)), c.data) {
				t.Errorf("the file was changed, or is not alone: %v", files)
			}
		})
	}
}

func TestRefusedStoreKeepsTheLogOfAKilledProcess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sql  string
		over string // the start of the file
		want error
	}{
		"newer":      {sql: fmt.Sprint("PRAGMA user_version = ", formatVersion+1), want: errNewer},
		"bad schema": {sql: "PRAGMA writable_schema = 1; UPDATE sqlite_schema SET sql = 'x' WHERE name = 'notes'", want: errDamaged},
		"bad header": {sql: "PRAGMA wal_checkpoint(TRUNCATE); UPDATE notes SET uses = 1", over: "not a database at all", want: errDamaged},
	} {
		writer, store := storeOf(t, "one note"), storeOf(t)
		must(writer.db.Exec(c.sql))
		file, log := must(os.ReadFile(writer.path)), must(os.ReadFile(writer.path+"-wal"))
		copy(file, c.over)
		if err := errors.Join(os.WriteFile(store.path, file, 0o600), os.WriteFile(store.path+"-wal", log, 0o600)); err != nil {
			t.Fatal(err)
		}
		_, _, glanceErr := store.Useful(t.Context(), 1)
		_, _, recordErr := store.Record(t.Context(), Note{Content: "more"})
		store.Close()
		if !errors.Is(glanceErr, c.want) || !errors.Is(recordErr, c.want) {
			t.Errorf("%s: got %v and %v", name, glanceErr, recordErr)
		}
		if after, _ := os.ReadFile(store.path + "-wal"); !bytes.Equal(after, log) || !bytes.Equal(must(os.ReadFile(store.path)), file) {
			t.Errorf("%s: the file or its log was changed", name)
		}
	}
}

func TestReadOnlyStoreSaysSo(t *testing.T) {
	t.Parallel()
	store := storeOf(t, "one note")
	must(store.db.Exec("PRAGMA query_only = 1")) // a file's mode would not stop root
	if _, _, err := store.Record(t.Context(), Note{Content: "more"}); err == nil || !strings.Contains(err.Error(), "is read-only; allow writing") {
		t.Errorf("recording: %v", err)
	}
	wantNotes(t, "search", must(store.Search(t.Context(), "note more", 5)), "one note")
}

func TestStoreChangesUnderARunningServer(t *testing.T) {
	t.Parallel()
	store := storeOf(t, "before")
	if err := os.Remove(store.path); err != nil {
		t.Skip("an open file cannot be removed here:", err)
	}
	record(t, store, Note{Content: "after"})
	wantNotes(t, "in the new file", must(open(t, filepath.Dir(store.path), store.project).List(t.Context(), false)), "after")

	newer := must(connect(store.path, "rw"))
	defer newer.Close()
	must(newer.Exec(fmt.Sprint("PRAGMA user_version = ", formatVersion+1)))
	if _, _, err := store.Record(t.Context(), Note{Content: "too late"}); !errors.Is(err, errNewer) {
		t.Errorf("recording after a migration: %v", err)
	}
}

// What format 1 stores for a note must never change, or the notes that users have would no longer be found.
func TestFormatOneIsStable(t *testing.T) {
	t.Parallel()
	var stored strings.Builder
	for _, content := range []string{"Deployments are running generously", "parseHTTPHeader v2.1 max_size SDKs", "Zoë's Straße 🚀", "東京のサーバー 배포는"} {
		fmt.Fprintln(&stored, content, "=>", idOf(content), noteTerms(content))
	}
	golden.Text(t, "testdata/format1.txt", stored.String())
}
