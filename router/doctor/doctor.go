package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/config/clients"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/control"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

// Exam is one run of all the checks.
type Exam struct {
	Source    config.Source
	Installed []clients.Installation
	NewRouter func(*config.Config) *router.Router
	Timeout   time.Duration // for each backend
	Out       io.Writer

	problems int
}

type verdict string

const (
	fine    verdict = "ok"
	advice  verdict = "advice"
	problem verdict = "PROBLEM"
)

type finding struct {
	verdict    verdict
	text, cure string
}

// Run prints each finding as it is made, and returns how many are problems.
func (e *Exam) Run(ctx context.Context) (problems int, err error) {
	dir, err := home.Dir()
	if err != nil {
		return 0, err
	}
	// The sessions are asked first, or the shared backends that are tried below would seem to be theirs.
	running, unreachable := control.NewObserver(dir).Report(ctx, control.Query{Span: usage.Hour})

	fmt.Fprintln(e.Out, "Config")
	cfg := e.checkConfig()
	e.checkHome(dir)
	if cfg != nil {
		fmt.Fprintln(e.Out, "\nBackends")
		e.checkBackends(ctx, cfg)
		e.checkChanges(cfg)
	}
	if ctx.Err() != nil {
		return e.problems, errors.New("interrupted")
	}
	fmt.Fprintln(e.Out, "\nAI tools")
	e.checkClients()
	fmt.Fprintln(e.Out, "\nRunning sessions")
	if unreachable != nil {
		e.say(finding{problem, "they cannot be found: " + unreachable.Error(), "make that folder yours and writable"})
	} else {
		e.checkSessions(running)
	}
	if e.problems == 0 {
		fmt.Fprintln(e.Out, "\nNo problem found.")
	}
	return e.problems, nil
}

func (e *Exam) say(f finding) {
	if f.verdict == problem {
		e.problems++
	}
	const indent = "\n           "
	text := strings.TrimSpace(f.text)
	if f.cure != "" {
		text += "\ncure: " + f.cure
	}
	fmt.Fprintf(e.Out, "  %-8s %s\n", f.verdict, strings.ReplaceAll(inert.Log(text), "\n", indent))
}

func run(command string) string { return "run `" + buildinfo.Name + " " + command + "`" }

// runOn is run for a command that takes a backend of this config.
func (e *Exam) runOn(command, backend string) string {
	if e.Source.Path != "" {
		backend += " --config " + e.Source.Path
	}
	return run(command + " " + backend)
}

func (e *Exam) checkConfig() *config.Config {
	cfg, err := config.Load(e.Source)
	if err != nil {
		e.say(finding{problem, err.Error(), "mend the file; until then no session can start, and those that run keep their last good config"})
		return nil
	}
	e.say(finding{verdict: fine, text: cmp.Or(cfg.Path, "the default config") + " loads"})
	if cfg.Project != "" {
		e.say(finding{verdict: fine, text: cfg.Project + " is trusted, and laid over it"})
	}
	for _, warning := range cfg.Warnings {
		cure := "edit the config as that says"
		if errors.Is(warning, config.ErrUntrusted) {
			cure = "to use it, " + run("trust")
		}
		e.say(finding{advice, warning.Error(), cure})
	}
	for _, name := range cfg.Unserved() {
		e.say(finding{advice, name + " is in no profile, so the AI tools' entries do not serve it", "add it to backends, under each [profiles.NAME] that should have it"})
	}
	return cfg
}

func (e *Exam) checkHome(dir string) {
	probe, err := os.MkdirTemp(dir, "doctor")
	if err == nil {
		err = os.Remove(probe)
	}
	if err != nil {
		e.say(finding{problem, "nothing can be saved in the home folder: " + err.Error(), "make it writable, or set " + home.Variable + " to another"})
	}
}

func (e *Exam) checkClients() {
	if len(e.Installed) == 0 {
		e.say(finding{verdict: fine, text: "none is installed here"})
	}
	for _, in := range e.Installed {
		switch {
		case len(in.Findings) == 0 && in.Hooks:
			e.say(finding{verdict: fine, text: in.Title + " has the entry and the hooks"})
		case len(in.Findings) == 0:
			e.say(finding{verdict: fine, text: in.Title + " has the entry"})
		case !in.Entry && !in.Broken: // the user may mean to keep this one out
			e.say(finding{advice, in.Title + ": " + in.Findings[0].Problem, in.Findings[0].Cure})
		default:
			for _, f := range in.Findings {
				e.say(finding{problem, in.Title + ": " + f.Problem, f.Cure})
			}
		}
	}
}

func (e *Exam) checkSessions(report *control.Report) {
	e.say(finding{verdict: fine, text: english.Plural(len(report.Sessions), "session", "") + " found"})
	for _, r := range report.Routers {
		switch name := fmt.Sprint("router ", r.PID); {
		case r.Error != "":
			e.say(finding{problem, name + ": " + r.Error, "resume its AI tool if that is suspended; else end that process, and have the tool connect again"})
		case r.ConfigError != "":
			e.say(finding{problem, name + " refused an edit of its config: " + r.ConfigError, "mend " + r.Config + " and save it"})
		case r.Version != buildinfo.Version() && r.Kind != control.Broker:
			e.say(finding{advice, name + " is of another version, " + r.Version, "restart its AI tool"})
		}
	}
	for _, b := range report.Backends {
		if b.State == router.Disabled { // a restart would not help
			e.say(finding{advice, b.Name + " is disabled in a session: " + b.Error, "if it works above, that AI tool has another PATH or lacks a variable; start it from this shell"})
		} else if b.Error != "" {
			e.say(finding{advice, b.Name + " is failing in a session: " + b.Error, "once it works above, " + e.runOn("restart", b.Name)})
		}
	}
	for _, s := range report.Shared {
		e.say(finding{verdict: fine, text: fmt.Sprintf("%s is one process, shared by %s", s.Backend, s.Users)})
	}
	for _, d := range report.Duplicates {
		e.say(finding{advice, fmt.Sprintf("%s runs several times over: %s", d.Backend, d), d.Advice})
	}
}

func (e *Exam) checkChanges(cfg *config.Config) {
	for _, def := range cfg.Backends {
		var tools []string
		for _, change := range control.ChangesOf(cfg, def) {
			tools = append(tools, inert.Line(change.Tool))
		}
		if !def.Enabled || tools == nil {
			continue
		}
		const named = 8
		if len(tools) > named {
			tools = append(slices.Clip(tools[:named]), fmt.Sprint(len(tools)-named, " more"))
		}
		f := finding{advice, def.Name + " has new or changed tools", "to read the change and accept it, " + e.runOn("approve", def.Name)}
		if def.Pin {
			f.verdict, f.text = problem, f.text+", which are held back"
		}
		f.text += ": " + strings.Join(tools, ", ")
		e.say(f)
	}
}
