package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

// inherited returns a backend's variables, less the three that scratch always sets.
func inherited(b *Backend) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(b.Environ)), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "HOME" || name == "USERPROFILE" || name == "PATH"
	})
}

func TestWhoInheritsWhat(t *testing.T) {
	t.Parallel()
	config := load(t, scratch(t, `
[backends]
plain = { binary = "x" }
naming = { binary = "x", args = ["${MINE}", "${LANG}", "${UNSET:-${NESTED}}", "${WORK}"], env = { EDITOR = "ed" } }
off = { binary = "x", enabled = false, env.K = "${OFF}" }
typo = { binary = "x", evn.K = "${TYPO}" }
remote = { url = "https://example.com", headers.K = "${REMOTE}" }
shared = { binary = "x", share = "user", args = ["${MINE}"] }
slack = { binary = "npx", args = ["-y", "socratic-shell@1", "slack"] }
connectors = { binary = "/opt/socratic-shell", args = ["connectors"] }
[profiles]
work.token = "${WORK}"
`, "MINE=1", "NESTED=1", "OFF=1", "TYPO=1", "REMOTE=1", "WORK=1", "LANG=C", "EDITOR=vi", "SOCRATIC_SHELL_TOKEN=1", "SOCRATIC_SHELL_HOME=h",
		"SLACK_MCP_XOXP_TOKEN=1", "SLACK_BOT_TOKEN=1", "SLACK_APP_TOKEN=1", "SLACK_API_URL=1"))
	for name, want := range map[string]string{
		"plain":      "EDITOR=vi LANG=C SOCRATIC_SHELL_HOME=h",
		"naming":     "EDITOR=ed LANG=C MINE=1 NESTED=1 SOCRATIC_SHELL_HOME=h",
		"shared":     "LANG=C MINE=1 SOCRATIC_SHELL_HOME=h",
		"slack":      "EDITOR=vi LANG=C SLACK_API_URL=1 SLACK_MCP_XOXP_TOKEN=1 SOCRATIC_SHELL_HOME=h",
		"connectors": "EDITOR=vi LANG=C SLACK_API_URL=1 SLACK_BOT_TOKEN=1 SOCRATIC_SHELL_HOME=h",
	} {
		same(t, strings.Join(inherited(config.Backend(name)), " "), want)
	}
}

func TestMarkingAsReadIsPartOfTheSlackEntry(t *testing.T) {
	t.Parallel()
	config := load(t, scratch(t, `
[backends]
slack = { binary = "socratic-shell", args = ["slack"] }
own = { binary = "socratic-shell", args = ["slack"], env.SLACK_MCP_AUTO_MARK_READ = "false" }
other = { binary = "x" }
`, "SLACK_MCP_AUTO_MARK_READ=true"))
	for name, want := range map[string]string{"slack": "true", "own": "false", "other": ""} {
		same(t, config.Backend(name).Env["SLACK_MCP_AUTO_MARK_READ"], want)
	}
}

func TestSessionsAgreeOnSharedBackends(t *testing.T) {
	t.Parallel()
	first := scratch(t, `
backends.project = { binary = "x", args = ["."], share = "project", env.KEY = "${KEY}" }
backends.user = { binary = "x", share = "user" }
`, "KEY=the-same-key", "TERM=xterm", "PWD=/a", "ANTHROPIC_API_KEY=only-in-this-tool")
	write(t, filepath.Join(first.Dir, ".git"), "")
	second := first
	second.Dir = filepath.Join(first.Dir, "sub")
	second.Environ = append([]string{"KEY=the-same-key", "LC_TERMINAL=iTerm2", "SSH_AUTH_SOCK=/s"}, first.Environ[:3]...)
	config := load(t, second)
	same(t, config.Backends, load(t, first).Backends)
	same(t, []string{config.Backends[0].Dir, config.Backends[1].Dir}, []string{first.Dir, filepath.Dir(first.Home)})
}

