// Hello is the smallest useful MCP server: one read-only tool, on stdio. docs/bot.md uses it for a first answer.
package main

import (
	"cmp"
	"context"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type arguments struct {
	Name string `json:"name,omitempty" jsonschema:"Whom to greet."`
}

func hello(_ context.Context, _ *mcp.CallToolRequest, in arguments) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Hello, " + cmp.Or(in.Name, "world") + "!"}}}, nil, nil
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "hello", Version: "1.0.0"}, nil)
	// The bot runs a read-only tool at once, and asks for approval before any other.
	mcp.AddTool(server, &mcp.Tool{Name: "hello", Description: "Greet somebody.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, hello)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
