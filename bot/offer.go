package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/bot/model"
	"github.com/socratic-shell/socratic-shell/internal/spell"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

const maxFound = 20

type innerCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

type searchArguments struct {
	Query string `json:"query" jsonschema:"A few words on what the tool should do."`
	Limit int    `json:"limit,omitempty" jsonschema:"The most tools to return. By default 5."`
}

func searchTool() *tool {
	return ownTool(catalog.SearchTool, "Find more tools: there are too many to list. Call one that it finds with "+catalog.ReadOnlyCaller+" or "+catalog.AnyCaller+".", (*turn).search)
}

// searchModeTools have the router's names, but the bot serves them: permissions and approval are the inner tool's.
func searchModeTools() []model.Tool {
	schema := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`)
	return []model.Tool{
		searchTool().Tool,
		{Name: catalog.ReadOnlyCaller, Description: "Call a read-only tool that a search found.", Schema: schema},
		{Name: catalog.AnyCaller, Description: "Call any tool that a search found.", Schema: schema},
	}
}

// offer returns the tools to list to the model, in a fixed order. With an error come the bot's own.
func (t *turn) offer(ctx context.Context) ([]model.Tool, error) {
	if !t.asker.isMember {
		return nil, nil
	}
	var offered []model.Tool
	for _, tool := range t.usable(t.own) {
		offered = append(offered, tool.Tool)
	}
	list, err := t.router.list(ctx)
	if err != nil {
		return offered, err
	}
	listed := t.usable(list.tools)
	if list.partial || t.Config.Router.SearchTools || len(offered)+len(listed) > t.MaxTools {
		offered = append(offered, searchModeTools()...)
		listed = slices.DeleteFunc(listed, func(tool *tool) bool { return !strings.HasPrefix(tool.Name, catalog.OwnPrefix) })
	}
	for _, tool := range listed {
		if len(offered) < t.MaxTools && t.findOwn(tool.Name) == nil {
			offered = append(offered, tool.Tool)
		}
	}
	return offered, nil
}

// usable returns those of the tools that the asker may use.
func (t *turn) usable(tools []*tool) []*tool {
	settings := t.settings.Load()
	return slices.DeleteFunc(slices.Clone(tools), func(tool *tool) bool { return !t.asker.mayUse(settings, tool) })
}

func named(tools []*tool, name string) *tool {
	if i := slices.IndexFunc(tools, func(tool *tool) bool { return tool.Name == name }); i >= 0 {
		return tools[i]
	}
	return nil
}

func (t *turn) findOwn(name string) *tool {
	if name == catalog.SearchTool {
		return searchTool()
	}
	return named(t.own, name)
}

// find returns a tool as it is now, whether or not it was offered. A name that the router would take as an alias is not found.
func (t *turn) find(ctx context.Context, name string) (*tool, error) {
	if own := t.findOwn(name); own != nil {
		return own, nil
	}
	list, err := t.router.list(ctx)
	if err != nil {
		return nil, err
	}
	tools := list.tools
	if list.partial && named(tools, name) == nil {
		if tools, err = t.router.search(ctx, name); err != nil {
			return nil, err
		}
	}
	if tool := named(tools, name); tool != nil {
		return tool, nil
	}
	var names []string
	for _, tool := range t.usable(slices.Concat(t.own, tools)) {
		names = append(names, tool.Name)
	}
	return nil, fmt.Errorf("unknown tool %.80q%s", name, clip(spell.Hint(name, names), 500))
}

func (t *turn) search(ctx context.Context, in searchArguments) (string, error) {
	tools, err := t.router.search(ctx, in.Query)
	if err != nil {
		return "", err
	}
	type found struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		ReadOnly    bool            `json:"readOnly"`
		InputSchema json.RawMessage `json:"inputSchema"`
	}
	list := []found{}
	for _, tool := range t.usable(tools) {
		if len(list) < min(cmp.Or(max(in.Limit, 0), 5), maxFound) {
			list = append(list, found{tool.Name, tool.Description, tool.readOnly, tool.Schema})
		}
	}
	encoded, err := json.Marshal(map[string][]found{"tools": list})
	return clip(string(encoded), t.settings.Load().MaxResultSize), err
}