func TestExpand(t *testing.T) {
	t.Parallel()
	l, err := newLoader(Source{Home: t.TempDir(), Environ: []string{"HOME=/u", "USERPROFILE=/u", "A=a ${B} $x", "B=b", "EMPTY="}})
	must(t, err)
	for text, want := range map[string]string{
		"${A}|${B}": "a ${B} $x|b", "${EMPTY}": "", "${EMPTY:-d}": "d", "${NO:-}": "", "${B:-${NO}}": "b", "${NO:-${NO:-${B}}}!": "b!",
		`${NO:-{"k":1}}`: `{"k":1}`, "${secret:-d}": "d", "$${B}": "${B}", "~": "/u", "~/${B}": "/u/b", "${NO:-~/x}": "/u/x",
	} {
		got, err := l.expander().expand(text)
		must(t, err)
		same(t, got, want)
	}
	for _, text := range []string{"pa$word", "$B", "$$", `C:\dir`, "${", "${B", "${}", "${1}", "${B%.*}", "~user", "a/~"} {
		got, err := l.expander().expand(text)
		must(t, err)
		same(t, got, text)
	}
}

func TestDefaultsNestToALimit(t *testing.T) {
	t.Parallel()
	l, err := newLoader(Source{Home: t.TempDir(), Environ: []string{}})
	must(t, err)
	nested := func(depth int) string { return strings.Repeat("${A:-", depth) + "x" + strings.Repeat("}", depth) }
	got, err := l.expander().expand(nested(maxDefaults))
	must(t, err)
	same(t, got, "x")
	_, err = l.expander().expand(nested(maxDefaults + 1))
	wantError(t, err, "nests more than 16 deep")
	same(t, slices.Contains(appendVariables(nil, nested(maxDefaults+1)+"${B}"), "B"), true)
}

