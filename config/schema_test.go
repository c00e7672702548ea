package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/google/jsonschema-go/jsonschema"

	socraticshell "github.com/socratic-shell/socratic-shell"
	"github.com/socratic-shell/socratic-shell/internal/golden"
)

// schemaOf describes a type of file.go. bare allows a string without its quotes, as decoder.lenient does.
func schemaOf(typ reflect.Type, bare bool) *jsonschema.Schema {
	switch typ.Kind() {
	case reflect.String:
		if bare {
			return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
		}
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		return &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}
	case reflect.Pointer:
		return schemaOf(typ.Elem(), bare)
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(typ.Elem(), true)}
	case reflect.Slice:
		if typ == reflect.TypeFor[json.RawMessage]() {
			return &jsonschema.Schema{Type: "object"}
		}
		return &jsonschema.Schema{Type: "array", Items: schemaOf(typ.Elem(), true)}
	}
	table := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: new(jsonschema.Schema)},
	}
	for name, key := range fieldsOf(typ) {
		property := schemaOf(key.Type, key.unit == "size")
		property.Description = key.Tag.Get("doc")
		property.Examples = map[string][]any{"duration": {"30s", "5m"}, "size": {"100KB", "512MB"}, "rate": {"10/s"}}[key.unit]
		for _, value := range key.enum {
			property.Enum = append(property.Enum, value)
		}
		table.Properties[name] = property
	}
	if typ == reflect.TypeFor[routeEntry]() {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{table.Properties["backend"].CloneSchemas(), table}}
	}
	return table
}

func schema() *jsonschema.Schema {
	root := schemaOf(reflect.TypeFor[file](), false)
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", FileName
	return root
}

func TestSchemaIsCurrent(t *testing.T) {
	t.Parallel()
	golden.JSON(t, "../docs/socratic.schema.json", schema())
}

// TestManualIsCurrent writes the table that follows each <!-- keys: NAME --> in the manual.
func TestManualIsCurrent(t *testing.T) {
	t.Parallel()
	tables := map[string]any{
		"backends": Entry{}, "oauth": OAuth{}, "tools": routeEntry{}, "router": routerTable{}, "profiles": ProfileEntry{}, "hooks": hooksTable{},
	}
	const path = "../docs/config.md"
	marked := regexp.MustCompile(`<!-- keys: (\w+) -->\n(\|.*\n)*`)
	golden.Text(t, path, marked.ReplaceAllStringFunc(read(t, path), func(old string) string {
		name := marked.FindStringSubmatch(old)[1]
		table := fmt.Sprintf("<!-- keys: %s -->\n| key | meaning |\n|---|---|\n", name)
		for field := range reflect.TypeOf(tables[name]).Fields() {
			doc := strings.ReplaceAll(field.Tag.Get("doc"), "__", "`__`")
			if first, others, ok := strings.Cut(field.Tag.Get("enum"), ","); ok {
				doc += fmt.Sprintf(" `%s` (default) or `%s`.", first, strings.ReplaceAll(others, ",", "` or `"))
			}
			table += fmt.Sprintf("| `%s` | %s |\n", field.Tag.Get("toml"), doc)
		}
		return table
	}))
}

// TestExamplesLoad takes every TOML block of the manual for a socratic.toml, but for those that configure Codex.
func TestExamplesLoad(t *testing.T) {
	t.Parallel()
	resolved, err := schema().Resolve(nil)
	must(t, err)
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	examples := map[string]string{socraticshell.DefaultConfig: FileName}
	for _, page := range append(pages, "../README.md") {
		text, _ := os.ReadFile(page)
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(text, -1) {
			if example := string(block[1]); !strings.Contains(example, "mcp_servers") {
				examples[example] = page
			}
		}
	}
	if len(examples) < 5 {
		t.Fatalf("found only %d examples", len(examples))
	}
	for text, page := range examples {
		var document map[string]any
		err := toml.Unmarshal([]byte(text), &document)
		if err == nil {
			err = resolved.Validate(document)
		}
		if err == nil {
			err = Edit(scratch(t, text), func(e *Editor) error {
				for name := range e.Backends() {
					if err := e.checkBackends(name); err != nil {
						return err
					}
				}
				return nil
			})
		}
		if err != nil {
			t.Errorf("%s: %v in:\n%s", page, err, text)
		}
	}
	wantError(t, resolved.Validate(map[string]any{"router": map[string]any{"toolmode": "all"}}), "toolmode")
}
