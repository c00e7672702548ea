package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/socratic-shell/socratic-shell/bot/model"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// When the bot is told to stop, running turns get this long to finish, and as long again to say that they did not.
const grace = 3 * time.Second

// Options are what a bot is made of.
type Options struct {
	Config   *config.Config
	Environ  []string // the Slack tokens are read from it; the router gets the rest
	Router   string   // the path of socratic-shell, or "" if it is not installed
	Model    model.Model
	MaxTools int // past this many tools, the model searches for them

	Log     *slog.Logger
	Metrics prometheus.Registerer
	Tracer  trace.Tracer
}

// bot is what all turns share.
type bot struct {
	Options
	self    slackapi.Identity
	slack   *slackapi.Client
	router  *router
	servers *servers
	own     []*tool
	metrics *metrics
	pace    *rate.Limiter // of requests to the model

	settings atomic.Pointer[config.Bot] // follows the file

	seen    *lru.Cache[string, struct{}] // messages, by channel and ts
	threads threads
	history *history
	prompts sync.Map // of *openPrompt, by an ID that nobody can guess

	working context.Context // ends when turns must stop
	posting context.Context // ends when even their last words are too late
	tasks   sync.WaitGroup
}

// Run answers in Slack until ctx ends, or Slack refuses a token.
func Run(ctx context.Context, options Options) error {
	b := &bot{
		Options: options,
		metrics: newMetrics(options.Metrics),
		pace:    rate.NewLimiter(rate.Inf, 0),
		history: newHistory(),
	}
	b.seen, _ = lru.New[string, struct{}](maxSeen) // fails only for a size below 1
	if limit := b.Config.Bot.RateLimit; limit.Calls > 0 {
		b.pace = rate.NewLimiter(limit.Limit(), limit.Calls)
	}
	b.configure(b.Config, nil)
	app, err := b.slackClient("SLACK_APP_TOKEN", "xapp-", "an app-level token with the scope connections:write, under Basic Information")
	if err != nil {
		return err
	}
	defer app.Close()
	if b.slack, err = b.slackClient("SLACK_BOT_TOKEN", "xoxb-", "the Bot User OAuth Token, under OAuth & Permissions"); err != nil {
		return err
	}
	defer b.slack.Close()
	if b.servers, err = openServers(b.Config, b.Environ); err != nil {
		return err
	}
	if b.self, err = b.slack.Self(ctx); err != nil {
		return err
	}
	if b.router, err = b.newRouter(); err != nil {
		return err
	}
	defer b.router.close()
	if _, err := b.router.connection(ctx); err != nil {
		return err
	}
	b.own = ownTools()
	return b.serve(ctx, app)
}

func (b *bot) serve(ctx context.Context, app *slackapi.Client) error {
	var interrupt context.CancelCauseFunc
	var silence context.CancelFunc
	b.posting, silence = context.WithCancel(context.WithoutCancel(ctx))
	b.working, interrupt = context.WithCancelCause(b.posting)
	defer silence()
	defer interrupt(nil)

	ctx, stop := context.WithCancel(ctx)
	b.tasks.Go(func() { _ = config.Watch(ctx, b.Config.Source, b.configure) }) // its only error is one that the first load would have met
	b.tasks.Go(func() { _, _ = b.router.list(ctx) })                           // so that the first question need not wait for it
	b.Log.Info("starting", "as", b.self.User, "workspace", b.self.Team, "servers", b.servers.where())
	err := app.Listen(ctx, b.Log, b.receive)
	stop()

	defer time.AfterFunc(grace, func() { interrupt(errShutdown) }).Stop()
	defer time.AfterFunc(2*grace, silence).Stop()
	b.tasks.Wait()
	return err
}

// configure takes a newly loaded config. Permissions change at once, even within a turn.
func (b *bot) configure(c *config.Config, err error) {
	if err == nil && (c.Bot.Profile != b.Config.Bot.Profile || c.Bot.RouterURL != b.Config.Bot.RouterURL) {
		// The router keeps its backends, and the new permissions were not written for those.
		err = errors.New("profile or router_url in [bot] has changed; restart the bot")
	}
	if err != nil {
		b.Log.Error("the config was not reloaded", "cause", err)
		return
	}
	b.settings.Store(&c.Bot)
	if fixedPart(&c.Bot) != fixedPart(&b.Config.Bot) {
		b.Log.Warn("a change to provider, model, max_reply_tokens, rate_limit or metrics in [bot] applies only when the bot is restarted")
	}
	for _, id := range doubtfulIDs(&c.Bot) {
		b.Log.Warn("[bot] lists a name where it needs a Slack ID such as U024BE7LH, so it matches nobody", "name", id)
	}
}

// fixedPart returns the settings that are read once, at the start.
func fixedPart(s *config.Bot) [5]any {
	return [...]any{s.Provider, s.Model, s.MaxReplyTokens, s.RateLimit, s.Metrics}
}

func (b *bot) slackClient(variable, prefix, what string) (*slackapi.Client, error) {
	token := Getenv(b.Environ, variable)
	if !strings.HasPrefix(token, prefix) {
		fault := "is not set"
		if token != "" {
			fault = "does not start with " + prefix
		}
		return nil, fmt.Errorf("%s %s; it is %s in the Slack app's settings", variable, fault, what)
	}
	return slackapi.New(slackapi.Options{Token: token, Variable: variable, URL: Getenv(b.Environ, slackapi.URLVariable)}), nil
}
