package slackapi

import (
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

const cacheVersion = 1

// A userCache is a file of people. One that is unreadable, or of another version, counts as empty.
type userCache struct {
	Version int                   `json:"version"`
	Teams   map[string]cachedTeam `json:"teams"`
}

type cachedTeam struct {
	Listed time.Time `json:"listed,omitzero"` // when Users was everybody; zero if it never was
	Users  []User    `json:"users"`
}

func readUserCache(path string) userCache {
	var cache userCache
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &cache) != nil || cache.Version != cacheVersion || cache.Teams == nil {
		return userCache{Version: cacheVersion, Teams: map[string]cachedTeam{}}
	}
	return cache
}

func (c *Client) loadUsers(team string) {
	if c.options.UserCache == nil {
		return
	}
	path, err := c.options.UserCache(team)
	if err != nil {
		return // SaveUsers reports it
	}
	saved := readUserCache(path).Teams[team]
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(saved.Users) >= fewPeople {
		c.people.all.at = saved.Listed
	}
	for _, user := range saved.Users {
		if user.Fetched > c.people.byID[user.ID].Fetched {
			c.people.byID[user.ID] = user
		}
	}
}

// SaveUsers writes the people that are known to the cache file, if any are new. A failure costs only look-ups, and is logged.
func (c *Client) SaveUsers() {
	c.mu.Lock()
	if c.options.UserCache == nil || c.self == nil || !c.people.unsaved {
		c.mu.Unlock()
		return
	}
	c.people.unsaved = false
	team, known := c.self.TeamID, cachedTeam{c.people.all.at, slices.Collect(maps.Values(c.people.byID))}
	c.mu.Unlock()
	if err := c.writeUsers(team, known); err != nil {
		slog.Warn("cannot save the names of Slack users; they will be looked up again", "error", err)
	}
}

func (c *Client) writeUsers(team string, known cachedTeam) error {
	path, err := c.options.UserCache(team)
	if err != nil {
		return err
	}
	cache := readUserCache(path)
	cache.Teams[team] = known
	data, err := json.Marshal(cache)
	if err != nil {
		return err
	}
	return home.WriteFile(path, data)
}
