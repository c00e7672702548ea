package bot_test

import (
	"bytes"
	"context"
	"flag"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/socratic-shell/socratic-shell/bot"
	"github.com/socratic-shell/socratic-shell/bot/model/providers"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/modeltest"
	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for the bot's timers, so more of them fit than there are cores. The command line still wins.
	_ = flag.Set("test.parallel", "8")
	os.Exit(mcptest.Run(m))
}

const (
	ann, bob, guest, outsider = "U0ANN", "U0BOB", "U0GUEST", "U0OUT"
	general, secret, dm       = "C0GENERAL", "C0SECRET", "D0ANN"
	mention                   = "<@" + slacktest.Me + "> "
)

type (
	request = modeltest.Request
	reply   = modeltest.Reply
	message = slacktest.Message
	object  = slacktest.Object
)

// rig is a bot between a fake Slack and a fake model, with a real router and a scripted backend "a".
type rig struct {
	*slacktest.App
	t       testing.TB
	home    *mcptest.Home
	backend *mcptest.Backend
	model   *modeltest.Server
	env     []string
	source  config.Source
	router  string // the program
	stop    func()
	starts  int

	mu  sync.Mutex
	log bytes.Buffer
}

// newRig prepares a bot with these lines in its [bot] table, and whatever tables follow them.
func newRig(t testing.TB, script func(request) reply, lines ...string) *rig {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	r := &rig{App: slacktest.NewApp(t), t: t, backend: mcptest.NewBackend(t, mcptest.Script{}), model: modeltest.New(t, script)}
	r.Install("../docs/bot.md", "Socratic")
	r.AddUsers(slacktest.User{ID: ann, Name: "ann"}, slacktest.User{ID: bob, Name: "bob"},
		slacktest.User{ID: guest, Name: "gil", Guest: true}, slacktest.User{ID: outsider, Name: "oz", Team: "T0OTHER"})
	r.AddChannels(slacktest.Channel{ID: general, Name: "general", Members: []string{ann, bob}},
		slacktest.Channel{ID: secret, Name: "secret", Private: true, Members: []string{ann}},
		slacktest.Channel{ID: dm, User: ann}, slacktest.Channel{ID: "D0BOB", User: bob})
	r.home, r.router = mcptest.NewHome(t), mcptest.Binary(t)
	r.configure(lines...)
	r.env = append(slices.Clone(r.home.Env), "SLACK_API_URL="+r.URL, "SLACK_BOT_TOKEN=xoxb-key", "SLACK_APP_TOKEN=xapp-key",
		"ANTHROPIC_BASE_URL="+r.model.URL, "OPENAI_BASE_URL="+r.model.URL+"/v1", "ANTHROPIC_API_KEY=sk-model-key")
	r.source = config.Source{Path: r.home.Config, Home: r.home.Dir, Dir: r.home.Work, NoProject: true}
	return r
}

func start(t testing.TB, script func(request) reply, lines ...string) *rig {
	return newRig(t, script, lines...).start()
}

func (r *rig) configure(lines ...string) {
	r.home.Configure(r.backend.Entry("a"), "\n[bot]\n"+strings.Join(lines, "\n")+"\n")
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) run(ctx context.Context) error {
	c, err := config.Load(r.source)
	if err != nil {
		return err
	}
	model, err := providers.New(providers.Settings{Provider: c.Bot.Provider, MaxReplyTokens: 99, Getenv: func(name string) string { return bot.Getenv(r.env, name) }})
	if err != nil {
		return err
	}
	return bot.Run(ctx, bot.Options{
		Config: c, Environ: r.env, Router: r.router, Model: model, MaxTools: model.MaxTools,
		Log: slog.New(slog.NewTextHandler(r, nil)), Metrics: prometheus.NewRegistry(), Tracer: noop.Tracer{},
	})
}

func (r *rig) start() *rig {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := r.run(ctx); err != nil {
			r.t.Errorf("the bot failed: %v", err)
		}
	})
	r.stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(func() {
		if r.stop(); r.t.Failed() {
			r.t.Logf("the bot's log:\n%s\n#general: %+v", r.logged(), r.Messages(general))
		}
	})
	r.starts++
	r.AwaitConnection(r.starts)
	return r
}

// ask mentions the bot in a new thread of #general.
func (r *rig) ask(user, text string) (thread string) {
	return r.Say(general, message{User: user, Text: mention + text})
}

// answer waits for a thread's first turn, and returns what the bot said, less its notes.
func (r *rig) answer(channel, thread string) string {
	r.t.Helper()
	return strings.Join(r.answers(channel, thread, 1), "\n")
}

func (r *rig) answers(channel, thread string, turns int) []string {
	r.t.Helper()
	return slices.DeleteFunc(r.AwaitTurns(channel, thread, turns), func(text string) bool {
		return strings.HasPrefix(text, ":gear:") || strings.HasPrefix(text, ":raised_hand:")
	})
}

// want has a user ask in #general, and checks that the answer holds each part.
func (r *rig) want(user, text string, parts ...string) string {
	r.t.Helper()
	answer := r.answer(general, r.ask(user, text))
	contains(r.t, answer, parts...)
	return answer
}

// press waits for a button in a thread of #general, presses it, and returns its message.
func (r *rig) press(user, thread, label string) message {
	r.t.Helper()
	m := r.AwaitReply(general, thread, `"text":"`+label+`"`)
	r.Press(user, general, m, label)
	return m
}

func (r *rig) wantCalls(n int) {
	r.t.Helper()
	if calls := r.backend.Got("tools/call"); len(calls) != n {
		r.t.Errorf("the backend got %d calls, want %d: %v", len(calls), n, calls)
	}
}

func (r *rig) lastRequest() request {
	requests := r.model.Requests()
	return requests[len(requests)-1]
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %.1500q", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %.1500q", part, text)
		}
	}
}

// obedient is a model that makes the calls in a question such as `call a__look {} & a__work {}`, and then repeats their results.
// It repeats any other question.
func obedient(r request) reply {
	var answer reply
	for _, result := range r.Results {
		answer.Text += map[bool]string{false: "got: ", true: "failed: "}[result.IsError] + result.Text + "\n"
	}
	_, calls, ok := strings.Cut(r.Last(), "call ")
	switch {
	case len(r.Results) > 0:
	case !ok:
		answer.Text = "heard " + r.Last()
	default:
		for call := range strings.SplitSeq(calls, " & ") {
			name, arguments, _ := strings.Cut(call, " ")
			answer.Calls = append(answer.Calls, modeltest.Call{Name: name, Arguments: arguments})
		}
	}
	return answer
}

// do returns the arguments with which the scripted backend takes these steps.
func do(steps ...mcptest.Step) string { return string(mcptest.Do(steps...)) }
