package slackapi

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// StartStream begins a message that can grow, and returns its ts. All its text must come from [Streamable].
func (c *Client) StartStream(ctx context.Context, t Thread, markdown string) (string, error) {
	var reply struct{ TS string }
	args := t.args("thread_ts", t.TS, "recipient_user_id", t.User, "recipient_team_id", t.Team, "markdown_text", Neutralise(markdown))
	err := c.Call(ctx, "chat.startStream", args, &reply)
	if err == nil && reply.TS == "" {
		err = &Error{method: "chat.startStream", Code: notSlack}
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
	room := maxMarkdown - len(Neutralise(sent)) // bytes, of which no text has fewer than characters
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
