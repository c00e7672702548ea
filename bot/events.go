package bot

import (
	"cmp"
	"context"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// maxSeen is how many questions are remembered, to drop repeats. Slack repeats an event for five minutes, and sends 30,000 an hour at most.
const maxSeen = 50_000

// event is any event of the Events API, as far as the bot reads it.
type event struct {
	slackapi.Message
	Type        string `json:"type"`
	Channel     string `json:"channel"`
	ChannelType string `json:"channel_type"`
	UserTeam    string `json:"user_team"`
	AppContext  struct {
		Entities []struct{ Type, Value string }
	} `json:"app_context"`

	// What an edit or a deletion changed.
	Previous slackapi.Message `json:"previous_message"`

	external bool // the channel is shared with another organisation
}

// isDM reports whether only the asker and the bot are in the conversation. A mention comes without a channel_type.
func (e *event) isDM() bool {
	return e.ChannelType == "im" || e.ChannelType == "" && strings.HasPrefix(e.Channel, "D")
}

// inView returns the channel that the asker has open beside the agent pane, or "".
func (e *event) inView() string {
	for _, entity := range e.AppContext.Entities {
		if entity.Type == "slack#/types/channel_id" && e.isDM() {
			return entity.Value
		}
	}
	return ""
}

func (e *event) key() threadKey { return threadKey{e.Channel, e.Thread()} }

// receive runs in the socket's reading loop, so it only sorts and hands on.
func (b *bot) receive(envelope slackapi.Envelope) {
	switch envelope.Type {
	case "events_api":
		var callback struct {
			Event    event `json:"event"`
			External bool  `json:"is_ext_shared_channel"`
		}
		if slackapi.Decode(envelope.Payload, &callback) == nil {
			callback.Event.external = callback.External
			b.metrics.events.WithLabelValues(b.receiveEvent(&callback.Event)).Inc()
		}
	case "interactive":
		var i interaction
		if slackapi.Decode(envelope.Payload, &i) == nil {
			b.receiveInteraction(i)
		}
	}
}

// receiveEvent returns what became of the event, for the metrics.
func (b *bot) receiveEvent(e *event) string {
	switch {
	case e.Type == "agent_session_stopped":
		if !b.threads.stop(e.key()) { // the spinner of an earlier run
			b.tell(func(ctx context.Context) error { return b.slack.SetWorking(ctx, b.thread(e), false, "") })
		}
		return "stop"
	case e.Subtype == "message_changed" || e.Subtype == "message_deleted":
		b.history.forget(threadKey{e.Channel, e.Previous.Thread()})
		return "ignored"
	case !b.isQuestion(e):
		return "ignored"
	}
	if repeated, _ := b.seen.ContainsOrAdd(e.Channel+" "+e.TS, struct{}{}); repeated {
		return "repeated"
	}
	first, ok := b.threads.enqueue(e)
	if !ok {
		b.tell(func(ctx context.Context) error {
			return b.slack.Reply(ctx, b.thread(e), "I have too many questions waiting, so I will not get to this one. Ask again in a while.")
		})
		return "refused"
	}
	if first {
		b.tasks.Go(func() { b.threads.work(b.working, e.key(), b.answer) })
	}
	return "question"
}

func (b *bot) isQuestion(e *event) bool {
	addressed := e.Type == "app_mention" || e.Type == "message" && (e.isDM() || e.Mentions(b.self.UserID))
	fromPerson := e.User != "" && e.User != b.self.UserID && e.User != "USLACKBOT" && e.BotID == "" && e.Subtype != "bot_message"
	return addressed && fromPerson && e.Speech() && e.Channel != "" && e.TS != ""
}

func (b *bot) thread(e *event) slackapi.Thread {
	return slackapi.Thread{Channel: e.Channel, TS: e.Thread(), User: e.User, Team: cmp.Or(e.UserTeam, b.self.TeamID)}
}

// tell sends something to Slack in the background.
func (b *bot) tell(send func(context.Context) error) {
	b.tasks.Go(func() {
		if err := send(b.posting); err != nil {
			b.Log.Warn("a notice did not reach Slack", "cause", err)
		}
	})
}
