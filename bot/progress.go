package bot

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// A note starts with one of these, which keeps it out of the history that the model reads.
const (
	progressMark = ":gear: "
	promptMark   = ":raised_hand: "
)

// A note appears when a tool has run for slowTool or, where Slack shows no spinner, when the turn has been silent for slowModel.
const (
	slowTool  = 1200 * time.Millisecond
	slowModel = 4 * time.Second
)

// progress shows what a turn is doing: by Slack's own spinner, and by one note in the thread that names slow tools.
type progress struct {
	*bot
	thread slackapi.Thread
	began  time.Time

	mu      sync.Mutex
	running []string // tools, by name
	since   time.Time
	used    []string

	// These belong to whoever calls start, show and end, one after another.
	spinnerErr error
	note       string // its ts
	shown      string // its text
}

// using marks a tool as running, until done is called.
func (p *progress) using(tool string) (done func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.running) == 0 {
		p.since = time.Now()
	}
	if p.running = append(p.running, tool); !slices.Contains(p.used, tool) {
		p.used = append(p.used, tool)
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		i := slices.Index(p.running, tool)
		p.running = slices.Delete(p.running, i, i+1)
	}
}

func (p *progress) start(title string) {
	ctx, cancel := p.hasty()
	defer cancel()
	if p.spinnerErr = p.slack.SetWorking(ctx, p.thread, true, title); p.spinnerErr != nil {
		p.Log.Debug("no agent session", "cause", p.spinnerErr)
	}
}

func (p *progress) show(streaming bool) {
	text := p.activity(streaming)
	if text == "" || text == p.shown || p.shown != "" && p.note == "" { // a first post that failed may have landed
		return
	}
	ctx, cancel := p.hasty()
	defer cancel()
	if p.shown = text; p.note == "" {
		p.note, _ = p.slack.PostBlocks(ctx, p.thread, progressMark+text, aside(progressMark+text))
	} else {
		_ = p.slack.UpdateBlocks(ctx, p.thread, p.note, progressMark+text, aside(progressMark+text))
	}
}

func (p *progress) activity(streaming bool) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case len(p.running) > 0 && (p.note != "" || time.Since(p.since) > slowTool):
		return "Running " + codeList(p.running) + "…"
	case p.note != "" || p.spinnerErr != nil && !streaming && len(p.used) == 0 && time.Since(p.began) > slowModel:
		return "Working…"
	}
	return ""
}

// end leaves nothing that says the bot is still at work. It is called after the last tool has returned.
func (p *progress) end() {
	if p.note != "" {
		text := fmt.Sprintf("%sTook %v", progressMark, time.Since(p.began).Round(time.Second))
		if len(p.used) > 0 {
			text += ", and used " + codeList(p.used)
		}
		if err := p.slack.UpdateBlocks(p.patient(), p.thread, p.note, text, aside(text)); err != nil {
			p.Log.Warn("a note of progress was left standing", "cause", err)
		}
	}
	if slackapi.Code(p.spinnerErr) == slackapi.RateLimited {
		return
	}
	if err := p.slack.SetWorking(p.patient(), p.thread, false, ""); err != nil && p.spinnerErr == nil {
		p.Log.Warn("a spinner was left turning", "cause", err)
	}
}

func codeList(names []string) string {
	return clip("`"+strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), "`, `")+"`", 500)
}
