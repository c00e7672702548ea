package slacktest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// An App is a [Server] with what an agent app needs besides: Socket Mode, streams, sessions, forms and ephemeral messages.
type App struct {
	*Server

	appMu       sync.Mutex
	socket      *websocket.Conn // the newest
	connections int
	others      int
	envelopes   int
	acks        map[string]chan struct{}
	streaming   map[string]bool // by ts
}

// NewApp starts a workspace that holds only the user [Me].
func NewApp(t testing.TB) *App {
	a := &App{Server: New(t), acks: map[string]chan struct{}{}, streaming: map[string]bool{}}
	a.Mux.HandleFunc("/socket", a.accept)
	a.method("apps.connections.open", "", func(r Request) any {
		if !strings.HasPrefix(r.Token, "xapp-") {
			return Error("not_allowed_token_type")
		}
		return Object{"url": "ws" + strings.TrimSuffix(strings.TrimPrefix(a.URL, "http"), "api/") + "socket"}
	})
	accept := func(Request) any { return Object{} }
	a.method("agents.sessions.setStatus", "channel_id thread_ts status", accept)
	a.method("chat.postEphemeral", "channel user text", accept)
	a.method("views.open", "trigger_id view", accept)
	a.method("chat.startStream", "channel thread_ts recipient_user_id recipient_team_id", a.stream)
	a.method("chat.appendStream", "channel ts markdown_text", a.stream)
	a.method("chat.stopStream", "channel ts", a.stream)
	return a
}

func (a *App) method(name, required string, handler Handler) {
	a.Handle(name, func(r Request) any {
		for _, argument := range strings.Fields(required) {
			if r.Args.Get(argument) == "" {
				a.t.Errorf("slacktest: %s: missing required field: %s", name, argument)
			}
		}
		return handler(r)
	})
}

func (a *App) stream(r Request) any {
	a.mu.Lock()
	defer a.mu.Unlock()
	c, ts := a.channel(r.Args.Get("channel")), r.Args.Get("ts")
	if r.Method == "chat.startStream" {
		ts = a.add(c, Message{User: Me, BotID: BotID, ThreadTS: r.Args.Get("thread_ts")}).TS
	} else if !a.streaming[ts] {
		return Error("message_not_in_streaming_state")
	}
	m := c.message(ts)
	if m.Text += r.Args.Get("markdown_text"); utf8.RuneCountInString(m.Text) > 12000 {
		a.t.Errorf("slacktest: a stream grew past 12,000 characters")
	}
	a.streaming[ts] = r.Method != "chat.stopStream"
	return Object{"channel": c.ID, "ts": ts}
}

// SetOtherConnections sets how many more connections the next hello reports.
func (a *App) SetOtherConnections(n int) {
	a.appMu.Lock()
	defer a.appMu.Unlock()
	a.others = n
}

func (a *App) accept(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	a.appMu.Lock()
	_ = wsjson.Write(r.Context(), socket, Object{"type": "hello", "num_connections": 1 + a.others})
	a.socket = socket
	a.connections++
	a.appMu.Unlock()
	a.announce()
	for {
		var ack struct {
			ID string `json:"envelope_id"`
		}
		if wsjson.Read(r.Context(), socket, &ack) != nil {
			return
		}
		a.appMu.Lock()
		close(a.acks[ack.ID]) // panics on a second or a wrong ack
		a.appMu.Unlock()
	}
}

// AwaitConnection waits for the app's nth connection.
func (a *App) AwaitConnection(n int) {
	a.t.Helper()
	a.Await("a connection", func() bool {
		a.appMu.Lock()
		defer a.appMu.Unlock()
		return a.connections >= n
	})
}

// Dismiss asks the app to leave its connection, for a reason such as refresh_requested. With none it drops the connection.
func (a *App) Dismiss(reason string) {
	a.appMu.Lock()
	socket := a.socket
	a.appMu.Unlock()
	if reason == "" {
		_ = socket.CloseNow()
	} else {
		_ = wsjson.Write(context.Background(), socket, Object{"type": "disconnect", "reason": reason})
	}
}

