package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// lookBack is how far back a conversation that was never opened counts as unread, and a mention in a thread as open.
const lookBack = 7 * 24 * time.Hour

// maxScanned is how many of a conversation's messages a scan reads in search of unread ones.
const maxScanned = 1000

// A backlog is what waits for the user in one conversation or one thread.
type backlog struct {
	slackapi.Conversation
	since   string             // the ts after which messages count as unread
	newest  string             // the ts of the newest message of any kind
	unread  []slackapi.Message // oldest first
	earlier []slackapi.Message // up to three before them
	more    bool               // there may be unread messages before those that were fetched
	older   bool               // it was never opened, and has messages from before since
	own     int                // how many of the messages that were fetched are the user's
	err     error              // why it could not be read, or not all

	aside string // for mentions apart from a conversation's unread messages: where they are
	top   slackapi.Message
	weight
}

func (b *backlog) neverOpened() bool { return slackapi.Time(b.LastRead).Unix() == 0 }

// A scan is a look at every conversation that the user is in.
type scan struct {
	self    slackapi.Identity
	joined  slackapi.List
	listErr error               // why joined may not be all
	all     map[string]*backlog // by conversation
	open    []*backlog          // those with something unread
	failed  []*backlog

	answered map[string]bool // by ts: unread mentions that are known to be dealt with
}

// A readState is what client.counts, which only a browser token may call, says of a conversation.
type readState struct {
	ID         string `json:"id"`
	LastRead   string `json:"last_read"`
	Latest     string `json:"latest"`
	HasUnreads bool   `json:"has_unreads"`
	Mentions   int    `json:"mention_count"`
}

// readStates returns the state of every conversation in one request, or nil if that cannot be had. The only error is a dead token.
func (w *workspace) readStates(ctx context.Context) (map[string]readState, error) {
	if !w.client.Browser() {
		return nil, nil
	}
	var reply struct{ Channels, IMs, MPIMs []readState }
	if err := w.client.Call(ctx, "client.counts", nil, &reply); slackapi.DeadToken(err) {
		return nil, err
	}
	var states map[string]readState
	for _, state := range slices.Concat(reply.Channels, reply.IMs, reply.MPIMs) {
		if states == nil {
			states = map[string]readState{}
		}
		state.HasUnreads = state.HasUnreads || state.Mentions > 0
		states[state.ID] = state
	}
	return states, nil
}

var (
	errOutOfTime = errors.New("the scan ran out of time; ask again, and it starts with these")
	errNotices   = errors.New("the latest thousand messages are nearly all notices or your own; catch-up-on-channel reads older ones")
)

