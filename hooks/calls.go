package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router"
)

// callTools makes the config's tool calls side by side, and returns the results that came by the deadline, in the
// config's order.
func (r Request) callTools(ctx context.Context, cfg *config.Config, in input, deadline time.Time) (section, error) {
	s, calls := section{heading: "# Results of the user's hook tools"}, r.calls(cfg)
	if cfg.Source.SkipBackends || slices.ContainsFunc(cfg.Backends, func(b *config.Backend) bool { return errors.Is(b.Err, config.ErrKeyringSkipped) }) {
		source := cfg.Source
		source.SkipKeyring, source.SkipBackends = false, false
		var err error
		if cfg, err = config.Load(source); err != nil {
			return s, err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	placeholders := placeholders(cfg.Dir, in)
	err := r.WithSession(cfg, "", func(session *router.Session) error {
		tasks := make([]task[string], len(calls))
		for i, call := range calls {
			tasks[i] = begin(func() (string, error) {
				return resultText(session.Call(ctx, call.Tool, wire.Raw(placeholders.Replace(string(call.Arguments)))))
			})
		}
		var faults []error
		for i, call := range calls {
			if text, err := tasks[i].await(ctx, deadline, "the call"); err != nil {
				faults = append(faults, fmt.Errorf("%s: %w", call.Tool, err))
			} else if text != "" {
				s.items = append(s.items, shortened("## "+call.Tool+"\n"+text))
			}
		}
		return errors.Join(faults...)
	})
	return s, err
}

func (r Request) calls(cfg *config.Config) []config.HookCall {
	if r.Event == ConversationStart {
		return cfg.Hooks.ConversationStart
	}
	return cfg.Hooks.PromptSubmit
}

// placeholders fills in a call's arguments. They are JSON, in which ${ can stand only inside a string.
func placeholders(dir string, in input) *strings.Replacer {
	escaped := func(text string) string {
		quoted := wire.Quote(text)
		return string(quoted[1 : len(quoted)-1])
	}
	return strings.NewReplacer(
		"$${", "${",
		"${prompt}", escaped(in.Prompt),
		"${cwd}", escaped(dir),
		"${session_id}", escaped(cmp.Or(in.Session, in.Conversation)))
}

// resultText returns a result's text, or its structured form if it has none.
func resultText(result *router.ToolResult, err error) (string, error) {
	if err != nil {
		return "", err
	}
	text := cmp.Or(strings.TrimSpace(strings.Join(result.Texts, "\n")), string(wire.Path(result.JSON, "structuredContent")))
	if result.IsError {
		return "", fmt.Errorf("it failed: %.1000s", text)
	}
	return text, nil
}
