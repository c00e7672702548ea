package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// scratch returns a source whose folders are all new and whose config is text, or missing if text is "".
func scratch(t testing.TB, text string, environ ...string) Source {
	t.Helper()
	user := t.TempDir()
	source := Source{
		Dir:     t.TempDir(),
		Home:    filepath.Join(user, ".socratic-shell"),
		Environ: append([]string{"HOME=" + user, "USERPROFILE=" + user, "PATH=" + filepath.Join(user, "bin")}, environ...),
	}
	if text != "" {
		write(t, source.file(), text)
	}
	return source
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t testing.TB, source Source) *Config {
	t.Helper()
	config, err := Load(source)
	must(t, err)
	return config
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func usable(config *Config) (names []string) {
	for _, b := range config.Backends {
		if b.Enabled && b.Err == nil {
			names = append(names, b.Name)
		}
	}
	return names
}

const example = `[backends]
hippo = { binary = "hippo-standalone", args = ["--mcp-mode"] }
dialectic = { binary = "dialectic-server", args = [] }

[tools]
memory_search = "hippo"
memory_record = { backend = "hippo", tool = "hippo_record_insight", timeout = "5m", max_result_size = "1KB" }
project_setup = "builtin"
`

func TestExample(t *testing.T) {
	t.Parallel()
	config := load(t, scratch(t, example))
	same(t, usable(config), []string{"builtin", "dialectic", "hippo"})
	same(t, config.Tools, []Route{
		{"memory_record", "hippo", "hippo_record_insight", 5 * time.Minute, 1000},
		{Name: "memory_search", Backend: "hippo", Tool: "memory_search"},
		{Name: "project_setup", Backend: Builtin, Tool: "project_setup"},
	})
	same(t, config.Router, Router{MaxMessageSize: 64e6})
	same(t, len(config.Warnings), 0)
	if _, err := config.Backend("hippo").LookPath(); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("LookPath: %v", err)
	}
}

func TestDefault(t *testing.T) {
	t.Parallel()
	for variable, want := range map[string][]string{
		"OTHER=1":                     {"builtin", "memory", "review"},
		"SLACK_BOT_TOKEN=":            {"builtin", "memory", "review"},
		"SLACK_BOT_TOKEN=xoxb-1":      {"builtin", "connectors", "memory", "review"},
		"SLACK_MCP_XOXP_TOKEN=xoxp-1": {"builtin", "memory", "review", "slack"},
		"SLACK_MCP_XOXC_TOKEN=xoxc-1": {"builtin", "memory", "review", "slack"},
	} {
		config := load(t, scratch(t, "", variable))
		same(t, usable(config), want)
		same(t, []any{config.Path, len(config.Tools), len(config.Warnings)}, []any{"", 5, 0})
		for _, b := range config.Backends {
			must(t, b.Err)
		}
	}
}

