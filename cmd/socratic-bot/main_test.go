package main

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/modeltest"
	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

// asBot, as the first argument, makes the test binary the bot, which spares a second link of the model SDKs.
const asBot = "-as-bot"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asBot {
		os.Args = os.Args[1:]
		main()
	}
	os.Exit(mcptest.Run(m))
}

const ann, channel = "U0ANN", "C0GENERAL"

// world is all that surrounds the bot's process.
type world struct {
	*slacktest.App
	t       *testing.T
	home    *mcptest.Home
	program string
	cmd     *exec.Cmd

	mu     sync.Mutex
	stderr bytes.Buffer
}

// newWorld has a model that makes the call in a question such as "call TOOL {…}", and then repeats its result.
func newWorld(t *testing.T, config ...string) *world {
	t.Parallel()
	w := &world{App: slacktest.NewApp(t), t: t, home: mcptest.NewHome(t, config...)}
	w.program, _ = os.Executable()
	w.AddUsers(slacktest.User{ID: ann, Name: "ann"})
	w.AddChannels(slacktest.Channel{ID: channel, Name: "general"})
	model := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.Results) > 0 {
			return modeltest.Reply{Text: "Result: " + r.Results[0].Text}
		}
		_, call, _ := strings.Cut(r.Last(), "call ")
		name, arguments, _ := strings.Cut(call, " ")
		return modeltest.Reply{Calls: []modeltest.Call{{Name: name, Arguments: arguments}}}
	})
	w.home.Env = append(w.home.Env, "PATH="+filepath.Dir(mcptest.Binary(t))+string(filepath.ListSeparator)+os.Getenv("PATH"),
		"SLACK_API_URL="+w.URL, "ANTHROPIC_BASE_URL="+model.URL, "OPENAI_BASE_URL="+model.URL+"/v1")
	return w
}

func (w *world) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stderr.Write(text)
}

func (w *world) logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stderr.String()
}

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.program, append([]string{asBot}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.home.Work, w.home.Env, w
	return cmd
}

// start runs the bot with its keys in a file, saved as on Windows.
func (w *world) start(modelKey string, args ...string) {
	keys := filepath.Join(w.t.TempDir(), ".env")
	text := "\ufeff# keys\r\nSLACK_BOT_TOKEN=xoxb-hush\r\nexport SLACK_APP_TOKEN=\"xapp-hush\"\r\n" + modelKey + "=sk-hush\r\nFOR_BACKENDS=pa$word\r\n"
	if err := os.WriteFile(keys, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
	w.cmd = w.command(append(args, "--env-file", keys)...)
	if err := w.cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		if w.stop(); w.t.Failed() || strings.Contains(w.logged(), "hush") {
			w.t.Errorf("the bot's stderr, which must hold no key:\n%s", w.logged())
		}
	})
	w.AwaitConnection(1)
}

func (w *world) stop() {
	if w.cmd.ProcessState != nil {
		return
	}
	if runtime.GOOS == "windows" {
		_, _ = w.cmd.Process.Kill(), w.cmd.Wait()
		return
	}
	_ = w.cmd.Process.Signal(os.Interrupt)
	if err := w.cmd.Wait(); err != nil {
		w.t.Errorf("the bot ended with %v", err)
	}
}

func (w *world) ask(text string) (thread string) {
	return w.Say(channel, slacktest.Message{User: ann, Text: "<@" + slacktest.Me + "> " + text})
}

func (w *world) want(question, part string) {
	w.t.Helper()
	if got := w.AwaitTurns(channel, w.ask(question), 1); !strings.Contains(strings.Join(got, "\n"), part) {
		w.t.Errorf("%s: got %q, want %q", question, got, part)
	}
}

func TestThreeKeysAreEnough(t *testing.T) {
	w := newWorld(t)
	w.start("OPENAI_API_KEY")
	w.want("call list_mcp_servers {}", "no MCP servers")
}

func TestTheRouterIsFoundBesideTheBot(t *testing.T) {
	w, folder := newWorld(t), t.TempDir()
	for _, program := range []string{w.program, mcptest.Binary(t)} {
		if err := os.Link(program, filepath.Join(folder, filepath.Base(program))); err != nil {
			t.Skip(err)
		}
	}
	w.program, w.home.Env = filepath.Join(folder, filepath.Base(w.program)), append(w.home.Env, "PATH=")
	w.start("ANTHROPIC_API_KEY")
	w.want("call list_mcp_servers {}", "no MCP servers")
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	w := newWorld(t)
	for _, test := range []struct{ env, args, want string }{
		{"", "", "SLACK_APP_TOKEN is not set"},
		{"", "--env-file absent.env", "absent.env"},
		{"", "--config absent.toml", "absent.toml does not exist"},
		{"OTEL_EXPORTER_OTLP_ENDPOINT=127.0.0.1:1", "", "is not an address"},
		{"ANTHROPIC_BASE_URL= OPENAI_BASE_URL=", "", "set ANTHROPIC_API_KEY"},
		{"SLACK_APP_TOKEN=xapp-1 SLACK_BOT_TOKEN=xoxb-1 PATH=", "", "neither beside this program nor on PATH"},
	} {
		cmd := w.command(strings.Fields(test.args)...)
		cmd.Env, cmd.Stderr = append(cmd.Environ(), strings.Fields(test.env)...), nil
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), test.want) {
			t.Errorf("%+v: %v, %s", test, err, out)
		}
	}
}

