package bundled

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// NewServer returns a server called socratic-shell-NAME, of this program's version, whose list of tools never changes.
func NewServer(name, instructions string) *mcp.Server {
	return mcp.NewServer(
		&mcp.Implementation{Name: buildinfo.Name + "-" + name, Version: buildinfo.Version()},
		&mcp.ServerOptions{Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}},
	)
}

// AddTool adds a tool whose schemas follow from In and Out, both structs. An error from handle reaches the model as a
// failed result.
//
// Some AI tools show the model only a result's structured form and others only its text. So the result holds Out as the
// one and Out.String as the other, and whatever the model must read belongs in a field that String prints.
func AddTool[In any, Out fmt.Stringer](server *mcp.Server, tool *mcp.Tool, handle func(context.Context, In) (Out, error)) {
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, err error) {
		defer func() { // the built-in server runs inside the router
			if cause := recover(); cause != nil {
				slog.Error("panic in a tool", "tool", tool.Name, "cause", cause, "stack", string(debug.Stack()))
				err = fmt.Errorf("%s met a fault of its own; its stderr has the details", tool.Name)
			}
		}()
		out, err = handle(ctx, in)
		if err != nil {
			return nil, out, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: out.String()}}}, out, nil
	})
}