func TestEveryKey(t *testing.T) {
	t.Parallel()
	source := scratch(t, `
[backends.local]
binary = "./run"
args = ["--port", 80, "${WORDS}"]
env = { PORT = 8080, BOTH = "env" }
env_file = ".env"
cwd = "sub"
detach = true
protocol = "legacy"
prefix = ""
allow = ["get_*"]
deny = ["get_key"]
pin = true
timeout = "${SLOW:-1h}"
start_timeout = "5s"
health_interval = "100ms"
idle_timeout = "10m"
cache_ttl = "30s"
max_concurrent = 4
rate_limit = "10/s"
memory_limit = "512 MB"
max_result_size = 2048

[backends.remote]
url = "https://example.com/mcp"
headers = { X-Region = "eu" }
oauth = { client_id = "id", client_secret = "hush-hush", scopes = ["read"] }
ca_file = "ca.pem"

[router]
max_processes = "3"
max_message_size = "1MiB"
tool_mode = "search"

[hooks]
guidance = ["AGENTS.md"]
[[hooks.prompt_submit]]
tool = "a__b"
arguments = { q = "${prompt}", n = 1_0, deep = { list = [true, 1.5] } }
`, "WORDS=a $b")
	write(t, filepath.Join(source.Dir, ".env"), "BOTH=file\nONLY=file\n")
	config := load(t, source)
	local := *config.Backend("local")
	must(t, local.Err)
	local.Environ = nil
	same(t, local, Backend{
		Name: "local", Enabled: true, Binary: "./run", Args: []string{"--port", "80", "a $b"},
		Env: map[string]string{"PORT": "8080", "BOTH": "env", "ONLY": "file"},
		Dir: filepath.Join(source.Dir, "sub"), DirMatters: true, Detach: true,
		Protocol: ProtocolLegacy, Filter: Filter{[]string{"get_*"}, []string{"get_key"}}, Share: ShareSession, Pin: true,
		Timeout: time.Hour, StartTimeout: 5 * time.Second, HealthInterval: 100 * time.Millisecond, IdleTimeout: 10 * time.Minute,
		CacheTTL: 30 * time.Second, MaxConcurrent: 4, RateLimit: Rate{10, time.Second}, MemoryLimit: 512e6, MaxResultSize: 2048,
	})
	remote := config.Backend("remote")
	same(t, remote.OAuth, OAuth{ClientID: "id", ClientSecret: "hush-hush", Scopes: []string{"read"}})
	same(t, remote.CAFile, filepath.Join(source.Dir, "ca.pem"))
	same(t, config.Router, Router{3, 1 << 20, true})
	same(t, config.Hooks, Hooks{
		Guidance: []string{filepath.Join(source.Dir, "AGENTS.md")}, Timeout: defaultHookTimeout,
		PromptSubmit: []HookCall{{"a__b", []byte(`{"q":"${prompt}","n":10,"deep":{"list":[true,1.5]}}`)}},
	})
	for _, b := range config.Backends {
		data, err := json.Marshal(b)
		must(t, err)
		back := new(Backend)
		must(t, json.Unmarshal(data, back))
		if !reflect.DeepEqual(b, back) {
			t.Errorf("%s changed on its way through JSON:\n%s", b.Name, cmp.Diff(b, back))
		}
	}
}

func TestBadEntryDisablesOnlyItself(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`binnary = "x"`:                  `:4: backends.bad: unknown key "binnary"; did you mean "binary"?`,
		`command = "x"`:                  `did you mean "binary"?`,
		`oauth = { client = "x" }`:       `did you mean "client_id"?`,
		`share = "porject"`:              `:4: backends.bad.share: "porject" is not one of its values; did you mean "project"?`,
		`args = "hunter2"`:               `:4: backends.bad.args: must be a list`,
		`args = [["hunter2"]]`:           `must be a string`,
		`env = ["A=hunter2"]`:            `must be a table`,
		`env = { "A=hunter2" = "" }`:     `cannot be empty or hold "="`,
		`enabled = "no"`:                 `must be true or false`,
		`timeout = 30`:                   `:4: backends.bad.timeout: must be a span of time`,
		`timeout = "hunter2"`:            `must be a span of time`,
		`timeout = "-1s"`:                `must be a span of time`,
		`health_interval = "0s"`:         `more than zero`,
		`max_concurrent = -1`:            `number from 0`,
		`max_concurrent = 1.5`:           `whole number`,
		`rate_limit = "0/s"`:             `"10/s"`,
		`memory_limit = "1,5GB"`:         `must be a size`,
		`deny = ["[x"]`:                  `item 1 is not a glob`,
		`args = ["hunter2", "${UNSET}"]`: `:4: backends.bad.args: the variable UNSET is not set`,
		`env_file = "missing"`:           `create the file`,
		`url = "https://example.com"`:    `not both`,
		`BINARY = "y"`:                   `set twice`,
	} {
		config := load(t, scratch(t, "backends.good.binary = 'x'\n[backends.bad]\nbinary = 'x'\n"+line))
		same(t, usable(config), []string{"good"})
		bad := config.Backend("bad")
		wantError(t, bad.Err, want)
		if strings.Contains(fmt.Sprint(bad.Err), "hunter2") || bad.Binary != "" {
			t.Errorf("%s: %v, with the binary %q", line, bad.Err, bad.Binary)
		}
	}
	for entry, want := range map[string]string{
		`bad = "x"`:                               "must be a table",
		`bad = {}`:                                "needs a binary",
		`bad.url = "example.com/?key=hunter2"`:    "starts with https://",
		`builtin.binary = "x"`:                    "is taken",
		`bad = {url="http://h",headers.A="a\nb"}`: "one line",
	} {
		wantError(t, load(t, scratch(t, "[backends]\n"+entry)).Backends[0].Err, want)
	}
}

