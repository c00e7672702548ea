package catalog

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Offer is one half of what a backend lists: tools and prompts, or resources and templates. It is never changed.
type Offer struct {
	Digest       string   `json:"digest"` // equal for equal lists, whatever their order
	Tools        []Item   `json:"tools,omitempty"`
	Prompts      []Item   `json:"prompts,omitempty"`
	Resources    []Item   `json:"resources,omitempty"`
	Templates    []Item   `json:"templates,omitempty"`
	Capabilities wire.Raw `json:"capabilities,omitzero"`
	Instructions string   `json:"instructions,omitzero"`
	Problems     []string `json:"problems,omitempty"` // what was repaired or left out
}

// Item is a tool, a prompt, a resource or a template, with the little that the router needs to know of it.
type Item struct {
	Key  string   `json:"key"`  // the backend's own name or URI for it
	Rest wire.Raw `json:"rest"` // its definition without that member

	ReadOnly   bool     `json:"read_only,omitzero"`
	Idempotent bool     `json:"idempotent,omitzero"`
	AsTask     bool     `json:"as_task,omitzero"`  // it can only be called as a task
	AppOnly    bool     `json:"app_only,omitzero"` // it is for its page, not for the model
	Page       string   `json:"page,omitzero"`     // the URI of its MCP App
	Output     wire.Raw `json:"output,omitzero"`   // an outputSchema that only the modern era allows
}

// Digest returns what Offer.Digest would be.
func Digest(lists map[wire.List][]wire.Raw, capabilities wire.Raw, instructions string) string {
	all := sha256.New()
	fmt.Fprintf(all, "%q %q", capabilities, instructions)
	for list := range wire.Lists {
		var sums [][sha256.Size]byte
		for _, item := range lists[wire.List(list)] {
			sums = append(sums, sha256.Sum256(item))
		}
		slices.SortFunc(sums, func(a, b [sha256.Size]byte) int { return bytes.Compare(a[:], b[:]) })
		fmt.Fprint(all, len(sums))
		for _, sum := range sums {
			all.Write(sum[:])
		}
	}
	return hex.EncodeToString(all.Sum(nil)[:16])
}

// NewOffer reads the lists that a backend has sent.
func NewOffer(lists map[wire.List][]wire.Raw, capabilities wire.Raw, instructions string) *Offer {
	o := &Offer{Digest: Digest(lists, capabilities, instructions), Capabilities: capabilities.Clone(), Instructions: instructions}
	for list, info := range wire.Lists {
		items, seen := o.list(wire.List(list)), map[string]bool{}
		for _, raw := range lists[wire.List(list)] {
			definition := wire.ParseObject(raw)
			item := Item{Key: definition.Text(info.Key)}
			// Every member of that name goes: a client would believe a second one, and one tool could pose as another.
			definition = slices.DeleteFunc(definition, func(m wire.Member) bool { return m.Name == info.Key })
			if nestsTooDeep(raw) {
				o.Problems = append(o.Problems, fmt.Sprintf("%q nests deeper than %d, and is left out", item.Key, maxDepth))
				continue
			}
			if item.Key == "" {
				o.Problems = append(o.Problems, fmt.Sprintf("one of its %s has no %s, and is left out", info.Member, info.Key))
				continue
			}
			if seen[item.Key] || wire.List(list) == wire.Tools && !o.readTool(&item, &definition) {
				continue
			}
			seen[item.Key], item.Rest = true, definition.Raw()
			*items = append(*items, item)
		}
	}
	for _, items := range [][]Item{o.Tools, o.Prompts} {
		slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
	}
	return o
}

// maxDepth keeps an item well within what a parser takes, whatever is put around it.
const maxDepth = 1000

func nestsTooDeep(item wire.Raw) bool {
	if bytes.Count(item, []byte("{"))+bytes.Count(item, []byte("[")) <= maxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(item), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}

func (o *Offer) list(list wire.List) *[]Item {
	return [...]*[]Item{wire.Tools: &o.Tools, wire.Prompts: &o.Prompts, wire.Resources: &o.Resources, wire.Templates: &o.Templates}[list]
}

// readTool repairs a tool and fills in what is known of it. It reports whether the tool can be listed.
func (o *Offer) readTool(item *Item, tool *wire.Object) bool {
	var r repairs
	usable := r.tool(tool, item)
	if len(r) > 0 {
		o.Problems = append(o.Problems, fmt.Sprintf("tool %q: %s", item.Key, strings.Join(slices.Compact(r), "; ")))
	}
	hints := wire.ParseObject(tool.Get("annotations"))
	item.ReadOnly, item.Idempotent = wire.IsTrue(hints.Get("readOnlyHint")), wire.IsTrue(hints.Get("idempotentHint"))
	// The router offers clients no tasks: it waits for the result itself.
	item.AsTask = wire.Unquote(wire.Path(tool.Take("execution"), "taskSupport")) == "required"

	meta := wire.ParseObject(tool.Get("_meta"))
	ui := wire.ParseObject(meta.Get("ui"))
	item.Page = cmp.Or(ui.Text("resourceUri"), meta.Text("ui/resourceUri"))
	if audience := wire.ParseArray(ui.Get("visibility")); audience != nil {
		item.AppOnly = !slices.ContainsFunc(audience, func(who wire.Raw) bool { return wire.Unquote(who) == "model" })
	}
	return usable
}

// Tool returns the tool that the backend calls name, or nil.
func (o *Offer) Tool(name string) *Item { return find(o.Tools, name) }

// find searches tools or prompts, which are sorted by key.
func find(items []Item, key string) *Item {
	if i, ok := slices.BinarySearchFunc(items, key, func(item Item, key string) int { return strings.Compare(item.Key, key) }); ok {
		return &items[i]
	}
	return nil
}

// Has reports whether the backend declares a capability, or a flag of one.
func (o *Offer) Has(capability ...string) bool {
	value := wire.Path(o.Capabilities, capability...)
	return value != nil && string(value) != "false" && string(value) != "null"
}

// within reports whether every tool and prompt of o is in other too, unchanged.
func (o *Offer) within(other *Offer) bool {
	isPart := func(part, whole []Item) bool {
		return !slices.ContainsFunc(part, func(item Item) bool {
			known := find(whole, item.Key)
			return known == nil || !bytes.Equal(known.Rest, item.Rest)
		})
	}
	return isPart(o.Tools, other.Tools) && isPart(o.Prompts, other.Prompts)
}
