package memory

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Limits on one note.
const (
	maxContent = 64 << 10 // bytes
	maxTags    = 32
	maxTag     = 100 // bytes
)

// pinnedTag puts a note before all others in a new conversation.
const pinnedTag = "pinned"

// Scope says whom a note belongs to.
type Scope string

// The scopes.
const (
	ScopeProject Scope = "project"
	ScopeUser    Scope = "user"
)

// Note is one thing to remember.
type Note struct {
	ID       string    `json:"id"`
	Content  string    `json:"content"`
	Tags     []string  `json:"tags,omitempty"`
	Scope    Scope     `json:"scope"`
	Project  string    `json:"project,omitempty" jsonschema:"set only in an export of all projects"`
	Recorded time.Time `json:"recorded"`
	Uses     int       `json:"uses,omitempty" jsonschema:"how often it was recorded again, or was a search's best match"`
}

// String returns the note as an item of a Markdown list.
func (n Note) String() string {
	about := "id " + n.ID + ", " + n.Recorded.Format(time.DateOnly)
	if n.Scope == ScopeUser {
		about += ", all projects"
	}
	if n.Project != "" {
		about += ", in " + n.Project
	}
	if len(n.Tags) > 0 {
		about += ", tags: " + strings.Join(n.Tags, ", ")
	}
	return fmt.Sprintf("- %s (%s)", strings.ReplaceAll(n.Content, "\n", "\n  "), about)
}

// tidied checks a note from outside, and fills in its defaults and its ID.
func (n Note) tidied() (Note, error) {
	n.Content = strings.TrimSpace(n.Content)
	n.Tags = mergeTags(n.Tags)
	n.Scope = cmp.Or(Scope(strings.ToLower(strings.TrimSpace(string(n.Scope)))), ScopeProject)
	if now := time.Now(); n.Recorded.Unix() <= 0 || n.Recorded.After(now) {
		n.Recorded = now
	}
	n.Recorded = n.Recorded.UTC().Truncate(time.Second)
	n.Uses = max(n.Uses, 0)
	switch {
	case n.Content == "":
		return n, errors.New("the note is empty; give its text as content")
	case len(n.Content) > maxContent:
		return n, fmt.Errorf("the note has %d bytes, and %d is the most; split it into shorter ones", len(n.Content), maxContent)
	case len(n.Tags) > maxTags || slices.ContainsFunc(n.Tags, func(tag string) bool { return len(tag) > maxTag }):
		return n, fmt.Errorf("a note takes up to %d tags of %d bytes each; put the rest in its content", maxTags, maxTag)
	case n.Scope != ScopeProject && n.Scope != ScopeUser:
		return n, fmt.Errorf("there is no scope %q; use %q or %q", n.Scope, ScopeProject, ScopeUser)
	}
	n.ID = idOf(n.Content)
	return n, nil
}

// joined returns the one note that n and another copy of it become.
func (n Note) joined(other Note) Note {
	n.Tags = mergeTags(other.Tags, n.Tags)
	n.Tags = n.Tags[max(len(n.Tags)-maxTags, 0):]
	n.Uses = max(n.Uses, other.Uses)
	if other.Scope == ScopeUser {
		n.Scope = ScopeUser
	}
	return n
}

// idOf returns 60 bits of a hash of content. Texts that differ only in spacing or Unicode form are the same note.
// Unlike a serial number, an ID that a model misremembers names no other note.
func idOf(content string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(norm.NFC.String(content)), " ")))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:8])[:12])
}

// mergeTags joins lists of tags, without blank ones or ones that repeat in any letter case.
func mergeTags(lists ...[]string) []string {
	var merged []string
	seen := map[string]bool{"": true}
	for _, tag := range slices.Concat(lists...) {
		tag = strings.Join(strings.Fields(tag), " ")
		if key := strings.ToLower(tag); !seen[key] {
			seen[key] = true
			merged = append(merged, tag)
		}
	}
	return merged
}

func (n Note) pinned() bool {
	return slices.ContainsFunc(n.Tags, func(tag string) bool { return strings.EqualFold(tag, pinnedTag) })
}

// distinct drops the second copy of a note that both the project and the user hold.
func distinct(notes []Note) []Note {
	seen := make(map[string]bool, len(notes))
	return slices.DeleteFunc(notes, func(n Note) bool {
		again := seen[n.ID]
		seen[n.ID] = true
		return again
	})
}
