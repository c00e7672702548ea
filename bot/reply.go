package bot

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	// An answer that is still coming at a tick, and has minStream bytes, is streamed. A short or quick one is a plain post.
	tick      = 600 * time.Millisecond
	minStream = 200

	// An answer waits out Slack's rate limits for this long. What only shows progress does not wait at all.
	answerPatience = 10 * time.Minute
	showTimeout    = 5 * time.Second
)

// reply is what a turn shows in its thread: that it is at work, and then its answer.
type reply struct {
	*bot
	thread   slackapi.Thread
	progress progress

	mu      sync.Mutex
	text    []byte // written, and not yet in Slack
	round   int    // where in text the model's current reply starts; negative if some of it has left
	writing bool   // the model is adding to text

	sending  sync.Mutex // held while text goes to Slack; it guards the fields below
	stream   string     // the open stream's ts, or ""
	streamed string     // all that it holds
	noStream bool       // streaming failed, and is not tried again

	stopShowing func() // nil before begin
}

func (b *bot) newReply(thread slackapi.Thread) *reply {
	return &reply{bot: b, thread: thread, progress: progress{bot: b, thread: thread, began: time.Now()}}
}

// begin starts showing the turn's progress and its text as it comes, until finish.
func (r *reply) begin(title string) {
	done, left := make(chan struct{}), make(chan struct{})
	r.stopShowing = func() {
		close(done)
		<-left
	}
	go func() {
		defer close(left)
		r.progress.start(title)
		for {
			select {
			case <-done:
				return
			case <-time.After(tick):
				r.progress.show(r.streamSome())
			}
		}
	}()
}

// hasty returns a context for a request that the turn can do without.
func (b *bot) hasty() (context.Context, context.CancelFunc) {
	return context.WithTimeout(slackapi.WithPatience(b.posting, 0), showTimeout)
}

func (b *bot) patient() context.Context { return slackapi.WithPatience(b.posting, answerPatience) }

func (r *reply) add(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text = append(r.text, text...)
}

// startRound begins a paragraph that dropRound can take back.
func (r *reply) startRound() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if (len(r.text) > 0 || r.round < 0) && !strings.HasSuffix(string(r.text), "\n\n") {
		r.text = append(r.text, "\n\n"...)
	}
	r.round, r.writing = len(r.text), true
}

func (r *reply) dropRound() {
	r.sending.Lock()
	defer r.sending.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.round < 0 {
		r.text = []byte("\n\n_(The model broke off. Starting again.)_")
	} else {
		r.text = r.text[:r.round]
	}
}

func (r *reply) addParagraph(text string) {
	r.startRound()
	r.add(text)
}

func (r *reply) unsent() (text string, writing bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.text), r.writing
}

func (r *reply) markSent(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text, r.round = r.text[n:], r.round-n
}

// streamSome streams what is ready of a long answer, and reports whether a stream is open.
func (r *reply) streamSome() bool {
	r.sending.Lock()
	defer r.sending.Unlock()
	if text, writing := r.unsent(); writing && (r.stream != "" || len(text) >= minStream) {
		r.streamText(slackapi.Streamable(r.streamed, text, false))
	}
	return r.stream != ""
}

func (r *reply) streamText(text string) {
	if r.noStream || strings.TrimSpace(text) == "" {
		return
	}
	ctx := slackapi.WithPatience(r.posting, 0) // not hasty: a piece that is given up on may land, and is then posted too
	var err error
	if r.stream == "" {
		r.stream, err = r.slack.StartStream(ctx, r.thread, text)
	} else {
		err = r.slack.AppendStream(ctx, r.thread, r.stream, text)
	}
	if err != nil {
		r.noStream = slackapi.Code(err) != slackapi.RateLimited
		r.Log.Debug("not streamed", "cause", err)
		return
	}
	r.streamed += text
	r.markSent(len(text))
}

// pause ends an open stream before tools run: it would expire during a slow one, and go on above any question that they ask.
func (r *reply) pause() error {
	r.sending.Lock()
	defer r.sending.Unlock()
	r.mu.Lock()
	r.writing = false
	r.mu.Unlock()
	if r.stream == "" {
		return nil
	}
	return r.sendAll()
}

// sendAll streams what an open stream can take, ends it, and posts the rest.
func (r *reply) sendAll() error {
	if r.stream != "" {
		text, _ := r.unsent()
		r.streamText(slackapi.Streamable(r.streamed, text, true))
		if err := r.slack.StopStream(r.posting, r.thread, r.stream); err != nil {
			r.Log.Debug("a stream was not stopped", "cause", err) // it has expired, or will
		}
		r.stream, r.streamed = "", ""
	}
	text, _ := r.unsent()
	r.markSent(len(text))
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return r.slack.Reply(r.patient(), r.thread, strings.TrimLeft(text, "\n"))
}

// finish sends the rest of the answer and takes down every sign of work.
func (r *reply) finish() error {
	if r.stopShowing != nil {
		r.stopShowing()
		defer r.progress.end()
	}
	err := r.sendAll()
	if err != nil { // what may have landed is not sent again
		const notice = "Some or all of my answer may be missing."
		_, _ = r.slack.PostBlocks(r.patient(), r.thread, notice, section(notice), aside(clip(err.Error(), 400))) // the caller logs the cause
	}
	return err
}
