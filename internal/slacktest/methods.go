package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Builtin answers a request as the fake does when no handler replaces it.
func (s *Server) Builtin(r Request) Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.Method {
	case "auth.test":
		reply := Object{"url": "https://acme.slack.com/", "team": "Acme", "team_id": Team, "user": "me", "user_id": Me}
		if r.bot() {
			reply["bot_id"] = BotID
		}
		return reply
	case "users.lookupByEmail":
		return s.scoped(r, "users:read.email", func() Object { return s.people(r) })
	case "users.info", "users.list", "bots.info":
		return s.scoped(r, "users:read", func() Object { return s.people(r) })
	case "users.conversations", "conversations.list":
		return s.list(r)
	case "conversations.open":
		return s.scoped(r, "im:write", func() Object { return s.open(r) })
	case "search.messages":
		return s.scoped(r, "search:read", func() Object { return s.search(r) })
	case "client.counts":
		return s.counts(r)
	}
	if _, known := arguments[r.Method]; !known {
		return Error("unknown_method")
	}
	c := s.channel(r.Args.Get("channel"))
	if c == nil || c.Outside && c.kind() != "public_channel" {
		return Error("channel_not_found")
	}
	return s.inConversation(r, c)
}

func (r Request) bot() bool { return strings.HasPrefix(r.Token, "xoxb-") }

func (r Request) number(name string, usual int) int {
	n, _ := strconv.Atoi(r.Args.Get(name))
	return cmp.Or(n, usual)
}

func (w *workspace) inConversation(r Request, c *conversation) Object {
	kind := scopeOfKind[c.kind()]
	switch r.Method {
	case "conversations.info":
		return w.scoped(r, kind+":read", func() Object { return Object{"channel": c.info()} })
	case "conversations.members":
		members := c.Members
		if !c.Outside {
			members = append([]string{Me}, members...)
		}
		some, next := page(w, r, members)
		return w.scoped(r, kind+":read", func() Object { return Object{"members": some, "response_metadata": next} })
	}
	if c.Outside && (r.bot() || strings.HasPrefix(r.Method, "chat.")) {
		return Error("not_in_channel")
	}
	switch r.Method {
	case "conversations.history":
		return w.scoped(r, kind+":history", func() Object { return w.history(r, c) })
	case "conversations.replies":
		return w.scoped(r, kind+":history", func() Object { return w.replies(r, c) })
	case "conversations.mark":
		return w.scoped(r, kind+":write", func() Object {
			c.LastRead = r.Args.Get("ts")
			return Object{}
		})
	}
	return w.scoped(r, "chat:write", func() Object { return w.write(r, c) })
}

// page cuts out what the request's cursor and limit ask for, and returns it with its response_metadata.
func page[T any](w *workspace, r Request, items []T) ([]T, Object) {
	from := min(r.number("cursor", 0), len(items))
	to := min(from+min(r.number("limit", 100), w.pageSize), len(items))
	next := ""
	if to < len(items) {
		next = strconv.Itoa(to)
	}
	return append([]T{}, items[from:to]...), Object{"next_cursor": next}
}

func (w *workspace) people(r Request) Object {
	if r.Method == "users.list" {
		users, next := page(w, r, slices.DeleteFunc(slices.Clone(w.users), func(u User) bool { return u.Team != "" || u.ID[0] == 'B' }))
		members := []Object{}
		for _, u := range users {
			members = append(members, u.object())
		}
		return Object{"members": members, "response_metadata": next}
	}
	wanted := cmp.Or(r.Args.Get("user"), r.Args.Get("bot"), r.Args.Get("email"))
	at := slices.IndexFunc(w.users, func(u User) bool { return u.ID == wanted || u.Email == wanted })
	switch {
	case at < 0:
		return Error(map[string]string{"users.info": "user_not_found", "bots.info": "bot_not_found", "users.lookupByEmail": "users_not_found"}[r.Method])
	case r.Method == "bots.info":
		return Object{"bot": Object{"id": wanted, "name": w.users[at].Name}}
	}
	return Object{"user": w.users[at].object()}
}

func (w *workspace) list(r Request) Object {
	kinds := strings.Split(cmp.Or(r.Args.Get("types"), "public_channel"), ",")
	for _, kind := range kinds {
		if scope := scopeOfKind[kind] + ":read"; !w.allows(r, scope) {
			return missingScope(scope)
		}
	}
	everybodys := r.Method == "conversations.list"
	some, next := page(w, r, slices.DeleteFunc(slices.Clone(w.channels), func(c *conversation) bool {
		hidden := c.Outside && (!everybodys || c.kind() != "public_channel")
		return hidden || !slices.Contains(kinds, c.kind()) || c.Archived && r.Args.Get("exclude_archived") == "true"
	}))
	channels := []Object{}
	for _, c := range some {
		object := c.object()
		if everybodys {
			object["is_member"], object["num_members"] = !c.Outside, len(c.Members)
		}
		channels = append(channels, object)
	}
	return Object{"channels": channels, "response_metadata": next}
}

func (c *conversation) info() Object {
	object := c.object()
	if !c.Outside {
		object["last_read"] = c.LastRead
	}
	if c.User == "" {
		object["is_member"] = !c.Outside
		return object
	}
	object["unread_count"] = c.unread()
	if timeline := c.timeline(); len(timeline) > 0 {
		object["latest"] = timeline[len(timeline)-1]
	}
	return object
}

func (c *conversation) unread() int {
	return len(slices.DeleteFunc(c.timeline(), func(m Message) bool { return m.TS <= c.LastRead || m.User == Me }))
}

