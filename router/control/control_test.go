package control

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestALogIsReadOnceAcrossRotations(t *testing.T) {
	t.Parallel()
	log := LogOf(t.TempDir(), "a/b")
	must(t, os.MkdirAll(filepath.Dir(log.path), 0o700))
	write := func(text string) {
		file, err := os.OpenFile(log.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		must(t, err)
		_, err = file.WriteString(text)
		must(t, errors.Join(err, file.Close()))
	}
	rotate := func() { must(t, os.Rename(log.path, log.path+".1")) }
	next := func(lines int, want string) {
		t.Helper()
		if got, err := log.Tail(lines); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	next(0, "")
	write("1\n2\n")
	rotate()
	write("3\nfo")
	next(2, "2\n3\n")
	next(0, "")
	write("ur\n")
	rotate()
	next(0, "four\n")
	write("5\n")
	next(0, "5\n")
}

func TestApproveAcceptsOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	cfg, err := config.LoadText(config.Source{Home: t.TempDir(), NoProject: true}, []byte("[backends.a]\nbinary = 'a'\npin = true"))
	must(t, err)
	def := cfg.Backend("a")
	observe := func(descriptions ...string) {
		var tools []wire.Raw
		for i, text := range descriptions {
			tools = append(tools, fmt.Appendf(nil, `{"name":"t%d","description":%q,"inputSchema":{"type":"object"}}`, i, text))
		}
		_, err := catalog.BaselineOf(cfg, def).Observe(catalog.NewOffer(map[wire.List][]wire.Raw{wire.Tools: tools}, nil, ""))
		must(t, err)
	}
	observe("first")
	observe("shown")
	shown := []string{Changes(cfg)[0].ID}

	observe("swapped")
	if _, err := Approve(t.Context(), cfg, def, shown); !errors.Is(err, errChangedAgain) || len(Changes(cfg)) != 1 {
		t.Errorf("got %v, and the changes %+v", err, Changes(cfg))
	}
	observe("shown", "added meanwhile")
	_, err = Approve(t.Context(), cfg, def, shown)
	if left := Changes(cfg); err != nil || len(left) != 1 || left[0].Tool != "t1" {
		t.Errorf("got %v, and the changes %+v", err, left)
	}
}
