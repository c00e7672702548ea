package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	channelsShown = 300
	// detailed is how many rows may each cost a request, for their activity or a person's name.
	detailed = 25
)

type channelsArgs struct {
	Filter   string `json:"filter,omitempty" jsonschema:"Only those with this text in the name, topic or purpose"`
	Scope    string `json:"scope,omitempty" jsonschema:"all (default), joined, others or dms"`
	Activity bool   `json:"activity,omitempty" jsonschema:"Give the time of the last message even in a long list, 25 at a time"`
	Cursor   string `json:"cursor,omitempty" jsonschema:"From an earlier result, to go on"`
}

// A row is a conversation in a list.
type row struct {
	slackapi.Conversation
	activity string
	err      error
}

func (w *workspace) listChannels(ctx context.Context, in channelsArgs) (string, error) {
	from, err := parseNumber(in.Cursor, 0)
	if err != nil {
		return "", err
	}
	scope := cmp.Or(strings.ToLower(strings.TrimSpace(in.Scope)), "all")
	if !slices.Contains([]string{"all", "joined", "others", "dms"}, scope) {
		return "", fmt.Errorf("%.40q is no scope; give all, joined, others or dms", in.Scope)
	}
	self, err := w.client.Self(ctx)
	if err != nil {
		return "", err
	}
	joined, joinedErr := w.client.Joined(ctx, 10*time.Second)
	if joinedErr != nil && len(joined.Conversations) == 0 {
		return "", joinedErr
	}
	var public []slackapi.Conversation
	var publicErr error
	if scope == "all" || scope == "others" {
		wait := ctx
		if in == (channelsArgs{}) { // the user's own channels are most of the answer, and should not wait long for the rest
			wait = slackapi.WithPatience(ctx, 5*time.Second)
		}
		public, publicErr = w.client.Public(wait, 10*time.Minute)
	}
	all := slices.DeleteFunc(slackapi.Merge(joined.Conversations, public), func(v slackapi.Conversation) bool {
		return v.Direct() != (scope == "dms") || scope == "others" && v.IsMember
	})
	all, filterErr := w.filter(ctx, all, in.Filter)
	perPage := channelsShown
	if in.Activity || scope == "dms" {
		perPage = detailed
	}
	var rows []*row
	for _, v := range head(all[min(from, len(all)):], perPage) {
		rows = append(rows, &row{Conversation: v})
	}
	if err := w.addActivity(ctx, rows); err != nil {
		return "", err
	}

	return w.compose(ctx, self, func(r *report) {
		r.line("%s (%s); %d shown.", count(len(all), "conversation"), scope, len(rows))
		for i, row := range rows {
			if i == 0 || row.IsMember != rows[i-1].IsMember {
				r.heading(map[bool]string{true: "You are a member", false: "Not joined"}[row.IsMember])
			}
			row.write(r)
		}
		r.failed("Not listed", joined.Gap())
		r.failed("Your own are not all listed", joinedErr)
		r.failed("Those that you have not joined are not all listed", publicErr)
		r.failed("Some could not be matched by name", filterErr)
		if errors.Is(publicErr, slackapi.ErrLoading) {
			r.suggest(toolChannels, channelsArgs{Filter: in.Filter, Scope: "others"}, "lists the rest once they have loaded")
		}
		if rest := len(all) - from - len(rows); rest > 0 {
			r.gap("%d more are not shown.", rest)
			r.suggest(toolChannels, channelsArgs{in.Filter, in.Scope, in.Activity, strconv.Itoa(from + len(rows))}, "lists on; a filter is quicker")
		}
		if len(rows) > detailed && rows[detailed].activity == "" {
			r.suggest(toolChannels, channelsArgs{in.Filter, in.Scope, true, in.Cursor}, "adds each one's latest activity")
		}
		if len(rows) > 0 {
			r.suggest(toolCatchUp, catchUpArgs{Channel: r.address(rows[0].Conversation)}, "reads the last day of one")
		} else {
			r.suggest(toolChannels, channelsArgs{Scope: "joined"}, "lists the user's own channels")
		}
	}), nil
}

// filter keeps the conversations that have text in their name, topic or purpose, in any letter case.
func (w *workspace) filter(ctx context.Context, all []slackapi.Conversation, text string) (kept []slackapi.Conversation, err error) {
	if text = strings.ToLower(strings.TrimLeft(strings.TrimSpace(text), "#@")); text == "" {
		return all, nil
	}
	err = w.client.WithNames(ctx, func(names *slackapi.Names) {
		kept = slices.DeleteFunc(slices.Clone(all), func(v slackapi.Conversation) bool {
			person := names.User(v.User)
			words := strings.Join([]string{v.Name, v.Topic.Value, v.Purpose.Value, person.Name, person.Shown(), person.RealName}, "\n")
			return !strings.Contains(strings.ToLower(words), text)
		})
	})
	return kept, err
}

// addActivity finds the last message of each row: from one request with a browser token, else one each if the rows are few.
func (w *workspace) addActivity(ctx context.Context, rows []*row) error {
	states, err := w.readStates(ctx)
	if err != nil {
		return err
	}
	each(rows, func(row *row) {
		state, known := states[row.ID]
		if !known && len(rows) > detailed {
			return
		}
		if !known {
			for page, err := range w.client.History(ctx, row.ID, "", "", 1) {
				if row.err = err; len(page) > 0 {
					state.Latest = page[0].TS
					break
				}
			}
		}
		switch {
		case row.err != nil:
		case !after(state.Latest, ""):
			row.activity = "no messages"
		case state.HasUnreads:
			row.activity = "has unreads, last message " + when(state.Latest)
		default:
			row.activity = "last message " + when(state.Latest)
		}
	})
	return nil
}

func (row *row) write(r *report) {
	facts := []string{r.label(row.Conversation)}
	if row.IsPrivate && !row.Direct() {
		facts = append(facts, "private")
	}
	if row.Members > 0 {
		facts = append(facts, count(row.Members, "member"))
	}
	facts = append(facts, row.activity)
	if row.Direct() {
		facts = append(facts, r.address(row.Conversation))
	} else {
		facts = append(facts, clip(strings.Join(strings.Fields(r.Text(cmp.Or(row.Topic.Value, row.Purpose.Value))), " "), 80))
	}
	r.line("%s", strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · "))
	r.failed("Some activity is not known", row.err)
}
