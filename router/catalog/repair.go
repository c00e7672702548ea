package catalog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Several AI tools refuse a whole list for one bad tool, and behind a router that list is every backend's.
// So each defect that is known to do harm gets the least repair that ends it. A tool without one keeps its bytes.

// repairs says what was done to a tool.
type repairs []string

func (r *repairs) note(format string, args ...any) { *r = append(*r, fmt.Sprintf(format, args...)) }

var (
	anything   = wire.Raw("{}")
	objectType = wire.Raw(`"object"`)
	jsonTypes  = []string{"object", "array", "string", "number", "integer", "boolean", "null"}
)

// tool reports whether the tool can be listed.
func (r *repairs) tool(tool *wire.Object, item *Item) bool {
	r.require(tool, `"`, "description", "title")
	r.require(tool, "{", "annotations", "_meta", "outputSchema")
	r.require(tool, "[", "icons")
	r.edit(tool, "annotations", func(hints *wire.Object) {
		r.require(hints, "tf", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
		r.require(hints, `"`, "title")
	})
	r.output(tool, item)

	if tool.Get("inputSchema").Kind() != '{' {
		r.note("it had no inputSchema")
		tool.Set("inputSchema", wire.Raw(`{"type":"object"}`))
	}
	usable := true
	r.edit(tool, "inputSchema", func(schema *wire.Object) {
		if kind := schema.Get("type"); wire.Unquote(kind) != "object" {
			usable = !isKnownType(kind) || bytes.Contains(kind, objectType)
			if !usable {
				r.note("it is left out, as its inputSchema is of type %s", kind)
				return
			}
			r.note("its inputSchema was not of type object")
			schema.Set("type", objectType)
		}
		r.root(schema)
		r.walk(schema, 0, r.subschema)
	})
	return usable
}

// require removes each of the members whose value does not begin with one of the bytes of kinds.
func (r *repairs) require(object *wire.Object, kinds string, names ...string) {
	for _, name := range names {
		if value := object.Get(name); value != nil && !strings.Contains(kinds, string(rune(value.Kind()))) {
			r.note("%s of the wrong type was removed", name)
			object.Take(name)
		}
	}
}

// edit lets change repair a member that is an object, and writes it back only if it did.
func (r *repairs) edit(parent *wire.Object, name string, change func(*wire.Object)) {
	if value := r.rewrite(parent.Get(name), change); value != nil {
		parent.Set(name, value)
	}
}

func (r *repairs) rewrite(value wire.Raw, change func(*wire.Object)) wire.Raw {
	before := len(*r)
	if object := wire.ParseObject(value); object != nil {
		change(&object)
		if len(*r) > before {
			return object.Raw()
		}
	}
	return value
}

// root mends what the clients check at the top of a schema.
func (r *repairs) root(schema *wire.Object) {
	r.require(schema, "{", "properties")
	r.require(schema, "[", "required")
	if slices.ContainsFunc(wire.ParseArray(schema.Get("required")), func(name wire.Raw) bool { return name.Kind() != '"' }) {
		r.note("required held more than names, and was removed")
		schema.Take("required")
	}
	r.edit(schema, "properties", func(properties *wire.Object) {
		for i, property := range *properties {
			if property.Value.Kind() == '{' {
				continue
			}
			r.note("the schema of %q was no object", property.Name)
			(*properties)[i].Value = anything
			if property.Value.Kind() == 'f' {
				(*properties)[i].Value = wire.Raw(`{"not":{}}`)
			}
		}
	})
}

func (r *repairs) subschema(schema *wire.Object) {
	if kind := schema.Get("type"); kind != nil && !isKnownType(kind) {
		r.note("the unknown type %s was removed", kind)
		schema.Take("type")
	}
	var required []wire.Raw
	r.edit(schema, "properties", func(properties *wire.Object) {
		for i, property := range *properties {
			if !bytes.Contains(property.Value, []byte(`"required"`)) {
				continue
			}
			(*properties)[i].Value = r.rewrite(property.Value, func(inner *wire.Object) {
				if wire.IsTrue(inner.Get("required")) {
					required = append(required, wire.Raw(`"`+property.Name+`"`))
				}
				r.require(inner, "[", "required")
			})
		}
	})
	if len(required) > 0 {
		names := wire.ParseArray(schema.Get("required"))
		for _, name := range required {
			if !slices.ContainsFunc(names, func(other wire.Raw) bool { return bytes.Equal(name, other) }) {
				names = append(names, name)
			}
		}
		schema.Set("required", wire.Array(names...))
	}
}

func isKnownType(kind wire.Raw) bool {
	kinds := wire.ParseArray(kind)
	if len(kinds) == 0 {
		kinds = []wire.Raw{kind}
	}
	return !slices.ContainsFunc(kinds, func(kind wire.Raw) bool { return !slices.Contains(jsonTypes, wire.Unquote(kind)) })
}

// output removes an outputSchema that some client cannot compile. One that is sound but not for an object is set aside.
func (r *repairs) output(tool *wire.Object, item *Item) {
	raw := tool.Get("outputSchema")
	if raw == nil {
		return
	}
	var faults repairs
	schema := wire.ParseObject(raw)
	faults.require(&schema, "{", "properties")
	faults.require(&schema, "[", "required")
	faults.walk(&schema, 0, func(schema *wire.Object) {
		faults.subschema(schema)
		if strings.Contains(schema.Text("pattern"), "(?P<") {
			faults.note("a pattern is not JavaScript's")
		}
	})
	switch {
	case len(faults) > 0:
		r.note("its outputSchema does not compile, and was removed")
		tool.Take("outputSchema")
	case schema.Text("type") != "object":
		item.Output = tool.Take("outputSchema").Clone()
	default:
		r.edit(tool, "outputSchema", r.root)
	}
}

// maxSchemaDepth is how far down a schema is looked at. Each level is parsed anew, so this bounds the work.
const maxSchemaDepth = 32

// walk calls visit for a schema and for each one inside it. Values such as default and enum are data, and are passed over.
func (r *repairs) walk(schema *wire.Object, depth int, visit func(*wire.Object)) {
	visit(schema)
	if depth == maxSchemaDepth {
		return
	}
	descend := func(inner *wire.Object) { r.walk(inner, depth+1, visit) }
	for i, member := range *schema {
		value := &(*schema)[i].Value
		switch member.Name {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			*value = r.rewrite(*value, func(schemas *wire.Object) {
				for i := range *schemas {
					(*schemas)[i].Value = r.rewrite((*schemas)[i].Value, descend)
				}
			})
		case "items", "prefixItems", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains", "additionalProperties", "propertyNames":
			before, schemas := len(*r), wire.ParseArray(*value)
			for i := range schemas {
				schemas[i] = r.rewrite(schemas[i], descend)
			}
			if len(*r) > before {
				*value = wire.Array(schemas...)
			}
			*value = r.rewrite(*value, descend)
		}
	}
}

// withItems gives each array in a tool's inputSchema its items. JSON Schema does not ask for that, but VS Code and OpenAI do.
func withItems(definition wire.Raw) wire.Raw {
	var r repairs
	return r.rewrite(definition, func(tool *wire.Object) {
		r.edit(tool, "inputSchema", func(schema *wire.Object) {
			r.walk(schema, 0, func(schema *wire.Object) {
				if bytes.Contains(schema.Get("type"), []byte(`"array"`)) && schema.Get("items") == nil {
					r.note("an array had no items")
					schema.Set("items", anything)
				}
			})
		})
	})
}
