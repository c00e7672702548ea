package control

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

// rowsShown bounds the open calls of a session, and the tools under usage.
const rowsShown = 10

// String returns the report for a terminal. Nothing in it that a backend or client wrote can steer one.
func (r *Report) String() string {
	var p printer
	p.line("Config: %s", cmp.Or(r.Config, "the default"))
	if r.ConfigError != "" {
		p.note("It does not load", r.ConfigError)
	}
	p.backends(r.Backends)
	p.routers(r.Routers)
	if len(r.Sessions) == 0 {
		p.line("\nNo session is running.")
	}
	for _, session := range r.Sessions {
		p.session(session)
	}
	p.sharing(r)
	if len(r.Changes) > 0 {
		p.line("\nChanged tools")
		p.WriteString(FormatChanges(r.Changes))
		p.howToApprove(r)
	}
	p.usage(r.Usage)
	return p.String()
}

// FormatChanges returns the changes for a terminal.
func FormatChanges(changes []Change) string {
	var p printer
	for _, c := range changes {
		what := "has changed"
		if c.New {
			what = "is new"
		}
		if c.Held {
			what += ", and is held back"
		}
		p.line("\n%s: the tool %s %s", c.Backend, c.Tool, what)
		p.WriteString(inert.Text(c.Diff))
	}
	return p.String()
}

type printer struct{ strings.Builder }

// line keeps each argument on the line.
func (p *printer) line(format string, args ...any) {
	for i, arg := range args {
		args[i] = inert.Line(fmt.Sprint(arg))
	}
	fmt.Fprintf(p, format+"\n", args...)
}

func (p *printer) note(label, text string) {
	fmt.Fprintf(p, "  %s: %s\n", inert.Line(label), strings.ReplaceAll(inert.Log(strings.TrimSpace(text)), "\n", "\n    "))
}

func (p *printer) table(header string, rows [][]any) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  "+strings.ReplaceAll(header, " ", "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cmp.Or(inert.Line(fmt.Sprint(cell)), "-")
		}
		fmt.Fprintln(table, "  "+strings.Join(cells, "\t"))
	}
	_ = table.Flush() // into memory
}

func (p *printer) backends(all []Backend) {
	var rows [][]any
	for _, b := range all {
		rows = append(rows, []any{b.Name, b.State, blankZero(b.Tools), b.Share, blankZero(len(b.PIDs)), size(b.Memory)})
	}
	p.table("BACKEND STATE TOOLS SHARE PROCESSES MEMORY", rows)
	for _, b := range all {
		if b.Error != "" {
			p.note(b.Name, b.Error)
		}
	}
}

func (p *printer) routers(all []Router) {
	for _, r := range all {
		if r.Error != "" {
			p.line("\nRouter %s is left out: %s. It is suspended, or hangs.", r.PID, r.Error)
		}
		if r.ConfigError != "" {
			p.line("\nRouter %s refused an edit of its config, and keeps the last good one.", r.PID)
			p.note("Cause", r.ConfigError)
		}
	}
}

func (p *printer) session(s Session) {
	profile := ""
	if s.Profile != "" {
		profile = ", profile " + s.Profile
	}
	p.line("\nSession of %s (router %s%s) in %s, for %s", s.Name(), s.PID, profile, s.Dir, since(s.Began))
	var rows [][]any
	for _, b := range s.Backends {
		if Idle(b) {
			continue
		}
		breaker := b.Breaker
		if wait := -since(b.NextTry); wait > 0 && !b.NextTry.IsZero() {
			breaker += fmt.Sprintf(", next try in %v", wait)
		}
		rows = append(rows, []any{b.Name, b.State, blankZero(b.PID), size(b.Memory), b.Calls, b.Errors, latency(b.LatencyMS), breaker})
	}
	if p.table("BACKEND STATE PID MEMORY CALLS ERRORS LATENCY BREAKER", rows); rows == nil {
		p.line("  It has started no backend.")
	}
	for _, call := range s.Calls[:min(len(s.Calls), rowsShown)] {
		p.line("  Waiting for %s since %s.", cmp.Or(call.Tool, call.Method+" of "+call.Backend), call.Began.Format(time.TimeOnly))
	}
	if more := len(s.Calls) - rowsShown; more > 0 {
		p.line("  And for %s more.", more)
	}
}

func (p *printer) sharing(r *Report) {
	var rows [][]any
	for _, s := range r.Shared {
		rows = append(rows, []any{s.Backend, s.Share, s.State, blankZero(s.PID), size(s.Memory), s.Users})
	}
	if rows != nil {
		p.line("\nShared")
		p.table("BACKEND SHARE STATE PID MEMORY SESSIONS", rows)
	}
	if len(r.Duplicates) > 0 {
		p.line("\nRunning several times over")
	}
	for _, d := range r.Duplicates {
		p.line("  %s: %s; %s.", d.Backend, d, d.Advice)
	}
}

func (d Duplicate) String() string {
	text := english.Plural(d.Processes, "process", "processes")
	if d.Memory > 0 {
		text += " take " + size(d.Memory)
	}
	return text
}

func (p *printer) howToApprove(r *Report) {
	var commands []string
	for _, c := range r.Changes {
		command := "socratic-shell approve " + c.Backend
		if c.Config != r.Config && c.Config != "" {
			command += " --config " + c.Config
		}
		commands = append(commands, command)
	}
	p.line("")
	for _, command := range slices.Compact(commands) {
		p.line("To accept: %s", command)
	}
}

func (p *printer) usage(summary usage.Summary) {
	if summary.Total.Calls == 0 {
		return
	}
	p.line("\nUsage since %s: %s, %s failed", summary.Since.Format(time.DateOnly),
		humanize.Comma(summary.Total.Calls)+" "+english.PluralWord(int(summary.Total.Calls), "call", ""), humanize.Comma(summary.Total.Errors))
	var rows [][]any
	for _, t := range summary.Tools[:min(len(summary.Tools), rowsShown)] {
		rows = append(rows, []any{t.Tool, t.Calls, t.Errors, latency(t.MeanMS), latency(t.P95MS), size(t.Bytes)})
	}
	p.table("TOOL CALLS ERRORS MEAN P95 RESULTS", rows)
	if more := len(summary.Tools) - rowsShown; more > 0 {
		p.line("  --json has %s.", english.Plural(more, "more tool", ""))
	}
}

func blankZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func size(bytes int64) string {
	if bytes <= 0 {
		return ""
	}
	return humanize.Bytes(uint64(bytes))
}

func latency(ms float64) string {
	switch {
	case ms == 0:
		return ""
	case ms < 10:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}
