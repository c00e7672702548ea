package catalog

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// listKey holds the traits of a client that decide the bytes of a list.
type listKey struct {
	list                     wire.List
	modern, apps, needsItems bool
}

// List returns a list as a JSON array for a client. It is encoded once.
func (c *Catalog) List(list wire.List, client *wire.Client) wire.Raw {
	key := listKey{list: list}
	if list == wire.Tools {
		needsItems := strings.Contains(client.Name, "Visual Studio Code") || client.Name == "socratic-bot"
		key = listKey{list, client.Revision.IsModern() || c.plan.Verbatim, client.Apps || c.plan.Verbatim, needsItems}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.encoded[key] == nil {
		c.encoded[key] = c.encode(key)
	}
	return c.encoded[key]
}

func (c *Catalog) encode(key listKey) wire.Raw {
	entries := c.tools
	switch key.list {
	case wire.Prompts:
		entries = c.prompts
	case wire.Resources, wire.Templates:
		entries = c.resources().listed[key.list]
	}
	size := 2
	for _, e := range entries {
		size += len(e.Name) + len(e.Rest) + len(`"uriTemplate":"",,`)
	}
	out := append(make(wire.Raw, 0, size), '[')
	for _, e := range entries {
		if key.list == wire.Tools && (e.AppOnly && !key.apps || c.plan.Search && e.Source != nil && e.Route == nil && !e.AppOnly) {
			continue
		}
		rest := e.Rest
		if key.modern && e.Output != nil {
			rest = append(wire.ParseObject(rest), wire.Field("outputSchema", e.Output)).Raw()
		}
		if key.needsItems {
			rest = withItems(rest)
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = appendItem(out, wire.Lists[key.list].Key, e.Name, rest)
	}
	return append(out, ']')
}

// appendItem appends the object rest with a first member put before its own.
func appendItem(out []byte, member, value string, rest wire.Raw) []byte {
	out = append(append(append(out, `{"`...), member...), `":`...)
	out, _ = jsontext.AppendQuote(out, value) // invalid UTF-8 is replaced
	if rest[1] != '}' {
		out = append(out, ',')
	}
	return append(out, rest[1:]...)
}

// maxInstructions is where Claude Code cuts a server's instructions, in characters.
const maxInstructions = 4096

// Instructions returns own, then each backend's instructions under its name. The longest are cut, to share the room fairly.
func (c *Catalog) Instructions(own string) string {
	type section struct {
		heading string
		text    []rune
	}
	var sections []*section
	room := maxInstructions - len([]rune(own))
	for _, source := range c.plan.Sources {
		heading := "\n\n## " + source.Def.Name + "\n"
		if text := strings.TrimSpace(source.Tools.Instructions); text != "" && room > len(heading) {
			sections, room = append(sections, &section{heading, []rune(text)}), room-len([]rune(heading))
		}
	}
	shortestFirst := slices.SortedStableFunc(slices.Values(sections), func(a, b *section) int { return len(a.text) - len(b.text) })
	for i, s := range shortestFirst {
		if share := room / (len(sections) - i); len(s.text) > share {
			s.text = append(s.text[:max(0, share-1)], '…')[:share]
		}
		room -= len(s.text)
	}
	var out strings.Builder
	out.WriteString(own)
	for _, s := range sections {
		out.WriteString(s.heading + string(s.text))
	}
	return strings.TrimSpace(out.String())
}
