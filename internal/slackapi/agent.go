package slackapi

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/slack-go/slack"
)

// A Thread is where an agent answers somebody.
type Thread struct {
	Channel, TS string
	User, Team  string // who asked
}

func (t Thread) args(more ...string) url.Values {
	args := url.Values{"channel": {t.Channel}}
	for i := 0; i < len(more); i += 2 {
		args.Set(more[i], more[i+1])
	}
	return args
}

// SetWorking shows or hides the spinner and the stop button of a thread's agent session. The title names a new session.
func (c *Client) SetWorking(ctx context.Context, t Thread, working bool, title string) error {
	args := url.Values{"channel_id": {t.Channel}, "thread_ts": {t.TS}, "status": {"active"}}
	if working {
		args.Set("status", "processing")
	}
	if title = prefix(strings.Join(strings.Fields(title), " "), 100); title != "" {
		args.Set("title", Neutralise(title))
	}
	return c.Call(ctx, "agents.sessions.setStatus", args, nil)
}

// PostBlocks posts blocks in a thread, with a plain text for notifications, and returns the message's ts.
func (c *Client) PostBlocks(ctx context.Context, t Thread, text string, blocks ...slack.Block) (string, error) {
	_, ts, err := c.postMessage(ctx, t, "text", escape(text), "blocks", encode(blocks))
	return ts, err
}

// UpdateBlocks replaces a message that PostBlocks posted.
func (c *Client) UpdateBlocks(ctx context.Context, t Thread, ts, text string, blocks ...slack.Block) error {
	return c.Call(ctx, "chat.update", t.args("ts", ts, "text", escape(text), "blocks", encode(blocks)), nil)
}

// Whisper shows a plain text in a thread to one person.
func (c *Client) Whisper(ctx context.Context, t Thread, user, text string) error {
	args := t.args("user", user, "text", escape(text))
	if t.TS != "" {
		args.Set("thread_ts", t.TS)
	}
	return c.Call(ctx, "chat.postEphemeral", args, nil)
}

// OpenView opens a form for the person whose press gave the trigger, which lasts three seconds.
func (c *Client) OpenView(ctx context.Context, trigger string, view slack.ModalViewRequest) error {
	return c.Call(ctx, "views.open", url.Values{"trigger_id": {trigger}, "view": {encode(view)}}, nil)
}

func encode(blockKit any) string {
	encoded, _ := json.Marshal(blockKit) // strings, numbers and lists of them
	return string(encoded)
}