// scan finds the unread messages of the conversations that pass wanted, or of all if it is nil.
func (w *workspace) scan(ctx context.Context, wanted func(slackapi.Conversation) bool) (*scan, error) {
	self, err := w.client.Self(ctx)
	if err != nil {
		return nil, err
	}
	s := &scan{self: self, all: map[string]*backlog{}}
	if s.joined, s.listErr = w.client.Joined(ctx, 0); s.listErr != nil && len(s.joined.Conversations) == 0 {
		return nil, s.listErr
	}
	states, err := w.readStates(ctx)
	if err != nil {
		return nil, err
	}
	queue := w.queue(ctx, s, states)
	if wanted != nil {
		queue = slices.DeleteFunc(queue, func(b *backlog) bool { return !wanted(b.Conversation) })
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	deadline := time.Now().Add(slackapi.Patience)
	each(queue, func(b *backlog) {
		switch state := states[b.ID]; {
		case states != nil && !state.HasUnreads:
			b.LastRead = state.LastRead
		case time.Now().After(deadline):
			b.err = errOutOfTime
		case states != nil:
			b.LastRead = state.LastRead
			b.err = w.fetchUnread(ctx, b, self.UserID)
		default:
			b.err = w.inspect(ctx, b, self.UserID)
		}
		if slackapi.DeadToken(b.err) {
			stop(b.err)
		}
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, b := range queue {
		s.all[b.ID] = b
		if len(b.unread) > 0 {
			s.open = append(s.open, b)
		}
		if b.err != nil {
			s.failed = append(s.failed, b)
		} else {
			w.checked[b.ID] = time.Now()
		}
	}
	return s, nil
}

// queue orders the conversations so that a scan which a rate limit cuts short has done the DMs, and the next one does the rest.
func (w *workspace) queue(ctx context.Context, s *scan, states map[string]readState) []*backlog {
	var queue []*backlog
	listed := map[string]bool{}
	for _, v := range s.joined.Conversations {
		if !listed[v.ID] {
			listed[v.ID] = true
			queue = append(queue, &backlog{Conversation: v})
		}
	}
	for id, state := range states {
		if state.HasUnreads && !listed[id] {
			v, _ := w.client.Conversation(ctx, id) // without it, the ID stands for the name
			v.ID = id
			queue = append(queue, &backlog{Conversation: v})
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.SortStableFunc(queue, func(a, b *backlog) int {
		return cmp.Or(w.checked[a.ID].Compare(w.checked[b.ID]), trueFirst(a.Direct(), b.Direct()), cmp.Compare(b.Priority, a.Priority))
	})
	return queue
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// inspect fills in a backlog by the documented route: the read mark first, and history unless that shows there is nothing new.
func (w *workspace) inspect(ctx context.Context, b *backlog, me string) error {
	info, err := w.client.FetchConversation(ctx, b.ID)
	if err != nil {
		return err
	}
	b.LastRead, b.UnreadCount, b.Priority = info.LastRead, info.UnreadCount, max(b.Priority, info.Priority)
	switch {
	case info.Latest != nil && info.Latest.TS != "":
		if !after(info.Latest.TS, b.LastRead) {
			return nil
		}
	case b.IsIM && info.UnreadCount != nil && *info.UnreadCount == 0:
		return nil
	}
	return w.fetchUnread(ctx, b, me)
}

// fetchUnread reads back from the newest message to the read mark, or until there are too many unread to list.
// One page nearly always holds both them and their context.
func (w *workspace) fetchUnread(ctx context.Context, b *backlog, me string) error {
	b.since = b.LastRead
	if b.neverOpened() {
		b.since = slackapi.TS(time.Now().Add(-lookBack))
	}
	defer func() {
		slices.Reverse(b.unread)
		slices.Reverse(b.earlier)
	}()
	reached, fetched := false, 0
	for page, err := range w.client.History(ctx, b.ID, "", "", 100) {
		if err != nil {
			b.more = true
			return err
		}
		for _, m := range page {
			b.newest = cmp.Or(b.newest, m.TS)
			reached = reached || !after(m.TS, b.since)
			if m.User == me {
				b.own++
			}
			switch {
			case !m.Speech():
			case !reached && m.User != me:
				b.unread = append(b.unread, m)
			case reached && !b.neverOpened() && len(b.earlier) < withContext:
				b.earlier = append(b.earlier, m)
			}
		}
		if reached || len(b.unread) > summarised {
			b.more, b.older = !reached, reached && b.neverOpened()
			break
		}
		if fetched += len(page); fetched >= maxScanned {
			b.more = true
			return errNotices
		}
	}
	return nil
}

// reportGaps says what the scan could not see.
func (s *scan) reportGaps(r *report) {
	r.failed("Not checked", s.joined.Gap())
	r.failed("The list of conversations is incomplete", s.listErr)
	var causes []error
	byCause := map[string][]*backlog{}
	for _, b := range s.failed {
		cause := causeOf(b.err)
		if byCause[cause] == nil {
			causes = append(causes, b.err)
		}
		byCause[cause] = append(byCause[cause], b)
	}
	for _, err := range causes {
		failed := byCause[causeOf(err)]
		var labels []string
		for _, b := range head(failed, 15) {
			labels = append(labels, r.label(b.Conversation))
		}
		if len(failed) > len(labels) {
			labels = append(labels, "and "+count(len(failed)-len(labels), "other"))
		}
		r.failed("Not checked, or not to the end ("+strings.Join(labels, ", ")+")", err)
	}
}

// causeOf is the same for errors that differ only in how long is left to wait.
func causeOf(err error) string {
	if slackapi.Code(err) == slackapi.RateLimited {
		return slackapi.RateLimited
	}
	return err.Error()
}

// whole reports whether every conversation was checked.
func (s *scan) whole() bool { return len(s.failed) == 0 && s.listErr == nil && s.joined.Gap() == nil }

// coverage says how many conversations were checked.
func (s *scan) coverage() string {
	if s.whole() {
		return "checked all " + count(len(s.all), "conversation")
	}
	return fmt.Sprintf("incomplete: checked %d of %s listed", len(s.all)-len(s.failed), count(len(s.all), "conversation"))
}
