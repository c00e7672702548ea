package slackapi

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// TS returns the ts of a moment.
func TS(t time.Time) string {
	if t.Unix() < 0 {
		t = time.Unix(0, 0)
	}
	return fmt.Sprintf("%010d.%06d", t.Unix(), t.Nanosecond()/1000)
}

// Time returns the moment of a ts.
func Time(ts string) time.Time {
	whole, fraction, _ := strings.Cut(ts, ".")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	micros, _ := strconv.ParseInt((fraction + "000000")[:6], 10, 64)
	return time.Unix(seconds, micros*1000)
}

// CompareTS orders two ts by time. An empty one comes first.
func CompareTS(a, b string) int { return Time(a).Compare(Time(b)) }

var tsShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^p?(\d{10})\.?(\d{6})$`) })

// ParseTS checks a ts that a user gave, since Slack accepts a malformed one and then posts outside the thread.
// It also takes the dotless form from links.
func ParseTS(text string) (string, error) {
	parts := tsShape().FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return "", fmt.Errorf("%.40q is not a message's ts; give it as a string with all six decimals, such as \"1638535627.000200\"", text)
	}
	return parts[1] + "." + parts[2], nil
}

// A Permalink is the address of a message.
type Permalink struct {
	Channel, TS string
	ThreadTS    string // set for a message in a thread
}

// ParsePermalink reads an address such as https://acme.slack.com/archives/C123ABC/p1638535627000200.
func ParsePermalink(text string) (Permalink, bool) {
	address, err := url.Parse(entities().Replace(strings.Trim(text, "<> \t\r\n")))
	if err != nil || address.Host == "" {
		return Permalink{}, false
	}
	parts := strings.Split(strings.Trim(address.Path, "/"), "/")
	if len(parts) != 3 || parts[0] != "archives" || url.PathEscape(parts[1]) != parts[1] {
		return Permalink{}, false
	}
	ts, err := ParseTS(parts[2])
	thread, _ := ParseTS(address.Query().Get("thread_ts"))
	return Permalink{parts[1], ts, thread}, err == nil
}

// URL returns the address of the message in the workspace at root, such as https://acme.slack.com/.
func (p Permalink) URL(root string) string {
	address := strings.TrimSuffix(cmp.Or(root, "https://slack.com"), "/") + "/archives/" + p.Channel + "/p" + strings.Replace(p.TS, ".", "", 1)
	if p.ThreadTS != "" {
		address += "?thread_ts=" + p.ThreadTS
	}
	return address
}

var spanShape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:the )?(?:last |past )?(\d{1,6}(?:\.\d+)?)? ?(minute|min|m|hour|hr|h|day|d|week|w|month|mo)s?(?: ago)?$`)
})

// ParseSince returns when a span begins: a length such as 2h or "3 days", today, yesterday, a weekday, a date, a time or a ts.
// Days begin at midnight in now's zone. The empty span is the last day.
func ParseSince(span string, now time.Time) (time.Time, error) {
	start, ok := spanStart(strings.TrimSpace(span), now)
	if !ok {
		return start, fmt.Errorf("cannot read %.40q as a span; give a length such as 30m, 2h, 3d or 1w, or today, yesterday, a weekday, or a date such as %s", span, now.Format(time.DateOnly))
	}
	if start.After(now) {
		return start, fmt.Errorf("%q is in the future; it is now %s", span, now.Format("2006-01-02 15:04 MST"))
	}
	return start, nil
}

func spanStart(span string, now time.Time) (time.Time, bool) {
	const day = 24 * time.Hour
	word := strings.ToLower(cmp.Or(span, "1d"))
	for back := range 7 {
		midnight := time.Date(now.Year(), now.Month(), now.Day()-back, 0, 0, 0, 0, now.Location())
		if back == 0 && word == "today" || back == 1 && word == "yesterday" || strings.EqualFold(word, midnight.Weekday().String()) {
			return midnight, true
		}
	}
	if parts := spanShape().FindStringSubmatch(word); parts != nil {
		unit := map[byte]time.Duration{'m': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}[parts[2][0]]
		if strings.HasPrefix(parts[2], "mo") {
			unit = 30 * day
		}
		count, _ := strconv.ParseFloat(cmp.Or(parts[1], "1"), 64)
		return now.Add(-time.Duration(min(count*float64(unit), float64(100*365*day)))), true
	}
	if length, err := time.ParseDuration(word); err == nil {
		return now.Add(-length), true
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, span, now.Location()); err == nil {
			return t, true
		}
	}
	ts, err := ParseTS(span)
	return Time(ts), err == nil
}