func (w *workspace) counts(r Request) Object {
	if !strings.HasPrefix(r.Token, "xoxc-") {
		return Error("not_allowed_token_type")
	}
	lists := map[string][]Object{}
	for _, c := range w.channels {
		if !c.Outside {
			latest := NeverRead
			if timeline := c.timeline(); len(timeline) > 0 {
				latest = timeline[len(timeline)-1].TS
			}
			name := cmp.Or(map[string]string{"im": "ims", "mpim": "mpims"}[c.kind()], "channels")
			lists[name] = append(lists[name], Object{"id": c.ID, "last_read": c.LastRead, "latest": latest, "has_unreads": c.unread() > 0})
		}
	}
	return Object{"channels": lists["channels"], "ims": lists["ims"], "mpims": lists["mpims"]}
}

func (w *workspace) open(r Request) Object {
	user := r.Args.Get("users")
	if !slices.ContainsFunc(w.users, func(u User) bool { return u.ID == user }) {
		return Error("user_not_found")
	}
	at := slices.IndexFunc(w.channels, func(c *conversation) bool { return c.User == user })
	if at < 0 {
		at = len(w.channels)
		w.channels = append(w.channels, &conversation{Channel: Channel{ID: "D" + user[1:], User: user, LastRead: NeverRead}})
	}
	return Object{"channel": Object{"id": w.channels[at].ID}}
}

// between drops the messages outside the request's oldest and latest.
func between(r Request, messages []Message) []Message {
	oldest, latest := r.Args.Get("oldest"), cmp.Or(r.Args.Get("latest"), "9")
	inclusive, _ := strconv.ParseBool(r.Args.Get("inclusive"))
	return slices.DeleteFunc(messages, func(m Message) bool {
		return m.TS < oldest || m.TS > latest || !inclusive && (m.TS == oldest || m.TS == latest)
	})
}

func (w *workspace) history(r Request, c *conversation) Object {
	messages := between(r, c.timeline())
	fromOldEnd := r.Args.Has("oldest") && !r.Args.Has("latest")
	if !fromOldEnd {
		slices.Reverse(messages)
	}
	some, next := page(w, r, messages)
	if fromOldEnd {
		slices.Reverse(some)
	}
	return Object{"messages": some, "has_more": next["next_cursor"] != "", "response_metadata": next}
}

func (w *workspace) replies(r Request, c *conversation) Object {
	root := c.message(r.Args.Get("ts"))
	if root == nil {
		return Error("thread_not_found")
	}
	replies := slices.DeleteFunc(slices.Clone(c.messages), func(m Message) bool { return !m.reply() || m.ThreadTS != root.TS })
	some, next := page(w, r, between(r, replies))
	return Object{"messages": append([]Message{*root}, some...), "has_more": next["next_cursor"] != "", "response_metadata": next}
}

func (w *workspace) search(r Request) Object {
	if r.bot() {
		return Error("not_allowed_token_type")
	}
	words := strings.Fields(strings.ToLower(r.Args.Get("query")))
	matches := []Object{}
	for _, c := range w.channels {
		for _, m := range c.messages {
			if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(strings.ToLower(m.Text), word) }) {
				continue
			}
			link := fmt.Sprintf("https://acme.slack.com/archives/%s/p%s", c.ID, strings.Replace(m.TS, ".", "", 1))
			if m.ThreadTS != "" {
				link += "?thread_ts=" + m.ThreadTS
			}
			channel := Object{"id": c.ID, "name": cmp.Or(c.Name, c.User), "is_mpim": c.Group, "is_private": c.Private}
			matches = append(matches, Object{"ts": m.TS, "user": m.User, "username": m.Username, "text": m.Text, "permalink": link, "channel": channel})
		}
	}
	slices.SortFunc(matches, func(a, b Object) int { return strings.Compare(b["ts"].(string), a["ts"].(string)) })
	count, number, total := min(r.number("count", 20), 100, w.pageSize), r.number("page", 1), len(matches)
	paging := Object{"count": count, "page": number, "pages": (total + count - 1) / count, "total": total}
	return Object{"messages": Object{"matches": matches[min((number-1)*count, total):min(number*count, total)], "paging": paging, "total": total}}
}

func (w *workspace) write(r Request, c *conversation) Object {
	markdown, text, blocks := r.Args.Get("markdown_text"), r.Args.Get("text"), r.Args.Get("blocks")
	switch {
	case c.Archived:
		return Error("is_archived")
	case markdown != "" && text+blocks != "":
		return Error("markdown_text_conflict")
	case !fitBlocks(blocks):
		return Error("invalid_blocks")
	case markdown+text+blocks == "":
		return Error("no_text")
	case utf8.RuneCountInString(markdown) > 12000, r.Method == "chat.update" && utf8.RuneCountInString(text) > 4000:
		return Error("msg_too_long")
	}
	if r.Method == "chat.update" {
		m := c.message(r.Args.Get("ts"))
		if m == nil {
			return Error("message_not_found")
		}
		m.Text, m.Blocks = markdown+text, json.RawMessage(blocks)
		return Object{"channel": c.ID, "ts": m.TS, "text": m.Text}
	}
	m := Message{User: Me, Text: markdown + text, Blocks: json.RawMessage(blocks), ThreadTS: r.Args.Get("thread_ts")}
	if r.bot() {
		m.BotID = BotID
	}
	m = w.add(c, m)
	return Object{"channel": c.ID, "ts": m.TS, "message": m}
}

// fitBlocks reports whether a message's blocks are within Slack's limits on their number and their text.
func fitBlocks(encoded string) bool {
	var blocks []struct{ Text struct{ Text string } }
	_ = json.Unmarshal([]byte(encoded), &blocks)
	for _, block := range blocks {
		if utf8.RuneCountInString(block.Text.Text) > 3000 {
			return false
		}
	}
	return len(blocks) <= 50
}
