package clients

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/socratic-shell/socratic-shell/config"
)

// A machine is a scratch home folder, with a project in it, and servers that answer as their names say.
type machine struct {
	*Setup
	t      testing.TB
	out    strings.Builder
	mu     sync.Mutex
	filled []string
}

// newMachine writes a txtar archive into a home folder. $HOME in it stands for that folder.
func newMachine(t testing.TB, archive string) *machine {
	t.Helper()
	user, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	m := &machine{t: t}
	m.Setup = &Setup{
		System: System{
			Source:  config.Source{Home: filepath.Join(user, ".socratic-shell"), Dir: filepath.Join(user, "shop"), Environ: []string{"HOME=" + user, "SLACK_BOT_TOKEN=s3cret-slack"}},
			Program: filepath.Join(user, "bin", "socratic-shell"),
			User:    user, Admin: filepath.Join(user, "etc"), OS: "linux", Getenv: func(string) string { return "" },
		},
		Out:     &m.out,
		Confirm: func() (bool, error) { return true, nil },
		Name:    func(prefix, tool string) string { return word(prefix + "__" + tool) },
		List:    m.list,
	}
	m.write("shop/.git/HEAD", "")
	m.write("bin/socratic-shell", "")
	must(t, os.Chmod(m.Program, 0o700))
	for _, f := range txtar.Parse([]byte(archive)).Files {
		m.write(f.Name, string(f.Data))
	}
	return m
}

func (m *machine) list(_ context.Context, _ *config.Config, b *config.Backend) Listing {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.filled = append(m.filled, b.Name)
	switch {
	case strings.Contains(b.URL, "login"):
		return Listing{Err: errors.New("needs a login"), NeedsLogin: true}
	case strings.Contains(b.Binary+b.URL, "broken"):
		return Listing{Err: errors.New("did not start")}
	}
	tools := map[string]string{}
	for _, tool := range []string{"read", "drop", "push.all"} {
		tools[tool] = m.Name(b.Name, tool)
	}
	return Listing{Tools: tools}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (m *machine) write(name, text string) {
	m.t.Helper()
	path := filepath.Join(m.User, name)
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(m.t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "$HOME", filepath.ToSlash(m.User))), 0o600))
}

// replace edits a file as its user would.
func (m *machine) replace(name, old, with string) {
	m.t.Helper()
	text := m.tree()[name]
	if !strings.Contains(text, old) {
		m.t.Fatalf("%s lacks %q:\n%s", name, old, text)
	}
	m.write(name, strings.Replace(text, old, with, 1))
}

// tree returns every file but setup's own records.
func (m *machine) tree() map[string]string {
	m.t.Helper()
	tree := map[string]string{}
	must(m.t, fs.WalkDir(os.DirFS(m.User), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".socratic-shell/setup" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		raw, err := os.ReadFile(filepath.Join(m.User, name))
		tree[name] = m.plain(string(raw))
		return err
	}))
	return tree
}

func (m *machine) plain(text string) string {
	return strings.ReplaceAll(text, filepath.ToSlash(m.User), "$HOME")
}

// setup runs setup, which must succeed, and returns what it printed.
func (m *machine) setup() string {
	m.t.Helper()
	m.out.Reset()
	must(m.t, m.Run(m.t.Context()))
	return m.plain(m.out.String())
}

func (m *machine) undo() {
	m.t.Helper()
	must(m.t, m.Undo())
}

// reach returns the programs behind the tools that an AI tool can call in a directory, as "program tool".
// It follows the entry to its profile, as the router would.
func (m *machine) reach(id, dir string) (tools []string) {
	m.t.Helper()
	cfg, err := config.Load(m.Source)
	must(m.t, err)
	var argv []string
	for _, c := range m.clients() {
		for _, sc := range m.scopes(files{}, c) {
			if c.id == id && sc.router != nil && (sc.project == "" || sc.project == filepath.Join(m.User, dir)) {
				argv = sc.router.argv
			}
		}
	}
	if argv == nil {
		m.t.Fatalf("%s has no entry", id)
	}
	profile, err := cfg.Profile(flagValue(argv, "--profile"))
	must(m.t, err)
	for _, b := range cfg.Backends {
		for _, tool := range []string{"read", "drop"} {
			if strings.HasSuffix(b.Binary, "-mcp") && profile.Has(b.Name) && b.Filter.Allows(tool) && (config.Filter{Allow: profile.Only[b.Name]}).Allows(tool) && profile.Filter.Allows(m.Name(b.Name, tool)) {
				tools = append(tools, b.Binary+" "+tool)
			}
		}
	}
	return tools
}
