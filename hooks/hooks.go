package hooks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/router"
)

// Event is the moment at which a hook runs.
type Event string

// The events, by their names on the command line.
const (
	ConversationStart Event = "conversation-start"
	PromptSubmit      Event = "prompt-submit"
)

// Request is one run of a hook.
type Request struct {
	Event       Event
	Client      string        // "" for plain text
	ContextFile string        // "" for Stdin
	Stdin       io.Reader     // nil for no context
	Config      config.Source // its Dir counts unless the context names one

	// WithSession runs use with a session of a new router, for the tool calls in the config.
	WithSession func(cfg *config.Config, profile string, use func(*router.Session) error) error
}

// How long a hook waits for what should take no time at all.
const (
	contextWait = 500 * time.Millisecond
	filesWait   = 1500 * time.Millisecond
	routerWait  = 500 * time.Millisecond // for it to close, after the time for the calls
)

// Run answers a hook on stdout, with as much as it can gather in time. It says on stderr what went wrong, if anything.
func Run(ctx context.Context, request Request, stdout, stderr io.Writer) {
	r := run{Request: request}
	_, err := guarded(func() (struct{}, error) { return struct{}{}, r.answer(ctx, stdout) })
	for _, fault := range append(r.faults, err) {
		if fault != nil {
			Complain(stderr, fault)
		}
	}
}

// Complain reports a fault that does not fail the hook.
func Complain(stderr io.Writer, fault error) {
	fmt.Fprintf(stderr, "%s hook: %v\n", buildinfo.Name, fault)
}

type run struct {
	Request
	faults []error
}

func (r *run) answer(ctx context.Context, stdout io.Writer) error {
	client, err := clientNamed(r.Client)
	if err != nil {
		return err
	}
	in, sections, err := r.gather(ctx)
	return errors.Join(err, client.write(stdout, r.Event, in, compose(sections, maxText)))
}

// awaitInput returns the context, or none if it is faulty or late.
func (r *run) awaitInput(ctx context.Context) input {
	in, err := begin(r.readInput).await(ctx, time.Now().Add(contextWait), "reading the context")
	if errors.Is(err, errLate) && r.ContextFile == "" {
		err = errors.New("stdin stayed open and brought no whole JSON object; close it, or pass --context")
	}
	r.faults = append(r.faults, err)
	return in
}

// gather returns the context and what there is to say, the most pressing first.
func (r *run) gather(ctx context.Context) (in input, sections []section, err error) {
	source := r.Config
	source.SkipKeyring, source.SkipBackends = true, r.Event == PromptSubmit
	if source.Home == "" {
		if source.Home, err = home.Dir(); err != nil {
			return in, nil, err
		}
	}
	readNotes := memories(r.Event, source.Home)
	in = r.awaitInput(ctx)
	if source.Dir, err = in.dir(source.Dir); err != nil {
		return in, nil, err
	}
	start := time.Now()
	take := func(t task[section], wait time.Duration, what string) {
		s, err := t.await(ctx, start.Add(wait), what)
		sections, r.faults = append(sections, s), append(r.faults, err)
	}

	loading := begin(func() (*config.Config, error) { return config.Load(source) })
	notes := begin(func() (section, error) { return readNotes(source.Dir, in.Prompt) })
	cfg, err := loading.await(ctx, start.Add(filesWait), "reading the config")
	switch {
	case r.Event != ConversationStart:
	case err != nil:
		sections = append(sections, attention(fmt.Errorf("the config cannot be used: %w", err)))
	default:
		take(begin(func() (section, error) { return needs(cfg, r.Client) }), filesWait, "checking the backends")
		take(begin(func() (section, error) { return guidance(cfg) }), filesWait, "reading the guidance")
	}
	if err == nil && len(r.calls(cfg)) > 0 {
		results := begin(func() (section, error) { return r.callTools(ctx, cfg, in, start.Add(cfg.Hooks.Timeout)) })
		take(results, cfg.Hooks.Timeout+routerWait, "calling the tools")
	}
	take(notes, filesWait, "reading the notes")
	return in, sections, err
}