func TestBadFile(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"\n[backend.a]":                                              `socratic.toml:2: unknown key "backend"; did you mean "backends"?`,
		"[router]\ntool_mode = 'serach'":                             `:2: router.tool_mode: "serach" is not one of its values; did you mean "search"?`,
		"[router]\nmax_message_size = '0'":                           `more than zero`,
		"[profiles.p]\ndenny = ['x']":                                `did you mean "deny"?`,
		"[profiles]\na.token = 'hunter2'\nb.token='hunter2'":         `:3: profiles.b.token: profile "a" has the same token`,
		"[tools]\na = { tool = 'x' }":                                `must name the backend`,
		"[hooks]\nprompt_submit = [{}]":                              `needs a tool`,
		"[backends.a]\nenv.KEY = hunter2":                            `:2: not valid TOML`,
		"[backends.a]\nargs = ['hunter2',\n\n":                       `:2: not valid TOML`,
		"[backends.a]\nbinary = \"C:\\path\"":                        `'single quotes'`,
		"[backends.a]\nbinary = “x”":                                 `:2: not valid TOML: unexpected U+201C '“'`,
		"[backends.a]\n[backends.a]":                                 `:2: not valid TOML: "a" is already defined on line 1`,
		"a = " + strings.Repeat("[", 100) + strings.Repeat("]", 100): `nested`,
		strings.Repeat(" ", maxFileSize+1):                           `larger than the limit`,
	} {
		_, err := Load(scratch(t, text))
		wantError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the error shows a secret: %v", err)
		}
	}
	source := scratch(t, "")
	source.Path = filepath.Join(source.Dir, "absent.toml")
	_, err := Load(source)
	wantError(t, err, "absent.toml does not exist")
}

func TestAFloodOfFaultsIsCutShort(t *testing.T) {
	t.Parallel()
	var keys strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&keys, "key%d = [1]\n", i)
	}
	for _, header := range []string{"", "[profiles]\n"} {
		_, err := Load(scratch(t, header+keys.String()))
		same(t, strings.Count(fmt.Sprint(err), "socratic.toml:"), maxFaults)
	}
}

func TestAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	const clean = "[backends.Db]\nbinary = 'é'\nshare = 'user'\nargs = ['''a\nb''']\n[backends.b]\nbinary = 'b'\nenv.Path = 'x'\n"
	source := scratch(t, clean)
	want := load(t, source).Backends
	utf16 := "\xff\xfe"
	for _, r := range clean {
		utf16 += string([]byte{byte(r), byte(r >> 8)})
	}
	for _, text := range []string{
		"\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.NewReplacer("backends.Db", "Backends.Db", "binary", "BINARY", "user", "User").Replace(clean),
	} {
		write(t, source.file(), text)
		same(t, load(t, source).Backends, want)
	}
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	config := load(t, scratch(t, `
backends.hippo = { binary = "x", enabled = false, args = ["${UNSET}"] }
[tools]
a = "hippo"
b = "hipo"
recall = { backend = "memory", tool = "memory_search" }
`))
	same(t, config.Tools, []Route{{Name: "recall", Backend: "memory", Tool: "memory_search"}})
	same(t, usable(config), []string{"memory"})
	must(t, config.Backend("hippo").Err)
	memory := config.Backend("memory")
	same(t, []bool{memory.Filter.Allows("memory_search"), memory.Filter.Allows("memory_forget")}, []bool{true, false})
	wantError(t, errors.Join(config.Warnings...), `:5: tools.b: no backend "hipo"; did you mean "hippo"?`)
}

