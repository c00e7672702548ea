package bot

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// tool is one of the router's tools, or one of the bot's own.
type tool struct {
	model.Tool
	readOnly  bool
	forAdmins bool

	// run is nil for a tool of the router. The bot's own tools bound their results themselves.
	run func(ctx context.Context, t *turn, arguments json.RawMessage) (string, error)
}

func routerTool(listed *mcp.Tool) *tool {
	schema, _ := json.Marshal(listed.InputSchema) // it came from JSON
	return &tool{
		Tool:     model.Tool{Name: listed.Name, Description: listed.Description, Schema: schema},
		readOnly: listed.Annotations != nil && listed.Annotations.ReadOnlyHint,
	}
}

// ownTool makes a read-only tool whose schema is that of In.
func ownTool[In any](name, description string, run func(*turn, context.Context, In) (string, error)) *tool {
	return &tool{
		Tool:     model.Tool{Name: name, Description: description, Schema: schemaOf[In]()},
		readOnly: true,
		run: func(ctx context.Context, t *turn, arguments json.RawMessage) (string, error) {
			var in In
			if err := json.Unmarshal(arguments, &in); err != nil {
				return "", err
			}
			return run(t, ctx, in)
		},
	}
}

func schemaOf[In any]() json.RawMessage {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err)
	}
	encoded, _ := json.Marshal(schema)
	return encoded
}

func (t *tool) onlyForAdmins() *tool {
	t.readOnly, t.forAdmins = false, true
	return t
}

func ownTools() []*tool {
	return []*tool{
		ownTool("add_mcp_server", "Add an MCP server by the command that runs it on the bot's host. Its tools can be used from the next message on.",
			(*turn).addServer).onlyForAdmins(),
		ownTool("list_mcp_servers", "List the MCP servers that this workspace has, with their tools.", (*turn).listServers),
		ownTool(readEarlierName, "Read what was said before the messages that you were shown: earlier in this thread or, before its start, in this channel or DM.",
			(*turn).readEarlier),
		ownTool("remove_mcp_server", "Remove an MCP server.", (*turn).removeServer).onlyForAdmins(),
		ownTool("summarize_channel", "Fetch a Slack channel's messages over a span of time, for you to summarise. It gives the latest 500, or with condense, notes on all of them.",
			(*turn).readChannel),
	}
}

// check returns what is wrong with a call's arguments by the tool's schema. What a schema that cannot be read allows is left to its backend.
func (t *tool) check(arguments json.RawMessage) error {
	var schema jsonschema.Schema
	if json.Unmarshal(t.Schema, &schema) != nil {
		return nil
	}
	if strings.Contains(schema.Schema, "json-schema.org/draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil
	}
	var value any
	if err = json.Unmarshal(arguments, &value); err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		return fmt.Errorf("the arguments do not fit the schema of %s: %s. The schema is %s", t.Name, clip(err.Error(), 500), clip(string(t.Schema), 4000))
	}
	return nil
}

// clip shortens text to about limit bytes, and says so.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return fmt.Sprintf("%s… [cut: %d more bytes]", text[:limit], len(text)-limit)
}
