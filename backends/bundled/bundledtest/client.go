package bundledtest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/golden"
)

// Client is a session with one server.
type Client struct {
	*mcp.ClientSession
	t testing.TB
}

// Connect opens a session that ends with the test.
func Connect(t testing.TB, server *mcp.Server) Client {
	t.Helper()
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return Client{session, t}
}

// SnapshotTools compares each tool's definition with testdata/tools/NAME.json.
func (c Client) SnapshotTools() {
	c.t.Helper()
	listed := 0
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatal(err)
		}
		golden.JSON(c.t, filepath.Join("testdata", "tools", tool.Name+".json"), tool)
		listed++
	}
	if files, _ := filepath.Glob("testdata/tools/*.json"); len(files) != listed {
		c.t.Errorf("the server lists %d tools, but these have snapshots: %v", listed, files)
	}
}

// Call calls a tool that must succeed, and returns its text. Unless out is nil, it gets the structured result.
func (c Client) Call(tool string, arguments, out any) string {
	c.t.Helper()
	result, text := c.call(tool, arguments)
	if result.IsError {
		c.t.Fatalf("%s failed: %s", tool, text)
	}
	if out != nil {
		data, err := json.Marshal(result.StructuredContent)
		if err == nil {
			err = json.Unmarshal(data, out)
		}
		if err != nil {
			c.t.Fatal(err)
		}
	}
	return text
}

// Fail calls a tool that must fail, and returns what the model is told.
func (c Client) Fail(tool string, arguments any) string {
	c.t.Helper()
	result, text := c.call(tool, arguments)
	if !result.IsError {
		c.t.Fatalf("%s should have failed, but said: %s", tool, text)
	}
	return text
}

func (c Client) call(tool string, arguments any) (*mcp.CallToolResult, string) {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	var texts []string
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return result, strings.Join(texts, "\n")
}