// Send delivers an envelope, and waits for its acknowledgement.
func (a *App) Send(kind string, payload any) {
	a.t.Helper()
	a.appMu.Lock()
	a.envelopes++
	id, socket, acked := fmt.Sprint("envelope-", a.envelopes), a.socket, make(chan struct{})
	a.acks[id] = acked
	a.appMu.Unlock()
	if err := wsjson.Write(context.Background(), socket, Object{"envelope_id": id, "type": kind, "payload": payload}); err != nil {
		a.t.Fatalf("slacktest: %v", err)
	}
	select {
	case <-acked:
	case <-time.After(30 * time.Second):
		a.t.Fatalf("slacktest: no acknowledgement of %v", payload)
	}
}

// Event delivers an event.
func (a *App) Event(event Object) {
	a.t.Helper()
	a.Send("events_api", Object{"type": "event_callback", "team_id": Team, "event": event})
}

// Say adds a message to a conversation, delivers the events that Slack would, with more members, and returns the ts of its thread.
func (a *App) Say(channel string, m Message, more ...Object) string {
	a.t.Helper()
	m.TS = a.AddMessages(channel, m)
	event := Object{"type": "message", "channel": channel, "channel_type": "channel"}
	encoded, _ := json.Marshal(m)
	_ = json.Unmarshal(encoded, &event)
	for _, members := range more {
		maps.Copy(event, members)
	}
	if strings.HasPrefix(channel, "D") {
		event["channel_type"] = "im"
	}
	a.Event(event)
	if event["type"] = "app_mention"; strings.Contains(m.Text, "<@"+Me+">") {
		a.Event(event)
	}
	return cmp.Or(m.ThreadTS, m.TS)
}

// Press has a user press the button with this label. It reports false if the message has none.
func (a *App) Press(user, channel string, m Message, label string) bool {
	a.t.Helper()
	var blocks []struct{ Elements []Object }
	_ = json.Unmarshal(m.Blocks, &blocks)
	for _, block := range blocks {
		for _, element := range block.Elements {
			if text, _ := element["text"].(Object); element["type"] == "button" && text["text"] == label {
				a.Send("interactive", Object{
					"type": "block_actions", "user": Object{"id": user}, "trigger_id": "trigger", "actions": []Object{element},
					"container": Object{"type": "message", "channel_id": channel, "message_ts": m.TS, "thread_ts": m.ThreadTS},
				})
				return true
			}
		}
	}
	return false
}

// Submit has a user send the form that was opened last, with the state of its inputs by their labels.
func (a *App) Submit(user string, inputs map[string]Object) {
	a.t.Helper()
	opened := a.Requests("views.open")
	var view Object
	_ = json.Unmarshal([]byte(opened[len(opened)-1].Args.Get("view")), &view)
	values := Object{}
	for _, block := range view["blocks"].([]any) {
		if block := block.(Object); block["type"] == "input" {
			values[block["block_id"].(string)] = Object{block["element"].(Object)["action_id"].(string): inputs[block["label"].(Object)["text"].(string)]}
		}
	}
	view["state"] = Object{"values": values}
	a.Send("interactive", Object{"type": "view_submission", "user": Object{"id": user}, "view": view})
}

// Replies returns what the app has posted in a thread.
func (a *App) Replies(channel, thread string) []Message {
	return slices.DeleteFunc(a.Messages(channel), func(m Message) bool { return m.ThreadTS != thread || m.BotID != BotID })
}

// AwaitReply waits until the app has a message in a thread whose text or blocks hold part, and returns the last such.
func (a *App) AwaitReply(channel, thread, part string) (found Message) {
	a.t.Helper()
	a.Await(fmt.Sprintf("a reply with %q", part), func() bool {
		for _, m := range a.Replies(channel, thread) {
			if strings.Contains(m.Text, part) || strings.Contains(string(m.Blocks), part) {
				found = m
			}
		}
		return found.TS != ""
	})
	return found
}

// Statuses returns each status that the app has given a thread's session.
func (a *App) Statuses(thread string) (statuses []string) {
	for _, r := range a.Requests("agents.sessions.setStatus") {
		if r.Args.Get("thread_ts") == thread {
			statuses = append(statuses, r.Args.Get("status"))
		}
	}
	return statuses
}

// AwaitTurns waits until the app has ended n turns in a thread, and returns the text of its messages there.
func (a *App) AwaitTurns(channel, thread string, n int) (texts []string) {
	a.t.Helper()
	a.Await("the end of a turn", func() bool { return strings.Count(strings.Join(a.Statuses(thread), " "), "active") >= n })
	for _, m := range a.Replies(channel, thread) {
		texts = append(texts, m.Text)
	}
	return texts
}