func TestProfiles(t *testing.T) {
	t.Parallel()
	config := load(t, scratch(t, `
backends.a.binary = "x"
[profiles]
work = { backends = ["a", "gone"], token = "${WORK}" }
none = { backends = [], token = "${UNSET}" }
`, "WORK=t0ken"))
	for name, want := range map[string]bool{"": true, "work": true, "none": false} {
		profile, err := config.Profile(name)
		must(t, err)
		same(t, profile.Has("a"), want)
	}
	same(t, []string{config.Profiles["work"].Token, config.Profiles["none"].Token}, []string{"t0ken", ""})
	same(t, len(config.Warnings), 2)
	_, err := config.Profile("worj")
	wantError(t, err, `did you mean "work"?`)
}

func TestBackendsWrittenAfterSetup(t *testing.T) {
	t.Parallel()
	config := load(t, scratch(t, `
backends = { hippo.binary = "x", forgotten.binary = "x", off = { binary = "x", enabled = false } }
tools.memory_search = "hippo"
profiles.claude.backends = []
`))
	same(t, config.Profiles["claude"].Backends, []string{"hippo"})
	same(t, config.Unserved(), []string{"forgotten"})
}

func TestFilter(t *testing.T) {
	t.Parallel()
	names := []string{"get_a", "get_key", "list", "a/b.c"}
	for _, test := range []struct {
		filter Filter
		want   []string
	}{
		{Filter{}, names},
		{Filter{Allow: []string{}}, []string{}},
		{Filter{Allow: []string{"get_*", "list"}, Deny: []string{"*key"}}, []string{"get_a", "list"}},
		{Filter{Deny: []string{"{get,a}*"}}, []string{"list"}},
	} {
		same(t, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !test.filter.Allows(name) }), test.want)
	}
}

func TestJSONConfig(t *testing.T) {
	t.Parallel()
	source := scratch(t, ` {"mcpServers": {}}`)
	source.ParseJSON = func(string, []byte) (map[string]Entry, []error, error) {
		return map[string]Entry{"Home Lab": {Binary: "x"}, "b": {Binary: "${UNSET}"}}, []error{errors.New("left out")}, nil
	}
	config := load(t, source)
	same(t, usable(config), []string{"Home Lab"})
	same(t, len(config.Warnings), 1)
	wantError(t, config.Backend("b").Err, "socratic.toml: backends.b.binary: the variable UNSET")
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			text, environ := "[backends]\n", []string{"TOKEN=0123456789abcdef"}
			for i := range n {
				text += fmt.Sprintf("b%d = { binary = 'npx', args = ['-y', '@example/server-%[1]d'], env = { KEY = '${TOKEN}' } }\n", i)
			}
			for i := range 60 {
				environ = append(environ, fmt.Sprintf("VARIABLE_%d=some value", i))
			}
			source := scratch(b, text, environ...)
			for b.Loop() {
				load(b, source)
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(example)
	f.Add("[Backends.a]\nurl='http://u:p@h/?a=${A:-${B}}'\n[[hooks.prompt_submit]]\ntool='x'\narguments.a=1e3\n[profiles.p]\nallow=['{a,b}*']")
	source := scratch(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "env_file") {
			t.Skip("it would read outside the scratch folder")
		}
		_, err := LoadText(source.alone(), []byte(text))
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Errorf("an error without a place: %v", err)
		}
	})
}

func TestKeyOfTheOtherKind(t *testing.T) {
	t.Parallel()
	config := load(t, scratch(t, "[backends.a]\nurl = 'https://example.com'\nenv.KEY = 'x'"))
	same(t, usable(config), []string{"a"})
	wantError(t, errors.Join(config.Warnings...), ":3: backends.a.env: has no effect on a backend with a url")
}