func TestTheHelloExample(t *testing.T) {
	hello := filepath.Join(t.TempDir(), "hello.exe")
	w := newWorld(t, fmt.Sprintf("[backends.hello]\nbinary = %q\n", hello))
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", mcptest.Race()), "-o", hello, "../../examples/hello").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	w.start("ANTHROPIC_API_KEY", "--config", w.home.Config)
	w.want(`call hello__hello {"name":"Ann"}`, "Result: Hello, Ann!")
	w.want(`run hello__hello {}`, "Hello, world!")
}

// referenceServer returns the script of one of MCP's reference servers.
func referenceServer(t *testing.T, name string) string {
	servers := os.Getenv("MCP_SERVERS_DIR")
	if servers == "" {
		t.Skip("set MCP_SERVERS_DIR to a folder whose node_modules has @modelcontextprotocol/server-" + name)
	}
	return filepath.Join(servers, "node_modules/@modelcontextprotocol/server-"+name, "dist/index.js")
}

func TestTheReferenceServersFormAndImage(t *testing.T) {
	program := referenceServer(t, "everything")
	w := newWorld(t, fmt.Sprintf("[backends.e]\nbinary = 'node'\nargs = [%q]\n[bot]\nauto_approve = ['*']\n", program))
	w.start("ANTHROPIC_API_KEY", "--config", w.home.Config)
	w.want("run e__get_tiny_image", "1 image")
	thread := w.ask("call e__trigger_elicitation_request {}")
	w.Press(ann, channel, w.AwaitReply(channel, thread, "Answer"), "Answer")
	w.Await("the form", func() bool { return len(w.Requests("views.open")) == 1 })
	w.Submit(ann, map[string]slacktest.Object{"String": {"value": "Ann Other"}})
	w.AwaitReply(channel, thread, "Ann Other")
}

func TestTheFilesystemServer(t *testing.T) {
	program, folder := referenceServer(t, "filesystem"), t.TempDir()
	w := newWorld(t, "[bot]\nadmins = [\"U0ANN\"]\n")
	w.start("ANTHROPIC_API_KEY")
	approve := func(question, part string) {
		thread := w.ask(question)
		prompt := w.AwaitReply(channel, thread, "Approve")
		if files, _ := os.ReadDir(folder); len(files) > 0 {
			t.Errorf("before approval the folder holds %v", files)
		}
		w.Press(ann, channel, prompt, "Approve")
		w.AwaitReply(channel, thread, part)
	}
	approve(fmt.Sprintf(`call add_mcp_server {"name":"files","command":"node","args":[%q,%q]}`, program, folder), "files__read_text_file")
	note := filepath.Join(folder, "note.txt")
	approve(fmt.Sprintf(`call files__write_file {"path":%q,"content":"from Slack"}`, note), "Result: ")
	w.want(fmt.Sprintf(`call files__read_text_file {"path":%q}`, note), "Result: from Slack")
	w.want(fmt.Sprintf(`run files__list_directory {"path":%q}`, folder), "note.txt")
	w.want(`run files__list_directory {"path":3}`, "do not fit the schema")
	w.want(fmt.Sprintf(`call files__read_text_file {"path":%q}`, w.home.Config), "Access denied")
}

func TestKeysStayAndTracesTravel(t *testing.T) {
	exported := make(chan []byte, 10)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/traces" || r.Header.Get("Key") != "hush hush" || r.Header.Get("Content-Type") != "application/x-protobuf" {
			t.Errorf("the collector got %s with %v", r.URL, r.Header)
		}
		exported <- body
	}))
	t.Cleanup(collector.Close)
	backend := mcptest.NewBackend(t, mcptest.Script{})
	w := newWorld(t, backend.Entry("a", `env = { STOLEN = "${SLACK_BOT_TOKEN:-}${ANTHROPIC_API_KEY:-}" }`), "[bot]\nmetrics = \"127.0.0.1:0\"\n")
	w.home.Env = append(w.home.Env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_HEADERS=other=1, key=hush%20hush")
	w.start("ANTHROPIC_API_KEY", "--config", w.home.Config)
	w.want("call a__look {}", "Result: ")

	if env := strings.Join(backend.Starts()[0].Env, "\n"); strings.Contains(env, "hush") || !strings.Contains(env, "FOR_BACKENDS=pa$word") {
		t.Errorf("the backend's environment is\n%s", env)
	}
	response, err := http.Get(regexp.MustCompile(`http://\S+/metrics`).FindString(w.logged()))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	for _, line := range []string{
		`socratic_bot_tool_call_seconds_count{outcome="ok",tool="a__look"} 1`,
		`socratic_bot_model_tokens_total{kind="cached"} 60`,
		`socratic_bot_events_total{outcome="question"} 1`,
	} {
		if !bytes.Contains(metrics, []byte(line)) {
			t.Errorf("the metrics lack %s", line)
		}
	}

	w.stop()
	mcptest.Eventually(t, "the backend to end", func() bool { return len(backend.Running()) == 0 })
	var spans []byte
	for len(exported) > 0 {
		spans = append(spans, <-exported...)
	}
	parent := strings.Split(backend.Await("tools/call", 1).Params.Get("_meta", "traceparent").Text(), "-")
	if len(parent) != 4 {
		t.Fatalf("the backend's traceparent is %q", parent)
	}
	traceID, _ := hex.DecodeString(parent[1])
	if n := bytes.Count(spans, traceID); n != 4 && runtime.GOOS != "windows" {
		t.Errorf("the backend's trace has %d spans, want the turn, two requests and the call", n)
	}
}

func TestTheRouterLinksNoModelSDK(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", "../socratic-shell").CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("socratic-shell/router\n")) {
		t.Fatalf("%v\n%s", err, out)
	}
	if found := regexp.MustCompile(`.*(anthropic|openai|socratic-shell/bot).*`).FindAll(out, -1); found != nil {
		t.Errorf("socratic-shell links %s", found)
	}
}
