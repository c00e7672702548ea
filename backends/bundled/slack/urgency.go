package slack

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// alarms are looked for one by one, since a regular expression of them all takes many times as long on a large backlog.
var alarms = []string{
	"urgent", "urgently", "asap", "emergency", "outage", "incident", "critical", "immediately", "right away", "blocker", "blocked", "blocking",
	"deadline", "eod", "sev0", "sev1", "sev 0", "sev 1", "sev-0", "sev-1", "p0", "p1", "on fire",
	"is down", "are down", "went down", "prod down", "production down", "site down",
}

// calming matches what takes the alarm out of the next words, and the tokens whose addresses may hold any word.
var calming = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\b(?:not|no|non|nothing|no longer)|n['’]t)[ -](?:(?:an?|very|so|super|that|really) )?\w+|<[^|>]*`)
})

func urgent(m slackapi.Message) bool {
	text := strings.ToLower(m.Markup())
	return alarming(text) && alarming(calming().ReplaceAllString(text, " "))
}

func alarming(text string) bool {
	return slices.ContainsFunc(alarms, func(word string) bool { return hasWord(text, word) }) || holdsAny(text, ":rotating_light:", ":sos:", "🚨")
}

// hasWord reports whether text, which is in lower case, holds word other than as part of a longer one.
func hasWord(text, word string) bool {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && strings.IndexByte("abcdefghijklmnopqrstuvwxyz0123456789_", text[at]) >= 0
	}
	for end := 0; ; {
		at := strings.Index(text[end:], word)
		if at < 0 {
			return false
		}
		if end += at + len(word); !inWord(end-len(word)-1) && !inWord(end) {
			return true
		}
	}
}

// attention is how many replies and reactions a message drew.
func attention(m slackapi.Message) int {
	n := m.ReplyCount
	for _, reaction := range m.Reactions {
		n += reaction.Count
	}
	return n
}

// flags returns what a reader should notice about a message.
func flags(m slackapi.Message, me string) (words []string) {
	if m.User != me && urgent(m) {
		words = append(words, "URGENT")
	}
	if m.User != me && m.Mentions(me) {
		words = append(words, "mentions you")
	}
	if m.ReplyCount > 0 {
		words = append(words, count(m.ReplyCount, "reply"))
	}
	if n := attention(m) - m.ReplyCount; n >= 3 {
		words = append(words, count(n, "reaction"))
	}
	return words
}

// A weight says how pressing a message is, and why.
type weight struct {
	points  int
	reasons []string
}

// mentionPoints is the least weight of a message that is urgent or meant for the user.
const mentionPoints = 35

// weigh adds up the signs. Urgency from a person outweighs all the rest together, with closeness; an app's, which may say so
// all day, counts for less than a person's DM.
func weigh(m slackapi.Message, v slackapi.Conversation, me string) (w weight) {
	add := func(points int, reason string) {
		w.points += points
		w.reasons = append(w.reasons, reason)
	}
	person := m.BotID == "" && m.Subtype != "bot_message"
	if urgent(m) {
		if add(40, "urgent"); person {
			w.points += 60
		}
	}
	switch {
	case v.IsIM && person:
		add(50, "a direct message")
	case m.Mentions(me):
		add(45, "mentions you")
	case v.IsMPIM && person:
		add(35, "a group DM")
	case v.Direct():
		add(20, "an app's direct message")
	case holdsAny(m.Markup(), "<!here", "<!channel", "<!everyone"):
		add(15, "sent to the whole channel")
	}
	if holdsAny(m.Text+" ", "? ", "?\n", "？") {
		add(4, "asks a question")
	}
	return w
}

// rank weighs what is open and puts the most pressing first. A backlog weighs as much as its heaviest message, plus up to 20 points
// for how closely the user works with its sender, and 30 for holding a word of focus, which is in lower case.
func (s *scan) rank(focus ...string) {
	closeness := map[string]int{}
	for _, b := range s.all {
		if b.IsIM {
			closeness[b.User] = 1 + int(11*math.Sqrt(min(max(b.Priority, 0), 1)))
		}
	}
	for _, b := range s.open {
		b.points = -1
		for _, m := range b.unread {
			w := weigh(m, b.Conversation, s.self.UserID)
			near := closeness[m.User] + min(b.own, 8)
			if w.points += near; near >= 6 {
				w.reasons = append(w.reasons, "from someone you work with closely")
			}
			if len(focus) > 0 && holdsAny(strings.ToLower(b.Name+" "+m.Markup()), focus...) {
				w.points, w.reasons = w.points+30, append(w.reasons, "bears on the focus")
			}
			switch {
			case s.answered[m.TS]:
				w = weight{0, []string{"you have answered"}}
			case b.aside != "" && time.Since(slackapi.Time(m.TS)) > lookBack: // or an old mention would lead for ever
				w.points /= 3
			}
			if w.points >= b.points {
				b.top, b.weight = m, w
			}
		}
	}
	slices.SortStableFunc(s.open, func(a, b *backlog) int {
		return cmp.Or(cmp.Compare(b.points, a.points), slackapi.CompareTS(b.top.TS, a.top.TS))
	})
}

func holdsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
