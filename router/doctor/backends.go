package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/backends/oauth"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router"
)

const (
	atOnce = 8
	// manyTokens is the size of a tool list from which search mode is worth its extra step.
	manyTokens = 30_000
)

var errSlow = errors.New("it has not listed its tools in time")

// checkBackends tries the backends side by side, and reports on them in order.
func (e *Exam) checkBackends(ctx context.Context, cfg *config.Config) {
	outcomes := make([]chan finding, len(cfg.Backends))
	for i := range outcomes {
		outcomes[i] = make(chan finding, 1)
	}
	unlimited := *cfg
	unlimited.Router.MaxProcesses = 0 // a backend's time must not run out while it waits for a place
	r := e.NewRouter(&unlimited)
	defer r.Close()
	go func() {
		var group errgroup.Group
		group.SetLimit(atOnce)
		for i, def := range cfg.Backends {
			group.Go(func() error {
				outcomes[i] <- e.try(ctx, r, def)
				return nil
			})
		}
	}()
	for _, outcome := range outcomes {
		if f := <-outcome; ctx.Err() == nil {
			e.say(f)
		}
	}
	e.checkList(r)
}

func (e *Exam) try(ctx context.Context, r *router.Router, def *config.Backend) finding {
	if !def.Enabled && def.Awaits != nil {
		return finding{verdict: fine, text: def.Name + " is off until " + strings.Join(def.Awaits, " or ") + " is set"}
	}
	if !def.Enabled || ctx.Err() != nil {
		return finding{verdict: fine, text: def.Name + " is switched off"}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, e.Timeout, errSlow)
	defer cancel()
	began := time.Now()
	offer, err := r.Try(ctx, def.Name)
	if err != nil {
		return finding{problem, def.Name + ": " + def.Mask(cause(err)), e.cure(r.Config(), def, err)}
	}
	text := fmt.Sprintf("%s lists %s in %v", def.Name, english.Plural(len(offer.Tools), "tool", ""), time.Since(began).Round(time.Millisecond))
	if n := len(offer.Problems); n > 0 {
		text += fmt.Sprintf(", with %s that the router has to make, such as: %s", english.Plural(n, "repair", ""), def.Mask(offer.Problems[0]))
		return finding{advice, text, "tell the server's authors"}
	}
	return finding{verdict: fine, text: text}
}

// cause leaves out of a failure what is meant for a model in a session.
func cause(err error) string {
	failure, ok := errors.AsType[*backends.Failure](err)
	switch {
	case !ok || failure.Cause == "":
		return err.Error()
	case failure.Stderr != "":
		return failure.Cause + "\nits stderr ends:\n" + failure.Stderr
	}
	return failure.Cause
}

func (e *Exam) cure(cfg *config.Config, def *config.Backend, err error) string {
	entry := "its entry in " + cmp.Or(cfg.Path, "the config")
	switch {
	case def.Err != nil:
		return "set what it names, or mend " + entry + "; enabled = false switches it off"
	case errors.Is(err, config.ErrNotInstalled):
		return "install the program, or give binary its full path in " + entry
	case def.URL != "" && oauth.NeedsLogin(def, cfg.Home):
		return e.runOn("login", def.Name)
	case errors.Is(err, errSlow):
		return fmt.Sprintf("a first download may take over %v: %s; else %s", e.Timeout, run("doctor --timeout 2m"), e.runOn("logs", def.Name))
	case def.URL != "":
		return "see that the server is up, and check url and headers in " + entry
	}
	return "check binary, args and env in " + entry + "; for all that it wrote, " + e.runOn("logs", def.Name)
}

// checkList looks at the list that the backends make together.
func (e *Exam) checkList(r *router.Router) {
	session, err := r.Open(router.SessionOptions{})
	if err != nil {
		return
	}
	list := session.Known()
	for _, text := range list.Problems {
		e.say(finding{problem, text, "mend or remove that line of [tools]"})
	}
	var tokens int64
	for _, tool := range list.Tools() {
		tokens += int64(tool.Tokens())
	}
	if tokens > manyTokens && !r.Config().Router.SearchTools {
		e.say(finding{
			advice, fmt.Sprintf("the %d tools take about %s tokens of every conversation", len(list.Tools()), humanize.Comma(tokens)),
			`set tool_mode = "search" under [router], or deny the tools that you do not use`,
		})
	}
}
