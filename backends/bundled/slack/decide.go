package slack

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const decisionsShown = 15

type decideArgs struct {
	Focus string `json:"focus,omitempty" jsonschema:"A few keywords for what the user is working on; what holds one ranks higher"`
}

func (w *workspace) decide(ctx context.Context, in decideArgs) (string, error) {
	s, err := w.scan(ctx, nil)
	if err != nil {
		return "", err
	}
	mentions, next, searchErr := w.mentions(ctx, s.self.UserID, "", 1)
	s.answered = map[string]bool{}
	for _, m := range mentions {
		s.answered[m.TS] = m.answer != ""
		b := s.all[m.Channel.ID]
		unread := b != nil && slices.ContainsFunc(b.unread, func(u slackapi.Message) bool { return u.TS == m.TS })
		if m.answer == "" && !unread {
			s.open = append(s.open, &backlog{Conversation: m.Channel, unread: []slackapi.Message{m.Message}, aside: "(" + strings.ToLower(m.status()) + ")"})
		}
	}
	s.rank(strings.Fields(strings.ToLower(in.Focus))...)
	shown := head(s.open, decisionsShown)
	return w.compose(ctx, s.self, func(r *report) {
		r.line("%s, most pressing first (%s).", count(len(s.open), "open item"), s.coverage())
		for i, b := range shown {
			r.heading(fmt.Sprintf("%d. %s", i+1, r.label(b.Conversation)), b.amount())
			r.message("", b.top, excerpt)
			r.line("Why: %s. Do: %s.", strings.Join(append(slices.Clone(b.reasons), "sent "+humanize.Time(slackapi.Time(b.top.TS))), ", "), step(r, b))
		}
		if advice := advice(s.open); advice != "" {
			r.heading("Think first")
			r.line("%s This ranking goes by wording and senders alone: weigh it with a reasoning tool such as sequential-thinking if one is offered, or else step by step.", advice)
		}
		s.reportGaps(r)
		r.failed("Mentions were not all checked", searchErr)
		for _, b := range head(shown, 3) {
			b.suggestReading(r)
		}
		if next != "" {
			r.gap("Only the latest %d mentions were checked.", mentionsShown)
			r.suggest(toolMentions, mentionsArgs{Cursor: next}, "gives older mentions")
		}
		switch {
		case len(s.open) > len(shown):
			r.gap("%d less pressing items are not shown.", len(s.open)-len(shown))
			r.suggest(toolUnreads, noArgs{}, "shows all that is unread")
		case len(shown) == 0:
			r.suggest(toolChannels, channelsArgs{Scope: "joined"}, "shows where the latest activity is")
		}
	}), nil
}

// step says what to do about a backlog. An answer is not among the suggested calls, because its words are the user's to choose.
func step(r *report, b *backlog) string {
	if b.points == 0 || weigh(b.top, b.Conversation, r.self.UserID).points < mentionPoints {
		return "skim it, or mark it as read"
	}
	how := fmt.Sprintf("agree an answer with the user, and write it to channel %q", r.address(b.Conversation))
	if !b.Direct() || b.top.Reply() {
		how += fmt.Sprintf(" with threadTs %q", b.top.Thread())
	}
	return how
}

var weighty = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:decide|decision|trade-?offs?|options?|proposal|should we|pros and cons)\b`)
})

// advice says why the choice needs more thought than a ranking, if it does.
func advice(open []*backlog) string {
	pressing := slices.DeleteFunc(slices.Clone(open), func(b *backlog) bool { return b.points < mentionPoints })
	switch {
	case len(pressing) > 1 && urgent(pressing[0].top) && urgent(pressing[1].top):
		return "Several urgent items compete."
	case slices.ContainsFunc(pressing, func(b *backlog) bool { return weighty().MatchString(b.top.Markup()) }):
		return "Somebody is asking for a decision."
	case len(pressing) >= 5:
		return "Many people are waiting."
	}
	return ""
}
