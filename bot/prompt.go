package bot

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"github.com/slack-go/slack"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	sectionsPerMessage = 4
	maxApprovalBytes   = 100_000
)

// interaction is the press of a button, or a form that was sent.
type interaction struct {
	Type      string `json:"type"`
	TriggerID string `json:"trigger_id"`
	User      struct{ ID string }
	Container struct {
		Channel string `json:"channel_id"`
		Thread  string `json:"thread_ts"`
	}
	Actions []struct {
		ID    string `json:"action_id"`
		Value string `json:"value"`
	}
	View struct {
		Prompt string `json:"private_metadata"`
		State  struct {
			Values map[string]map[string]inputState
		}
	}
}

// action returns the button that was pressed, or "" for a form.
func (i interaction) action() string {
	if len(i.Actions) == 0 {
		return ""
	}
	return i.Actions[0].ID
}

// An openPrompt is a message that waits for its asker.
type openPrompt struct {
	thread slackapi.Thread
	acts   chan interaction
}

// receiveInteraction hands an interaction to its prompt, if it is the asker's.
func (b *bot) receiveInteraction(i interaction) {
	id := i.View.Prompt
	if len(i.Actions) > 0 {
		id = i.Actions[0].Value
	}
	whisper := func(thread slackapi.Thread, text string) {
		b.tell(func(ctx context.Context) error { return b.slack.Whisper(ctx, thread, i.User.ID, text) })
	}
	found, _ := b.prompts.Load(id)
	switch p, open := found.(*openPrompt); {
	case !open && i.Container.Channel != "":
		whisper(slackapi.Thread{Channel: i.Container.Channel, TS: i.Container.Thread}, "That is no longer waiting for an answer, so nothing was done.")
	case !open:
	case i.User.ID != p.thread.User:
		whisper(p.thread, "Only the person who asked can answer this.")
	default:
		select {
		case p.acts <- i:
		default: // pressed again and again
		}
	}
}

// prompt is a message with buttons for the asker.
type prompt struct {
	summary string // for notifications; it holds no text of a model or a backend
	blocks  []slack.Block
	buttons []button

	// decide takes each interaction. It returns the words that replace the buttons, or "" to wait for another.
	decide func(id string, i interaction) string
}

type button struct {
	action, label string
	style         slack.Style
}

// put shows a prompt and waits until it is decided. Its buttons are then gone, however it ended.
func (t *turn) put(ctx context.Context, p prompt) error {
	id, open := rand.Text(), &openPrompt{t.thread, make(chan interaction, 8)}
	t.prompts.Store(id, open)
	defer t.prompts.Delete(id)
	var buttons []slack.BlockElement
	for _, b := range p.buttons {
		buttons = append(buttons, slack.NewButtonBlockElement(b.action, id, plain(b.label, 75)).WithStyle(b.style))
	}
	summary, posting := promptMark+p.summary, slackapi.WithPatience(ctx, answerPatience)
	for ; len(p.blocks) > sectionsPerMessage; p.blocks = p.blocks[sectionsPerMessage:] {
		if _, err := t.slack.PostBlocks(posting, t.thread, summary, p.blocks[:sectionsPerMessage]...); err != nil {
			return err
		}
	}
	ts, err := t.slack.PostBlocks(posting, t.thread, summary, append(p.blocks, slack.NewActionBlock("", buttons...))...)
	if err != nil {
		return err
	}
	limit := t.settings.Load().ApprovalTimeout
	expired, outcome := time.After(limit), ""
	for outcome == "" {
		select {
		case i := <-open.acts:
			outcome = p.decide(id, i)
		case <-expired:
			outcome, err = "Expired.", denial(fmt.Sprintf("the person did not answer within %v, so nothing was done", limit))
		case <-ctx.Done():
			outcome, err = "Cancelled.", context.Cause(ctx)
		}
	}
	t.tell(func(context.Context) error {
		return t.slack.UpdateBlocks(t.patient(), t.thread, ts, promptMark+outcome, append(p.blocks, aside(outcome))...)
	})
	return err
}

// approve returns nil once the asker has approved what the JSON describes. All of it is shown, or nothing can be approved.
func (t *turn) approve(ctx context.Context, deed string, exact json.RawMessage) error {
	if len(exact) > maxApprovalBytes {
		return fmt.Errorf("the arguments are over %d bytes, too long to show for approval; do it in smaller steps", maxApprovalBytes)
	}
	approved := false
	err := t.put(ctx, prompt{
		summary: "Your approval is needed to " + deed + ".",
		blocks:  append([]slack.Block{t.addressed("may I " + deed + "?")}, codeSections(exact)...),
		buttons: []button{{"approve", "Approve", slack.StylePrimary}, {"deny", "Deny", slack.StyleDanger}},
		decide: func(_ string, i interaction) string {
			approved = i.action() == "approve"
			return map[string]string{"approve": "Approved.", "deny": "Denied."}[i.action()]
		},
	})
	if err == nil && !approved {
		return denial("the person denied this call, so nothing was done; do not try another way to do the same")
	}
	return err
}

// addressed is a section that starts by naming the asker.
func (t *turn) addressed(text string) slack.Block {
	words := inert(text)
	words.Text = "<@" + t.asker.user + ">, " + words.Text
	return slack.NewSectionBlock(words, nil, nil)
}
