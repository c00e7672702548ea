package router

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

const (
	defaultFound = 5
	maxFound     = 50
)

func searchTools() []catalog.Item {
	// The arguments are a nested object because some clients forbid unknown members at the root.
	const callSchema = `"inputSchema":{"type":"object","properties":{` +
		`"name":{"type":"string","description":"The tool's name, as the search gave it."},` +
		`"arguments":{"type":"object","additionalProperties":true,"description":"What the tool's inputSchema asks for."}` +
		`},"required":["name"]}`
	return []catalog.Item{
		{Key: catalog.SearchTool, ReadOnly: true, Rest: wire.Raw(`{` +
			`"description":"Finds tools for a task among the many that are not listed. Search before you conclude that something cannot be done. ` +
			`Each tool comes with its inputSchema, and with the caller to run it by.",` +
			`"inputSchema":{"type":"object","properties":{` +
			`"query":{"type":"string","description":"The task in a few words, such as: create a GitHub issue."},` +
			`"limit":{"type":"integer","minimum":1,"maximum":50,"description":"How many tools to return; 5 by default."}` +
			`},"required":["query"]},"annotations":{"readOnlyHint":true,"openWorldHint":false}}`)},
		{Key: catalog.ReadOnlyCaller, ReadOnly: true, Rest: wire.Raw(`{` +
			`"description":"Runs a read-only tool that ` + catalog.SearchTool + ` found. It refuses any other.",` +
			callSchema + `,"annotations":{"readOnlyHint":true}}`)},
		{Key: catalog.AnyCaller, Rest: wire.Raw(`{` +
			`"description":"Runs a tool that ` + catalog.SearchTool + ` found and that may change things.",` +
			callSchema + `,"annotations":{"readOnlyHint":false,"destructiveHint":true}}`)},
	}
}

func notReadOnly(name string) error {
	return fmt.Errorf("%s was not called: it is not marked read-only, so it must be run by %s", name, catalog.AnyCaller)
}

func (s *Session) runOwnTool(c *call, name string) {
	arguments := c.request().Body.Get("arguments")
	switch name {
	case catalog.SearchTool:
		c.after(s.prepare(catalog.ToolsHalf), func() { s.search(c, wire.ParseObject(arguments)) })
	case catalog.ReadOnlyCaller, catalog.AnyCaller:
		s.callFound(c, wire.ParseObject(arguments), name == catalog.ReadOnlyCaller)
	case readResultName:
		c.aside(func() { // it reads a file, which the client's other calls do not wait for
			if text, err := s.readResult(arguments); err != nil {
				c.Fail(err)
			} else {
				c.finish(wire.Result(nil, wire.Field("content", wire.Array(wire.TextBlock(text)))), wire.Legacy)
			}
		})
	}
}

func (s *Session) search(c *call, arguments wire.Object) {
	query := arguments.Text("query")
	if query == "" {
		c.Fail(errors.New("the query is empty: say in a few words what the tool should do"))
		return
	}
	limit := min(cmp.Or(max(wire.ParseNumber(arguments.Get("limit")), 0), defaultFound), maxFound)
	var found []wire.Raw
	for _, tool := range s.view().Search(query, int(limit)) {
		whole := wire.ParseObject(tool.Rest)
		short := wire.Object{wire.Field("name", wire.Quote(tool.Name))}
		for _, name := range [...]string{"description", "inputSchema", "annotations"} {
			if value := whole.Get(name); value != nil {
				short.Set(name, value)
			}
		}
		caller := catalog.AnyCaller
		if tool.ReadOnly {
			caller = catalog.ReadOnlyCaller
		}
		short.Set("callWith", wire.Quote(caller))
		found = append(found, short.Raw())
	}
	result := wire.Object{wire.Field("tools", wire.Array(found...))}
	if found == nil {
		result.Set("note", wire.Quote("No tool fits. Try other words, or the name of the product."))
	}
	// Some clients show the model only the text, and others only the structure.
	structured := result.Raw()
	c.finish(wire.Result(nil, wire.Field("content", wire.Array(wire.TextBlock(string(structured)))), wire.Field("structuredContent", structured)), wire.Legacy)
}

// callFound turns a call of one of the callers into a call of the tool that it names, under the same rules.
func (s *Session) callFound(c *call, outer wire.Object, readOnly bool) {
	name, arguments := outer.Text("name"), outer.Get("arguments")
	if arguments.Kind() == '"' { // models often give JSON as a string
		arguments = wire.Compact([]byte(wire.Unquote(arguments)))
	}
	if arguments == nil || arguments.Kind() == 'n' {
		arguments = wire.Raw("{}")
	}
	if name == "" || c.viaCaller || arguments.Kind() != '{' {
		c.Fail(fmt.Errorf("give the name of a tool that %s found, and its arguments as an object", catalog.SearchTool))
		return
	}
	c.viaCaller, c.readOnly = true, readOnly
	c.request().Body.Set("arguments", arguments)
	s.callTool(c, name, nil)
}
