package memory

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
)

// How many notes a search returns.
const (
	defaultLimit = 10
	maxLimit     = 100
)

const instructions = "Notes that outlast this conversation. Record decisions, conventions, pitfalls and the user's " +
	"preferences as you learn them, and search before you ask something that may have been settled."

// NewServer returns an MCP server that records, searches and forgets the notes in store.
func NewServer(store *Store) *mcp.Server {
	server := bundled.NewServer("memory", instructions)
	tools := tools{store}
	bundled.AddTool(server, &mcp.Tool{
		Name: "memory_record",
		Description: "Remember something for later conversations: a decision and its reason, a convention, a pitfall, " +
			"a preference. Write one fact a note, so that it makes sense alone. Leave out secrets. " +
			"Recording the same text again keeps one note.",
		Annotations: &mcp.ToolAnnotations{Title: "Record a note", IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, tools.record)
	bundled.AddTool(server, &mcp.Tool{
		Name: "memory_search",
		Description: "Search the notes from earlier conversations, this project's and the user's own. Best match first. " +
			"A note need not hold every word of the query.",
		Annotations: &mcp.ToolAnnotations{Title: "Search notes", ReadOnlyHint: true, OpenWorldHint: new(false)},
	}, tools.search)
	bundled.AddTool(server, &mcp.Tool{
		Name:        "memory_forget",
		Description: "Delete a note that is wrong or out of date. To correct one, forget it and record the new text.",
		Annotations: &mcp.ToolAnnotations{Title: "Forget a note", IdempotentHint: true, DestructiveHint: new(true), OpenWorldHint: new(false)},
	}, tools.forget)
	return server
}

type tools struct{ store *Store }

type recordInput struct {
	Content string   `json:"content" jsonschema:"what to remember"`
	Tags    []string `json:"tags,omitempty" jsonschema:"more words to find it by; the tag pinned shows it in every new conversation"`
	Scope   Scope    `json:"scope,omitempty" jsonschema:"project (the default), or user for what the user wants remembered in all projects"`
}

// receipt is the answer to a change.
type receipt struct {
	ID      string `json:"id"`
	Message string `json:"message"`
}

func (r receipt) String() string { return fmt.Sprintf("%s (id %s)", r.Message, r.ID) }

func (t tools) record(ctx context.Context, in recordInput) (receipt, error) {
	note, known, err := t.store.Record(ctx, Note{Content: in.Content, Tags: in.Tags, Scope: in.Scope})
	verb, reach := "Recorded", "this project"
	if known {
		verb = "Already recorded"
	}
	if note.Scope == ScopeUser {
		reach = "all projects"
	}
	return receipt{note.ID, verb + " for " + reach}, err
}

type forgetInput struct {
	ID string `json:"id" jsonschema:"the note's id, as it was shown with the note"`
}

func (t tools) forget(ctx context.Context, in forgetInput) (receipt, error) {
	note, found, err := t.store.Forget(ctx, in.ID)
	if err == nil && !found {
		err = fmt.Errorf("no note here has the id %.40q; search for the note to learn its id", in.ID)
	}
	return receipt{note.ID, "Forgotten"}, err
}

type searchInput struct {
	Query string `json:"query" jsonschema:"plain words, with no operators; empty for the most useful notes"`
	Limit int    `json:"limit,omitempty" jsonschema:"the most notes to return: 10 by default, up to 100"`
}

type searchOutput struct {
	Notes []Note `json:"notes"`
}

func (o searchOutput) String() string {
	lines := make([]string, len(o.Notes))
	for i, note := range o.Notes {
		lines[i] = note.String()
	}
	return cmp.Or(strings.Join(lines, "\n"), "No notes match.")
}

func (t tools) search(ctx context.Context, in searchInput) (out searchOutput, err error) {
	limit := min(cmp.Or(in.Limit, defaultLimit), maxLimit)
	switch {
	case limit < 0:
		err = fmt.Errorf("limit is %d; give a number from 1 to %d", in.Limit, maxLimit)
	case strings.TrimSpace(in.Query) == "":
		out.Notes, _, err = t.store.Useful(ctx, limit)
	default:
		out.Notes, err = t.store.Search(ctx, in.Query, limit)
	}
	if out.Notes == nil {
		out.Notes = []Note{}
	}
	return out, err
}
