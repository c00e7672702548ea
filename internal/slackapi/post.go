package slackapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// maxParts bounds how many messages one text may become.
const maxParts = 20

// Posted says where a text went.
type Posted struct {
	Channel string
	TS      string // of the first part
	Parts   int
}

// Send posts Markdown to a destination as a user gives it (see [Client.Destination]), in a thread if thread is not empty.
// Bad input fails before any request. It cannot notify a group or unfurl a link, and nothing is sent twice.
// A long text goes in parts, in order, into one thread; if one fails, Posted counts those before it.
func (c *Client) Send(ctx context.Context, destination, thread, markdown string) (Posted, error) {
	d, err := newDraft(thread, markdown)
	if err != nil {
		return Posted{}, err
	}
	channel, err := c.Destination(ctx, destination)
	if err != nil {
		return Posted{}, fmt.Errorf("nothing was sent: %w", err)
	}
	return c.post(ctx, channel, d)
}

// A draft is a text that is fit to post.
type draft struct {
	thread string
	parts  []string
}

func newDraft(thread, markdown string) (d draft, err error) {
	if strings.TrimSpace(thread) != "" {
		if d.thread, err = ParseTS(thread); err != nil {
			return d, fmt.Errorf("threadTs: %w", err)
		}
	}
	d.parts = Split(Neutralise(markdown), MaxMarkdown)
	switch {
	case len(d.parts) == 0:
		return d, errors.New("the message is blank; give the text to post")
	case len(d.parts) > maxParts:
		return d, fmt.Errorf("the text would fill %d messages, and the limit is %d of %d characters; shorten it", len(d.parts), maxParts, MaxMarkdown)
	}
	return d, nil
}

func (c *Client) post(ctx context.Context, channel string, d draft) (Posted, error) {
	posted := Posted{Channel: channel}
	for _, part := range d.parts {
		if posted.Parts > 0 && time.Until(patience(ctx)) < Patience { // half a text is worse than a late one
			ctx = WithPatience(ctx, Patience)
		}
		where, ts, err := c.postMessage(ctx, Thread{Channel: posted.Channel, TS: cmp.Or(d.thread, posted.TS)}, "markdown_text", part)
		if err != nil {
			if posted.Parts > 0 {
				err = fmt.Errorf("the first %d of %d parts are posted (ts=%s), so do not send them again; the rest, from %.60q, failed: %w", posted.Parts, len(d.parts), posted.TS, part, err)
			}
			return posted, err
		}
		posted = Posted{cmp.Or(where, channel), cmp.Or(posted.TS, ts), posted.Parts + 1}
	}
	return posted, nil
}

// postMessage posts once, with previews off. slack-go's own method would report a post that landed as failed,
// and so invite a second, whenever it cannot decode the message that Slack echoes.
func (c *Client) postMessage(ctx context.Context, t Thread, content ...string) (channel, ts string, err error) {
	args := t.args(append(content, "unfurl_links", "false", "unfurl_media", "false")...)
	if t.TS != "" {
		args.Set("thread_ts", t.TS)
	}
	var reply struct{ Channel, TS string }
	err = c.Call(ctx, "chat.postMessage", args, &reply)
	return reply.Channel, reply.TS, err
}