func FuzzLiteral(f *testing.F) {
	f.Add("$${A} ${B:-${C}} $$${")
	f.Fuzz(func(t *testing.T, text string) {
		appendVariables(nil, text)
		got, err := substitute(Literal(text), func(ref reference) (string, error) { return "", errors.New(ref.name) })
		if got != text || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

const envFile = "\ufeff# comment\r\nexport A = pa$word # why\r\n\r\nB='x # ${y}'\nC=\"one\\ntwo \\\"3\\\"\" # c\nD=\nE=\"first\nsecond\"\nF=a#b=c\nG=C:\\new"

func TestEnvFile(t *testing.T) {
	t.Parallel()
	values, err := parseEnvFile(".env", []byte(envFile))
	must(t, err)
	same(t, values, map[string]string{
		"A": "pa$word", "B": "x # ${y}", "C": "one\ntwo \"3\"", "D": "", "E": "first\nsecond", "F": "a#b=c", "G": `C:\new`,
	})
	for _, text := range []string{"\nA=1\nhunter2\n", "A=1\n\nB='hunter2\n\n", "\n\nB='a'hunter2"} {
		_, err := parseEnvFile(".env", []byte(text))
		wantError(t, err, "line 3 of .env")
		same(t, strings.Contains(err.Error(), "hunter2"), false)
	}
}

func FuzzEnvFile(f *testing.F) {
	f.Add([]byte(envFile))
	f.Fuzz(func(t *testing.T, raw []byte) {
		values, _ := parseEnvFile(".env", raw)
		for name := range values {
			if name == "" || strings.ContainsAny(name, "=\n") {
				t.Errorf("the name %q", name)
			}
		}
	})
}

func TestMask(t *testing.T) {
	t.Parallel()
	source := scratch(t, `
[backends.local]
binary = "x"
args = ["--token", "SECRETa", "--api-key=SECRETb", "${ANY}", "postgres://app:SECRETd@db/shop", "--port", "8080", "${DATA}", "@example/server"]
env = { ODD_NAME = "SECRET-of-env", DEBUG = "true", LEVEL = "1", CACHE = "/var/cache/app" }
env_file = ".env"
[backends.remote]
url = "https://example.com/mcp?key=SECRETe&team=web"
env_file = ".env"
headers.Authorization = "Bearer ${FROM_FILE}"
oauth.client_secret = "SECRETg"
`, "ANY=SECRET-of-variable", "DATA=/srv/data/files", "GITHUB_TOKEN=SECRETi", "EDITOR=some-editor")
	write(t, filepath.Join(source.Dir, ".env"), "FROM_FILE=SECRET-of-file")
	config := load(t, source)
	const harmless = "true 1 8080 /var/cache/app /srv/data/files @example/server some-editor https://example.com/mcp web"
	for name, secrets := range map[string]string{
		"local":  "SECRETa SECRETb SECRET-of-variable SECRETd SECRET-of-env SECRET-of-file SECRETi",
		"remote": "SECRETe SECRET-of-file SECRETg",
	} {
		same(t, config.Backend(name).Mask(secrets+" "+harmless), strings.Repeat("*** ", len(strings.Fields(secrets)))+harmless)
	}
}

func TestDirMatters(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]bool{
		`binary = "npx", args = ["-y", "@a/b", "pkg.name", "/abs/x.js", "~/x", "https://h/x", "memory"]`: false,
		`binary = "./run"`:                      true,
		`binary = "x", args = ["."]`:            true,
		`binary = "x", args = ["--db=../a.db"]`: true,
		`binary = "x", args = ["memory/a.js"]`:  true,
		`binary = "x", env.DB = "./a.db"`:       true,
		`binary = "x", cwd = "memory"`:          true,
	} {
		source := scratch(t, "backends.b = {"+entry+"}")
		write(t, filepath.Join(source.Dir, "memory", "a.js"), "")
		if got := load(t, source).Backend("b").DirMatters; got != want {
			t.Errorf("%s: got %v", entry, got)
		}
	}
}

func TestLookPath(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("programs are told by their mode")
	}
	source := scratch(t, `
[backends]
self.binary = "socratic-shell"
later.binary = "later"
planted.binary = "planted"
relative.binary = "tools/run"
own = { binary = "run", env.PATH = "./tools:${PATH}" }
line.binary = "server --token hunter22"
`)
	bin := filepath.Join(filepath.Dir(source.Home), "bin")
	source.Environ = append(source.Environ, "PATH=.::"+bin)
	run := filepath.Join(source.Dir, "tools", "run")
	write(t, run, "")
	write(t, filepath.Join(source.Dir, "planted"), "")
	config := load(t, source)
	for name, want := range map[string]string{"later": "later is not installed", "planted": "not on PATH", "line": "server --token *** is not"} {
		_, err := config.Backend(name).LookPath()
		wantError(t, err, want)
	}
	write(t, filepath.Join(bin, "later"), "")
	self, err := os.Executable()
	must(t, err)
	for name, want := range map[string]string{"self": self, "later": filepath.Join(bin, "later"), "relative": run, "own": run} {
		got, err := config.Backend(name).LookPath()
		must(t, err)
		same(t, got, want)
	}
	must(t, os.Chmod(run, 0o600))
	_, err = config.Backend("relative").LookPath()
	wantError(t, err, "make it executable")
}

// TestKeyring is not parallel, as the mock is global.
func TestKeyring(t *testing.T) {
	keyring.MockInit()
	source := scratch(t, `
backends.a = { binary = "x", args = ["${secret:db.pass}", "${secret:other:-d}"] }
backends.plain.binary = "x"
`)
	before := load(t, source)
	wantError(t, before.Backend("a").Err, "run `socratic-shell secret set db.pass`")
	wantError(t, SetSecret(source, "a}b", "x"), "name may hold")
	wantError(t, SetSecret(source, "db.pass", "\n"), "empty")
	wantError(t, SetSecret(source, "db.pass", "h\x00u\x00"), "NUL")
	must(t, SetSecret(source, "db.pass", "hush"))
	if seen := before.Source.seen; seen.same(seen.again()) {
		t.Error("Watch would not notice the new secret")
	}
	a := load(t, source).Backend("a")
	same(t, a.Args, []string{"hush", "d"})
	same(t, a.Mask("hush"), "***")
	must(t, RemoveSecret(source, "db.pass"))
	wantError(t, RemoveSecret(source, "db.pass"), "not found")

	keyring.MockInitWithError(errors.New("no bus"))
	config := load(t, source)
	wantError(t, config.Backend("a").Err, "keyring cannot be used (no bus)")
	same(t, usable(config), []string{"plain"})
	source.SkipKeyring = true
	same(t, errors.Is(load(t, source).Backend("a").Err, ErrKeyringSkipped), true)
}
