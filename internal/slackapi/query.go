package slackapi

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxCandidates is how many an error lists.
const maxCandidates = 10

// A query is the search for one name.
type query struct {
	text, name       string // as given, and without its # or @
	lower            string // name in lower case
	channels, people bool
	writing          bool
	thorough         bool // the lists are fetched again, and names that are only alike are gathered

	exact, near []target
	gaps        []error // why some candidates could not be seen
}

// tolerate notes a missing scope, which no second try would mend, and returns any other error.
func (q *query) tolerate(err error) error {
	if Code(err) == MissingScope {
		q.gaps = append(q.gaps, err)
		return nil
	}
	return err
}

// matchUsername settles a reader's @username from the cache, whatever others call themselves. Results suggest such names.
func (c *Client) matchUsername(q *query, dms map[string]Conversation) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, dm := range dms {
		if u := c.people.byID[id]; !q.writing && q.text == "@"+u.Name {
			q.exact = []target{{dm, u}}
			return true
		}
	}
	return false
}

func (q *query) matchChannels(conversations, except []Conversation) {
	skip := map[string]bool{}
	for _, v := range except {
		skip[v.ID] = true
	}
	for _, v := range conversations {
		switch {
		case !q.channels || v.IsIM || skip[v.ID]:
		case v.Name == q.name:
			q.exact = append(q.exact, target{conversation: v})
		case q.resembles(v.Name):
			q.near = append(q.near, target{conversation: v})
		}
	}
}

// matchPeople looks among the active people who have been looked up or listed, and for a reader among those who have a DM.
func (c *Client) matchPeople(q *query, dms map[string]Conversation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, u := range c.people.byID {
		switch {
		case u.Deleted || strings.HasPrefix(u.ID, "B") || !q.writing && dms[u.ID].ID == "":
		case u.Name == q.name || u.Shown() == q.name:
			q.exact = append(q.exact, target{dms[u.ID], u})
		case q.resembles(u.Name) || q.resembles(u.Shown()) || q.resembles(cmp.Or(u.RealName, u.Profile.RealName)):
			q.near = append(q.near, target{dms[u.ID], u})
		}
	}
}

func (q *query) resembles(name string) bool {
	if !q.thorough {
		return false
	}
	name, wanted := strings.ToLower(name), q.lower
	if strings.Contains(name, wanted) {
		return true
	}
	const typos = 2
	return len(wanted) > 2*typos && max(len(name)-len(wanted), len(wanted)-len(name)) <= typos && levenshtein.ComputeDistance(name, wanted) <= typos
}

func (q *query) answer() (target, error) {
	switch len(q.exact) {
	case 1:
		return q.exact[0], nil
	case 0:
		text := fmt.Sprintf("no channel or person is named exactly %.80q", q.text)
		if len(q.near) > 0 {
			text += "; candidates: " + describe(q.near)
		}
		return target{}, errors.Join(append([]error{errors.New(text)}, q.gaps...)...)
	}
	return target{}, fmt.Errorf("%q is ambiguous; ask which is meant, and give its ID: %s", q.text, describe(q.exact))
}

func describe(targets []target) string {
	lines := make([]string, len(targets))
	for i, t := range targets {
		if u := t.person; u.ID != "" {
			lines[i] = fmt.Sprintf("@%s (%s)", u.Name, join(", ", u.Profile.DisplayName, cmp.Or(u.RealName, u.Profile.RealName), u.ID))
		} else {
			lines[i] = fmt.Sprintf("#%s (%s)", t.conversation.Name, t.conversation.ID)
		}
	}
	slices.SortFunc(lines, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }) // the shortest are nearest
	if len(lines) > maxCandidates {
		lines = append(lines[:maxCandidates], fmt.Sprintf("and %d more", len(targets)-maxCandidates))
	}
	return strings.Join(lines, "; ")
}
