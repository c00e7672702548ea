package slack

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	matchesShown = 30
	maxThread    = 1000 // replies fetched at once
	lastPage     = 100  // of a search
)

var errLastPage = errors.New("a search ends at its hundredth page; reach the rest with narrower words, or before: and a date")

type findArgs struct {
	Query  string `json:"query" jsonschema:"Words, with Slack's modifiers if wanted (in:#channel from:@name after:2025-01-31), or a message's permalink"`
	Cursor string `json:"cursor,omitempty" jsonschema:"From an earlier result, to go on"`
}

func (w *workspace) findDiscussion(ctx context.Context, in findArgs) (string, error) {
	if in.Query = strings.TrimSpace(in.Query); in.Query == "" {
		return "", errors.New("query is blank; give words to search for, or a message's permalink")
	}
	if link, ok := slackapi.ParsePermalink(in.Query); ok {
		return w.readThread(ctx, link, in)
	}
	page, err := parseNumber(in.Cursor, 1)
	if err != nil {
		return "", err
	}
	self, err := w.client.Self(ctx)
	if err != nil {
		return "", err
	}
	found, err := w.search(ctx, in.Query, "score", page, matchesShown)
	if err != nil && len(found.matches) == 0 {
		return "", err
	}
	return w.compose(ctx, self, func(r *report) {
		r.line("%s for %q; %d shown, best first.", count(found.total, "match"), in.Query, len(found.matches))
		for i, m := range found.matches {
			if i == 0 || m.Channel.ID != found.matches[i-1].Channel.ID {
				r.heading(r.label(m.Channel))
			}
			r.message("", m.Message, maxText/matchesShown)
			r.line("%s", m.Permalink)
		}
		r.failed("Not all matches were fetched", err)
		if found.next != "" {
			r.suggest(toolFind, findArgs{in.Query, found.next}, "gives more matches")
		}
		if len(found.matches) == 0 {
			r.suggest(toolChannels, channelsArgs{}, "shows where it might have been discussed; or search for fewer words")
			return
		}
		best := found.matches[0]
		r.suggest(toolFind, r.thread(best.Channel.ID, best.Message), "reads the best match whole, with its thread; any link above works so")
	}), nil
}

// results is a run of a search's pages.
type results struct {
	matches []slackapi.Match
	total   int
	oldest  string // the ts of the last match, even if that was then filtered out
	next    string // the page to go on from, if there is one
}

// search gathers pages from the given one until it has about n matches. With an error it returns what came before.
func (w *workspace) search(ctx context.Context, query, sort string, page, n int) (found results, err error) {
	if page > lastPage {
		return found, errLastPage
	}
	for ; len(found.matches) < n; page++ {
		found.next = strconv.Itoa(page)
		some, err := w.client.Search(ctx, query, sort, page, n)
		if err != nil {
			return found, err
		}
		found.matches = append(found.matches, some.Matches...)
		found.total, found.next = max(some.Total, len(found.matches)), strconv.Itoa(page+1)
		if len(found.matches) > 0 {
			found.oldest = found.matches[len(found.matches)-1].TS
		}
		if page >= min(some.Paging.Pages, lastPage) {
			if found.next = ""; page < some.Paging.Pages {
				return found, errLastPage
			}
			break
		}
	}
	return found, nil
}

var errBadCursor = errors.New("that cursor is not from this tool; copy it from the earlier result, or leave it out to start again")

// parseNumber reads a cursor that counts from first.
func parseNumber(cursor string, first int) (int, error) {
	n, err := strconv.Atoi(cmp.Or(cursor, strconv.Itoa(first)))
	if err != nil || n < first {
		return 0, errBadCursor
	}
	return n, nil
}

func (w *workspace) readThread(ctx context.Context, link slackapi.Permalink, in findArgs) (string, error) {
	if _, err := slackapi.ParseTS(in.Cursor); in.Cursor != "" && err != nil {
		return "", errBadCursor
	}
	self, err := w.client.Self(ctx)
	if err != nil {
		return "", err
	}
	root := cmp.Or(link.ThreadTS, link.TS)
	messages, more, err := slackapi.Take(w.client.Replies(ctx, link.Channel, root, in.Cursor), maxThread)
	if len(messages) > 0 && messages[0].Thread() != root { // the link was to a reply, and did not name its thread
		root = messages[0].Thread()
		messages, more, err = slackapi.Take(w.client.Replies(ctx, link.Channel, root, in.Cursor), maxThread)
	}
	if len(messages) == 0 {
		return "", cmp.Or(err, errors.New("that message is no longer there"))
	}
	replies := max(messages[0].ReplyCount, len(messages)-1)
	if in.Cursor != "" {
		messages = slices.DeleteFunc(messages, func(m slackapi.Message) bool { return !after(m.TS, in.Cursor) })
	}
	shown := fitting(messages, maxThread, maxText)
	v, _ := w.client.Conversation(ctx, link.Channel) // without it, the ID stands for the name
	v.ID = link.Channel
	return w.compose(ctx, self, func(r *report) {
		r.line("Thread in %s with %s. To answer there, write with threadTs %q.", r.label(v), count(replies, "reply"), root)
		for _, m := range shown {
			indent := ""
			if m.Reply() {
				indent = replyMark
			}
			r.message(indent, m, whole)
		}
		r.failed("Not all replies were fetched", err)
		if len(shown) > 0 && (more || len(shown) < len(messages)) {
			r.gap("Later replies are not shown.")
			r.suggest(toolFind, findArgs{in.Query, shown[len(shown)-1].TS}, "reads on")
		}
		since := slackapi.TS(slackapi.Time(root).Add(-time.Hour))
		r.suggest(toolCatchUp, catchUpArgs{Channel: r.address(v), Since: since}, "reads the conversation from an hour before it")
	}), nil
}

// fitting returns the first messages, up to n of them and as many as fit in room, but at least one.
func fitting(messages []slackapi.Message, n, room int) []slackapi.Message {
	for i, m := range head(messages, n) {
		if room -= size(m); room < 0 && i > 0 {
			return messages[:i]
		}
	}
	return head(messages, n)
}
