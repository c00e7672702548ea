package slackapi

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"
)

const (
	// userAge is how long a person's name is believed.
	userAge = 24 * time.Hour
	// Fewer than fewPeople take one request to list. That is cheaper than the risk that an old list misses a namesake.
	fewPeople = 1000
)

// A User is a person or a bot.
type User struct {
	ID       string  `json:"id"`
	TeamID   string  `json:"team_id,omitzero"`
	Name     string  `json:"name"` // the username, which is unique in a workspace
	RealName string  `json:"real_name,omitzero"`
	Profile  Profile `json:"profile,omitzero"`

	Deleted           bool `json:"deleted,omitzero"`
	IsRestricted      bool `json:"is_restricted,omitzero"` // a guest
	IsUltraRestricted bool `json:"is_ultra_restricted,omitzero"`
	IsStranger        bool `json:"is_stranger,omitzero"`

	Fetched int64 `json:"fetched"` // when Slack said so, in Unix seconds
}

// A Profile holds the names that a person chose. Neither is unique.
type Profile struct {
	DisplayName string `json:"display_name,omitzero"`
	RealName    string `json:"real_name,omitzero"`
}

// Shown returns the name that Slack shows for the user.
func (u User) Shown() string {
	return cmp.Or(u.Profile.DisplayName, u.Profile.RealName, u.RealName, u.Name)
}

// people is what a client knows of users. It is guarded by the client's mu.
type people struct {
	byID    map[string]User
	unknown map[string]error // IDs that Slack does not know, which are not asked for again
	all     listing
	unsaved bool
}

// User returns a person, or for an ID that starts with B a bot, from the cache if it is there.
// If Slack cannot be asked, the error comes with what was last known.
func (c *Client) User(ctx context.Context, id string) (User, error) {
	return shared(ctx, c, "user "+id, func(ctx context.Context) (User, error) {
		c.mu.Lock()
		known, err := c.people.byID[id], c.people.unknown[id]
		c.mu.Unlock()
		if err != nil || time.Since(time.Unix(known.Fetched, 0)) < userAge {
			return known, err
		}
		user, err := c.FetchUser(ctx, id)
		return cmp.Or(user, known), err
	})
}

// FetchUser is User without the cache, for when a stale answer will not do.
func (c *Client) FetchUser(ctx context.Context, id string) (User, error) {
	method, args := "users.info", url.Values{"user": {id}}
	if strings.HasPrefix(id, "B") {
		method, args = "bots.info", url.Values{"bot": {id}}
	}
	var reply struct{ User, Bot User }
	if err := c.Call(ctx, method, args, &reply); err != nil {
		if notFound(err) {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.people.unknown[id] = err
		}
		return User{}, err
	}
	user := cmp.Or(reply.User, reply.Bot)
	user.ID = id
	c.rememberUsers(user)
	return user, nil
}

func (c *Client) rememberUsers(users ...User) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, user := range users {
		user.Fetched = time.Now().Unix()
		c.people.byID[user.ID] = user
	}
	c.people.unsaved = true
}

// listUsers makes everybody known, unless they were listed within maxAge.
func (c *Client) listUsers(ctx context.Context, maxAge time.Duration) error {
	c.mu.Lock()
	if len(c.people.byID) < fewPeople {
		maxAge = min(maxAge, relistAge)
	}
	c.mu.Unlock()
	run := c.start(&c.people.all, maxAge, func(ctx context.Context) error {
		for page, err := range pages[User](ctx, c, "users.list", url.Values{"limit": {"999"}}) {
			if err != nil {
				return err
			}
			c.rememberUsers(page...)
		}
		return nil
	})
	return c.await(ctx, run, "users.list", "people")
}
