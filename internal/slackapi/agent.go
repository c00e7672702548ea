package slackapi

import (
	"context"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/slack-go/slack"
	"golang.org/x/net/publicsuffix"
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

// StartStream begins a message that can grow, and returns its ts. All its text must come from [Streamable].
func (c *Client) StartStream(ctx context.Context, t Thread, markdown string) (string, error) {
	var reply struct{ TS string }
	args := t.args("thread_ts", t.TS, "recipient_user_id", t.User, "recipient_team_id", t.Team, "markdown_text", Neutralise(markdown))
	err := c.Call(ctx, "chat.startStream", args, &reply)
	if err == nil && reply.TS == "" {
		err = &Error{Method: "chat.startStream", Code: notSlack}
	}
	return reply.TS, err
}

// AppendStream adds to a message that StartStream began.
func (c *Client) AppendStream(ctx context.Context, t Thread, ts, markdown string) error {
	return c.Call(ctx, "chat.appendStream", t.args("ts", ts, "markdown_text", Neutralise(markdown)), nil)
}

// StopStream ends a message that StartStream began.
func (c *Client) StopStream(ctx context.Context, t Thread, ts string) error {
	return c.Call(ctx, "chat.stopStream", t.args("ts", ts), nil)
}

// linkLike matches what may be part of a link: a scheme's end, Markdown's brackets, a dot in disguise, or the last label of a bare domain.
var linkLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\\?/|\]\(|\]:|&#|&period;|\.\pL{2,}`) })

// firstLink returns a place within the first thing that Slack might take for a link, or the end of the text.
func firstLink(markdown string) int {
	for _, match := range linkLike().FindAllStringIndex(markdown, -1) {
		if label, dotted := strings.CutPrefix(markdown[match[0]:match[1]], "."); !dotted || mayBeTopLevel(strings.ToLower(label)) {
			return match[0]
		}
	}
	return len(markdown)
}

// mayBeTopLevel tells the com of example.com from the go of main.go. An international label is not looked up.
func mayBeTopLevel(label string) bool {
	suffix, listed := publicsuffix.PublicSuffix("a.co." + label) // some countries are listed only by their second level
	return listed || suffix != label || label == "xn" || utf8.RuneCountInString(label) < len(label)
}

// longLine is how much of an unfinished line is streamed rather than held.
const longLine = 300

// Streamable returns the start of markdown that may be added to a stream that already holds sent; final says that no more text will come.
//
// It ends before any link, since the stream methods cannot turn previews off; outside code fences, so that the rest can be
// posted by itself; and between words, so that no token straddles two calls.
func Streamable(sent, markdown string, final bool) string {
	room := MaxMarkdown - len(Neutralise(sent)) // bytes, of which no text has fewer than characters
	head := prefix(markdown, room)
	for len(Neutralise(head)) > room {
		head = head[:len(head)*3/4]
	}
	head = head[:firstLink(head)]
	if !final || len(head) < len(markdown) {
		end := strings.LastIndexByte(head, '\n') + 1
		if len(head) == len(markdown) && len(head)-end > longLine {
			end = max(end, strings.LastIndexByte(head, ' ')+1)
		}
		head = head[:end]
	}
	for !final || len(head) < len(markdown) {
		opening, _ := openFence(head, len(head))
		if opening == "" {
			break
		}
		head = head[:strings.LastIndex(head, opening)]
	}
	return head
}

// Reply is [Client.Send] in a thread that Slack itself named.
func (c *Client) Reply(ctx context.Context, t Thread, markdown string) error {
	d, err := newDraft("", markdown)
	if d.thread = t.TS; err == nil {
		_, err = c.post(ctx, t.Channel, d)
	}
	return err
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

// Typed returns a message's text as it was typed, for use as a command: a mention is the bare ID, and a link is what Slack made it from.
func Typed(markup string) string {
	return entities().Replace(token().ReplaceAllStringFunc(markup, func(match string) string {
		target, label, _ := strings.Cut(match[1:len(match)-1], "|")
		switch {
		case target[0] == '@' || target[0] == '#':
			return target[1:]
		case label != "":
			return label
		}
		return target
	}))
}
