package slackapi

import (
	"context"
	"iter"
	"maps"
	"net/url"

	"github.com/slack-go/slack"
)

// page is a reply of any method that lists by cursor.
type page[T any] struct {
	Channels []T                    `json:"channels"`
	Members  []T                    `json:"members"`
	Messages []T                    `json:"messages"`
	Metadata slack.ResponseMetadata `json:"response_metadata"`
}

// pages yields each page of the channels, members or messages that a method lists. An error is the last thing yielded.
func pages[T any](ctx context.Context, c *Client, method string, args url.Values) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		args := maps.Clone(args)
		for seen := map[string]bool{}; ; {
			var p page[T]
			if err := c.Call(ctx, method, args, &p); err != nil {
				yield(nil, err)
				return
			}
			next := p.Metadata.Cursor
			if !yield(append(append(p.Channels, p.Members...), p.Messages...), nil) || next == "" {
				return
			}
			if seen[next] {
				yield(nil, &Error{method: method, Code: "repeated_cursor", cure: "its pages go round in a circle; try again"})
				return
			}
			seen[next] = true
			args.Set("cursor", next)
		}
	}
}

// Take gathers up to limit items, or all if limit is zero, and reports whether there are more.
// With an error it returns what came before it.
func Take[T any](list iter.Seq2[[]T, error], limit int) (items []T, more bool, err error) {
	for page, err := range list {
		if err != nil {
			return items, true, err
		}
		if items = append(items, page...); limit > 0 && len(items) > limit {
			return items[:limit], true, nil
		}
	}
	return items, false, nil
}
