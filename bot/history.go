package bot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/socratic-shell/socratic-shell/bot/model"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// The model is given a thread's root and its latest replies, up to these limits. It can read the rest with a tool.
const (
	maxHistory      = 100
	maxHistoryBytes = 60_000
	maxMessageBytes = 16_000 // of any one message but the question
)

// A thread is read again from its start after historyAge, since Slack reports no edits in channels to an app that hears only mentions.
const (
	historyAge    = 10 * time.Minute
	cachedThreads = 500
)

// history keeps what was read of recent threads, so that a turn fetches only what is new.
type history struct {
	threads *lru.Cache[threadKey, transcript]
}

type transcript struct {
	messages []slackapi.Message // the root and the latest replies, oldest first
	hasGap   bool               // replies after the root were dropped
	begun    time.Time
}

func newHistory() *history {
	threads, _ := lru.New[threadKey, transcript](cachedThreads) // fails only for a size below 1
	return &history{threads}
}

func (h *history) forget(key threadKey) { h.threads.Remove(key) }

// read returns a thread as it is now. With an error comes what is known of it.
func (h *history) read(ctx context.Context, slack *slackapi.Client, key threadKey) (transcript, error) {
	t, _ := h.threads.Get(key)
	if time.Since(t.begun) > historyAge {
		t = transcript{begun: time.Now()}
	}
	t.messages = slices.Clone(t.messages)
	for page, err := range slack.Replies(ctx, key.channel, key.ts, t.latest()) {
		if err != nil {
			return t, err
		}
		for _, m := range page {
			if slackapi.CompareTS(m.TS, t.latest()) > 0 {
				t.messages = append(t.messages, m)
			}
		}
		if extra := len(t.messages) - 1 - maxHistory; extra > 0 {
			t.messages, t.hasGap = slices.Delete(t.messages, 1, 1+extra), true
		}
	}
	h.threads.Add(key, t)
	return t, nil
}

func (t transcript) latest() string {
	if len(t.messages) == 0 {
		return ""
	}
	return t.messages[len(t.messages)-1].TS
}

func (b *bot) isOwn(m slackapi.Message) bool {
	return m.User == b.self.UserID || m.BotID != "" && m.BotID == b.self.BotID
}

// isTalk reports whether a message is worth the model's reading.
func (b *bot) isTalk(m slackapi.Message) bool {
	isNote := b.isOwn(m) && (strings.HasPrefix(m.Text, progressMark) || strings.HasPrefix(m.Text, promptMark))
	return m.Speech() && !isNote
}

// conversation returns the thread up to the question, and a sentence for the model if some of it is missing.
func (t *turn) conversation(ctx context.Context) (history []model.Message, gap string) {
	var thread transcript
	if t.event.Reply() {
		var err error
		if thread, err = t.history.read(ctx, t.slack, t.event.key()); err != nil {
			t.Log.Warn("a thread's history could not be read", "cause", err)
			gap = "Some of this thread could not be read. Say so if it matters."
		}
	}
	// The answer to an earlier question may be later than this one. Later questions wait for their own turns.
	earlier := slices.DeleteFunc(slices.Clone(thread.messages), func(m slackapi.Message) bool {
		return !t.isTalk(m) || !t.isOwn(m) && slackapi.CompareTS(m.TS, t.event.TS) >= 0
	})
	rendered, _ := t.slack.Render(ctx, append(earlier, t.event.Message)) // a name that is missing shows as an ID
	first, size := len(rendered)-1, 0
	for ; first > 1 && size < maxHistoryBytes; first-- {
		rendered[first-1].Body = clip(rendered[first-1].Body, maxMessageBytes)
		size += len(rendered[first-1].Body)
	}
	if first > 0 {
		if rendered[0].Body = clip(rendered[0].Body, maxMessageBytes); first > 1 || thread.hasGap {
			t.oldestShown = rendered[first].TS
			gap = fmt.Sprintf("Replies between this thread's first message and the next one shown are left out; %s gives them.", readEarlierName)
		}
		rendered = slices.Delete(rendered, 1, first)
	}
	return t.dialogue(rendered), gap
}

// dialogue returns messages as models take them: a person speaks first, and the parts of an answer are one message.
func (t *turn) dialogue(messages []slackapi.Rendered) []model.Message {
	var dialogue []model.Message
	for _, m := range messages {
		next := model.Message{Text: m.Author + ": " + m.Body}
		if t.isOwn(m.Message) && len(dialogue) > 0 {
			next = model.Message{FromModel: true, Text: m.Body}
		}
		switch last := len(dialogue) - 1; {
		case strings.TrimSpace(next.Text) == "":
		case last >= 0 && next.FromModel && dialogue[last].FromModel:
			dialogue[last].Text += "\n\n" + next.Text
		default:
			dialogue = append(dialogue, next)
		}
	}
	return dialogue
}
