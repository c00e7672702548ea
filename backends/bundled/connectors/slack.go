package connectors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// SlackToken is the variable that holds the bot's token.
const SlackToken = "SLACK_BOT_TOKEN"

// Slack sends as a Slack app's bot user.
type Slack struct {
	Client *slackapi.Client
}

// ID returns "slack".
func (Slack) ID() string { return "slack" }

// Discover lists the channels that the bot is in, and then the public ones to which it could be invited.
func (s Slack) Discover(ctx context.Context) ([]Target, error) {
	ctx = slackapi.WithPatience(ctx, slackapi.Patience)
	joined, err := s.Client.Joined(ctx, 0)
	if s.Client.Ready() != nil || slackapi.DeadToken(err) {
		return nil, err
	}
	joined.MissingScopes = slices.DeleteFunc(slices.Clone(joined.MissingScopes), func(scope string) bool { return strings.HasSuffix(scope, "im:read") }) // DMs are not listed
	public, publicErr := s.Client.Public(ctx, 10*time.Minute)
	var targets []Target
	for _, v := range slackapi.Merge(joined.Conversations, public) {
		target := Target{ID: v.ID, Name: "#" + v.Name}
		switch {
		case v.Direct():
			continue
		case !v.IsMember:
			target.Note = "needs /invite"
		case v.IsPrivate:
			target.Note = "private"
		}
		targets = append(targets, target)
	}
	return targets, errors.Join(err, joined.Gap(), publicErr)
}

type sendArgs struct {
	Channel  string `json:"channel" jsonschema:"An ID, #name, or a person's username or display name; matched exactly"`
	Text     string `json:"text" jsonschema:"Markdown"`
	ThreadTS string `json:"threadTs,omitempty" jsonschema:"To reply in a thread: the ts of its first message"`
}

type sent struct {
	Channel string `json:"channel"`
	TS      string `json:"ts"`
}

func (s sent) String() string { return fmt.Sprintf("Posted to %s (ts=%s)", s.Channel, s.TS) }

// AddTools adds send_slack_bot.
func (s Slack) AddTools(server *mcp.Server) {
	bundled.AddTool(server, &mcp.Tool{
		Name: "send_slack_bot",
		Description: "Post to Slack as the bot. The ts that it returns is the threadTs for a reply. " +
			"It cannot ping a channel or unfurl links. Never repeat a call that may have posted.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)},
	}, func(ctx context.Context, in sendArgs) (sent, error) {
		if err := s.Client.Ready(); err != nil {
			return sent{}, err
		}
		if strings.TrimSpace(in.Text) == "" {
			return sent{}, errors.New("text is blank; give the message to post")
		}
		posted, err := s.Client.Send(slackapi.WithPatience(ctx, slackapi.Patience), in.Channel, in.ThreadTS, in.Text)
		return sent{posted.Channel, posted.TS}, err
	})
}
