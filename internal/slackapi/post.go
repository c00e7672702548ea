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

var errTooLong = errors.New("the text is over the limit of 20 messages of 12,000 characters")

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
	if thread = strings.TrimSpace(thread); thread != "" {
		var err error
		if thread, err = ParseTS(thread); err != nil {
			return Posted{}, fmt.Errorf("threadTs: %w", err)
		}
	}
	parts, whole := partsOf(markdown)
	switch {
	case !whole:
		return Posted{}, fmt.Errorf("nothing was sent: %w; shorten it", errTooLong)
	case len(parts) == 0:
		return Posted{}, errors.New("the message is blank; give the text to post")
	}
	channel, err := c.Destination(ctx, destination)
	if err != nil {
		return Posted{}, fmt.Errorf("nothing was sent: %w", err)
	}
	return c.post(ctx, channel, thread, parts)
}

// Reply is [Client.Send] in a thread that Slack itself named, for a text that nobody can shorten: of one that is too long it posts
// what fits, and then fails.
func (c *Client) Reply(ctx context.Context, t Thread, markdown string) error {
	parts, whole := partsOf(markdown)
	if _, err := c.post(ctx, t.Channel, t.TS, parts); err != nil || whole {
		return err
	}
	return fmt.Errorf("%w, so its end is left out; ask for less at a time", errTooLong)
}

// partsOf returns up to maxParts messages that are fit to post, and whether they hold all of the text.
func partsOf(markdown string) (parts []string, whole bool) {
	head := prefix(markdown, 2*maxParts*maxMarkdown) // more than could fit, and a bound on the work
	parts = split(Neutralise(head), maxMarkdown)
	return parts[:min(len(parts), maxParts)], len(parts) <= maxParts && len(head) == len(markdown)
}

func (c *Client) post(ctx context.Context, channel, thread string, parts []string) (Posted, error) {
	posted := Posted{Channel: channel}
	for _, part := range parts {
		if posted.Parts > 0 && time.Until(patience(ctx)) < Patience { // half a text is worse than a late one
			ctx = WithPatience(ctx, Patience)
		}
		where, ts, err := c.postMessage(ctx, Thread{Channel: posted.Channel, TS: cmp.Or(thread, posted.TS)}, "markdown_text", part)
		if err != nil {
			if posted.Parts > 0 {
				err = fmt.Errorf("the first %d of %d parts are posted (ts=%s), so do not send them again; the rest, from %.60q, failed: %w", posted.Parts, len(parts), posted.TS, part, err)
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
