package project

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/config/clients"
)

// NewServer returns the server for a session whose directory and config are those of source.
func NewServer(source config.Source) *mcp.Server {
	return newServer(func() (clients.System, error) { return clients.ThisSystem(source) })
}

type input struct {
	Apply   bool     `json:"apply,omitempty" jsonschema:"Write the changes. Leave it out first, and show the user the result."`
	Clients []string `json:"clients,omitempty" jsonschema:"The AI tools to set up: claude, codex, gemini, opencode, cursor, vscode or zed. By default, those in use."`
}

type result struct {
	Message string   `json:"message"`
	Applied bool     `json:"applied"`
	Files   []string `json:"files,omitempty"`
	Diff    string   `json:"diff,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

func (r result) String() string {
	return strings.TrimSpace(r.Message + "\n\n" + r.Diff + "\n" + strings.Join(r.Notes, "\n"))
}

func newServer(system func() (clients.System, error)) *mcp.Server {
	server := bundled.NewServer("project", "")
	bundled.AddTool(server, &mcp.Tool{
		Name: "project_setup",
		Description: "Set up socratic-shell in this project: the MCP entry and the hooks for the AI tools in use, and a starter " +
			"socratic.toml. Shows what it would write, and writes only with apply: true. All else in those files is kept.",
		Annotations: &mcp.ToolAnnotations{Title: "Set up this project", IdempotentHint: true, DestructiveHint: new(false), OpenWorldHint: new(false)},
	}, func(_ context.Context, in input) (result, error) {
		s, err := system()
		if err != nil {
			return result{}, err
		}
		plan, err := s.SetUpProject(in.Clients, in.Apply)
		if err != nil {
			return result{}, err
		}
		r := result{Files: plan.Files(), Diff: plan.Diff(), Notes: append(plan.Notes, plan.ToDo()...)}
		switch {
		case len(r.Files) == 0:
			r.Message = "The project is set up; there is nothing to change."
		case in.Apply:
			r.Message, r.Applied = "These changes were written.", true
		default:
			r.Message = "Nothing was written. Call again with apply: true to make these changes."
		}
		return r, nil
	})
	return server
}
