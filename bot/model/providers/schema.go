package providers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// objectSchema returns a tool's schema as providers require it: an object with properties and no combinator at its root.
// One schema of another shape would fail every request. The branches' properties move to the root, and the backend still checks the call.
func objectSchema(raw json.RawMessage) map[string]any {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var root map[string]any
	if decoder.Decode(&root) != nil || root == nil {
		root = map[string]any{}
	}
	properties, _ := root["properties"].(map[string]any)
	if properties == nil {
		properties = map[string]any{}
	}
	required, _ := root["required"].([]any)
	for _, combinator := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := root[combinator].([]any)
		for _, branch := range branches {
			branch := dereference(root, branch)
			own, _ := branch["properties"].(map[string]any)
			for name, schema := range own {
				if earlier, ok := properties[name]; ok && !reflect.DeepEqual(earlier, schema) {
					schema = map[string]any{"anyOf": []any{earlier, schema}}
				}
				properties[name] = schema
			}
			names, _ := branch["required"].([]any)
			for _, name := range names {
				if _, isName := name.(string); isName && combinator == "allOf" && !slices.Contains(required, name) {
					required = append(required, name)
				}
			}
		}
		delete(root, combinator)
	}
	for _, keyword := range []string{"not", "enum", "required"} {
		delete(root, keyword)
	}
	if len(required) > 0 {
		root["required"] = required
	}
	root["type"], root["properties"] = "object", properties
	return root
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

// withPlainNames moves each property whose name Anthropic refuses, such as $filter, into the description of an [objectSchema].
func withPlainNames(root map[string]any) map[string]any {
	properties, _ := root["properties"].(map[string]any)
	required, _ := root["required"].([]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if plainName.MatchString(name) {
			continue
		}
		kind := "optional"
		if at := slices.Index(required, any(name)); at >= 0 {
			kind, required = "required", slices.Delete(required, at, at+1)
			root["required"] = required
		}
		description, _ := root["description"].(string)
		root["description"] = strings.TrimSpace(fmt.Sprintf("%s\nAlso takes the %s property %q: %s", description, kind, name, encode(properties[name])))
		delete(properties, name)
		delete(root, "additionalProperties")
	}
	return root
}

func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value) // it came from JSON
	return encoded
}

// dereference returns branch, or the definition in root that it refers to.
func dereference(root map[string]any, branch any) map[string]any {
	schema, _ := branch.(map[string]any)
	for _, keyword := range []string{"$defs", "definitions"} {
		definitions, _ := root[keyword].(map[string]any)
		for name, definition := range definitions {
			if schema["$ref"] == "#/"+keyword+"/"+name {
				target, _ := definition.(map[string]any)
				return target
			}
		}
	}
	return schema
}
