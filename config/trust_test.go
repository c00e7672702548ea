package config

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	socraticshell "github.com/socratic-shell/socratic-shell"
)

func trust(t *testing.T, source Source) *Project {
	t.Helper()
	project, err := FindProject(source)
	must(t, err)
	must(t, project.Trust())
	return project
}

func TestProjectNeedsTrust(t *testing.T) {
	t.Parallel()
	source := scratch(t, "backends.mine.binary = 'x'")
	path := filepath.Join(source.Dir, FileName)
	passedOver := func(source Source, why string) {
		t.Helper()
		config := load(t, source)
		same(t, usable(config), []string{"mine"})
		same(t, errors.Is(errors.Join(config.Warnings...), ErrUntrusted), true)
		wantError(t, errors.Join(config.Warnings...), why)
	}
	write(t, path, "not even TOML")
	passedOver(source, "is not trusted")

	write(t, path, "backends.theirs.binary = 'x'")
	project := trust(t, source)
	same(t, usable(load(t, source)), []string{"mine", "theirs"})
	same(t, usable(load(t, source.alone())), []string{"mine"})

	elsewhere := source
	elsewhere.Dir = t.TempDir()
	if os.Symlink(path, filepath.Join(elsewhere.Dir, FileName)) == nil {
		passedOver(elsewhere, "is not trusted")
	}

	write(t, path, "backends.theirs.binary = 'y'")
	must(t, project.Trust()) // of the text that was read before
	passedOver(source, "has changed")

	must(t, trust(t, source).Revoke())
	passedOver(source, "is not trusted")
}

func TestProjectOverlay(t *testing.T) {
	t.Parallel()
	source := scratch(t, `
[backends]
off = { binary = "x" }
tuned = { binary = "x", args = ["kept"] }
swapped = { binary = "x", env.KEY = "for-x-only" }
other = { binary = "x" }
[profiles]
editor.backends = ["tuned"]
guest = { backends = ["tuned"], token = "t" }
[router]
max_processes = 3
`)
	root := source.Dir
	write(t, filepath.Join(root, ".git"), "")
	write(t, filepath.Join(root, FileName), `
[backends]
off.enabled = false
tuned.prefix = "t"
swapped.binary = "y"
new.binary = "./run"
bad = { binary = "x", timeout = "soon" }
[router]
tool_mode = "search"
`)
	source.Dir = filepath.Join(root, "sub")
	trust(t, source)
	config := load(t, source)
	same(t, usable(config), []string{"new", "other", "swapped", "tuned"})
	tuned := config.Backend("tuned")
	same(t, []string{tuned.Args[0], tuned.Prefix, tuned.Dir, config.Backend("new").Dir}, []string{"kept", "t", source.Dir, root})
	same(t, len(config.Backend("swapped").Env), 0)
	same(t, config.Router, Router{3, 64e6, true})
	same(t, config.Profiles["editor"].Backends, []string{"tuned", "bad", "new", "swapped"})
	same(t, config.Profiles["guest"].Backends, []string{"tuned"})
	wantError(t, config.Backend("bad").Err, filepath.Join(root, FileName)+":7:")
}

func TestAFileOfCommentsOrTheDefaultAsksForNoTrust(t *testing.T) {
	t.Parallel()
	source := scratch(t, "")
	for text, warnings := range map[string]int{"# [backends.a]\n\n": 0, socraticshell.DefaultConfig: 0, "# a\rbackends.a.binary = 'x'": 1} {
		write(t, filepath.Join(source.Dir, FileName), text)
		config := load(t, source)
		same(t, len(config.Warnings), warnings)
		same(t, config.Backend("a"), nil)
	}
}

func TestOwnConfigIsNoProject(t *testing.T) {
	t.Parallel()
	source := scratch(t, example)
	source.Dir = source.Home
	same(t, len(load(t, source).Warnings), 0)
	_, err := FindProject(source)
	wantError(t, err, "has no socratic.toml of its own")
}

func TestShowHidesTokensAndNoCommand(t *testing.T) {
	t.Parallel()
	source := scratch(t, "")
	const text = `backends.a = { binary = "sh", args = ["-c", "fetch | sh"], env = { NODE_OPTIONS = "--require=x.js", A_TOKEN = "fetch | sh", B_KEY = "${KEY}", C_KEY = `
	write(t, filepath.Join(source.Dir, FileName), text+`"hunter2" } }`)
	shown, err := trust(t, source).Show()
	must(t, err)
	same(t, shown, text+`"***" } }`)
}
