package bot

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// pngOf returns an image of this width, padded to at least size bytes.
func pngOf(width, size int) []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 1)))
	return append(encoded.Bytes(), make([]byte, max(size-encoded.Len(), 0))...)
}

// webpOf returns the start of a lossless image of this width.
func webpOf(width uint32) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte("RIFF\x12\x00\x00\x00WEBPVP8L\x06\x00\x00\x00\x2f"), width-1), 0)
}

func TestTheLimitsOfImages(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		data []byte
		fit  int // how many of it a turn takes
	}{
		"widest": {pngOf(maxImageSide, 0), maxTurnImages}, "too wide": {pngOf(maxImageSide+1, 0), 0},
		"widest WebP": {webpOf(maxImageSide), maxTurnImages}, "WebP too wide": {webpOf(maxImageSide + 1), 0},
		"largest": {pngOf(1, maxImageBytes), 4}, "too large": {pngOf(1, maxImageBytes+1), 0},
		"a sixth of all": {pngOf(1, maxTurnImageBytes/6), 6}, "over a sixth": {pngOf(1, maxTurnImageBytes/6+1), 5},
		"broken": {pngOf(1, 0)[:12], 0},
	} {
		var given images
		for range maxTurnImages + 1 {
			_, _ = given.admit(test.data)
		}
		if given.count != test.fit {
			t.Errorf("%s: %d were taken, want %d", name, given.count, test.fit)
		}
	}
}

func TestTheLimitsOfWaitingQuestions(t *testing.T) {
	t.Parallel()
	for limit, thread := range map[int]func(int) string{maxPerThread: func(int) string { return "1" }, maxThreads: func(i int) string { return fmt.Sprint(i) }} {
		var queue threads
		for i := range limit + 1 {
			if _, ok := queue.enqueue(&event{Message: slackapi.Message{TS: thread(i)}}); ok != (i < limit) {
				t.Fatalf("with a limit of %d, question %d: %v", limit, i+1, ok)
			}
		}
	}
}

func TestTheLimitsOfAForm(t *testing.T) {
	t.Parallel()
	for size, fits := range map[[2]int]bool{{maxFields, maxChoices}: true, {maxFields + 1, 1}: false, {1, maxChoices + 1}: false} {
		properties := map[string]any{}
		for i := range size[0] {
			properties[fmt.Sprint(i)] = map[string]any{"enum": make([]int, size[1])}
		}
		if _, err := newForm(map[string]any{"properties": properties}); (err == nil) != fits || !fits && !strings.Contains(err.Error(), "at most") {
			t.Errorf("%d fields of %d choices: %v", size[0], size[1], err)
		}
	}
}

func TestARepeatIsKnownAmongTheLatestEvents(t *testing.T) {
	t.Parallel()
	b := new(bot)
	b.seen, _ = lru.New[string, struct{}](maxSeen)
	ask := func(n int) *event {
		return &event{Type: "app_mention", Channel: "C1", Message: slackapi.Message{User: "U1", TS: fmt.Sprint(n), ThreadTS: "1"}}
	}
	b.threads.enqueue(ask(-1)) // so that the others wait, and start no turn
	first := ask(0)
	b.receiveEvent(first)
	for n := 1; n < maxSeen; n++ {
		b.seen.Add(fmt.Sprint("C2 ", n), struct{}{})
	}
	if got := b.receiveEvent(first); got != "repeated" {
		t.Errorf("the oldest of %d events is a %s", maxSeen, got)
	}
	b.receiveEvent(ask(2))
	if got := b.receiveEvent(first); got != "question" {
		t.Errorf("an event that should be forgotten is %s", got)
	}
}

// limitedSlack answers 429 for a time, and then takes posts.
type limitedSlack struct {
	until time.Time
	posts int
}

func (s *limitedSlack) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if time.Now().Before(s.until) {
		w.Header().Set("Retry-After", "59")
		w.WriteHeader(http.StatusTooManyRequests)
	} else {
		s.posts++
		fmt.Fprint(w, `{"ok": true, "channel": "C1", "ts": "2.000000"}`)
	}
	return w.Result(), nil
}

func TestAnAnswerWaitsOutRateLimitsForTenMinutes(t *testing.T) {
	t.Parallel()
	for limited, delivered := range map[time.Duration]bool{590 * time.Second: true, 601 * time.Second: false} {
		synctest.Test(t, func(t *testing.T) {
			api := &limitedSlack{until: time.Now().Add(limited)}
			b := &bot{slack: slackapi.New(slackapi.Options{Token: "xoxb-key", Transport: api}), posting: t.Context()}
			defer b.slack.Close()
			r := b.newReply(slackapi.Thread{Channel: "C1", TS: "1.000000"})
			r.add("the answer")
			// The one post is the answer, or else the notice that it is missing.
			if err := r.finish(); (err == nil) != delivered || api.posts != 1 {
				t.Errorf("limited for %v: %d posts, %v", limited, api.posts, err)
			}
		})
	}
}
