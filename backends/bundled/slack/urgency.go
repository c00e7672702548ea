package slack

import (
	"regexp"
	"slices"
	"strings"
	"sync"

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
	return slices.ContainsFunc(alarms, func(word string) bool { return hasWord(text, word) }) ||
		strings.Contains(text, ":rotating_light:") || strings.Contains(text, ":sos:") || strings.Contains(text, "🚨")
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

func broadcast(m slackapi.Message) bool {
	markup := m.Markup()
	return strings.Contains(markup, "<!here") || strings.Contains(markup, "<!channel") || strings.Contains(markup, "<!everyone")
}

func asks(m slackapi.Message) bool {
	return strings.Contains(m.Text+" ", "? ") || strings.Contains(m.Text, "?\n") || strings.Contains(m.Text, "？")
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
	case broadcast(m):
		add(15, "sent to the whole channel")
	}
	if asks(m) {
		add(4, "asks a question")
	}
	return w
}
