package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
)

// anyDM stands for direct messages in a list of channels.
const anyDM = "dm"

// memberAge is how long it is believed that somebody is a full member.
const memberAge = 5 * time.Minute

// asker is who asks, and where, as Slack said: never as a message or the model did.
type asker struct {
	user, channel string
	inDM          bool
	isMember      bool // of this workspace, and no guest
}

func (a asker) isAdmin(s *config.Bot) bool { return a.isMember && slices.Contains(s.Admins, a.user) }

// A list that is not set admits all, and an empty one nobody.
func (a asker) isAmong(users []string) bool { return users == nil || slices.Contains(users, a.user) }

func (a asker) isIn(channels []string) bool {
	return channels == nil || slices.Contains(channels, a.channel) || a.inDM && slices.Contains(channels, anyDM)
}

// refusal says why the asker gets no answer, or is nil.
func (a asker) refusal(s *config.Bot) error {
	switch {
	case !a.isAmong(s.Users) && !slices.Contains(s.Admins, a.user):
		return ending{"refused", "Sorry, you are not among the people whom I may answer. Whoever runs me can add you to `users`."}
	case !a.isIn(s.Channels):
		return ending{"refused", "Sorry, I may not answer here. Whoever runs me can add this conversation to `channels`."}
	}
	return nil
}

func (a asker) mayUse(s *config.Bot, t *tool) bool {
	if !a.isMember || a.refusal(s) != nil || t.forAdmins && !a.isAdmin(s) {
		return false
	}
	restricted := false
	for _, rule := range s.Rules {
		if matches(rule.Tools, t.Name) {
			if restricted = true; a.isAmong(rule.Users) && a.isIn(rule.Channels) {
				return true
			}
		}
	}
	return !restricted
}

func needsApproval(s *config.Bot, t *tool) bool {
	return !t.readOnly && !t.forAdmins && !matches(s.AutoApprove, t.Name) // an admins' tool asks by itself, always
}

func matches(globs []string, name string) bool {
	return len(globs) > 0 && config.Filter{Allow: globs}.Allows(name)
}

// isMember reports whether a user is a full member of the bot's own workspace.
func (b *bot) isMember(ctx context.Context, id string) (bool, error) {
	user, err := b.slack.User(ctx, id)
	if err == nil && user.Fetched > 0 && time.Since(time.Unix(user.Fetched, 0)) > memberAge {
		user, err = b.slack.FetchUser(ctx, id)
	}
	outsider := user.IsStranger || user.TeamID != "" && user.TeamID != b.self.TeamID
	return err == nil && !outsider && !user.IsRestricted && !user.IsUltraRestricted, err
}

// doubtfulIDs returns the entries that are plainly names. Only IDs are matched, since anybody can take a name.
func doubtfulIDs(s *config.Bot) []string {
	ids := slices.Concat(s.Admins, s.Users, s.Channels)
	for _, rule := range s.Rules {
		ids = slices.Concat(ids, rule.Users, rule.Channels)
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		return id == anyDM || id == strings.ToUpper(id) && !strings.ContainsAny(id, "@#")
	})
}
