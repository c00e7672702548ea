package mcphttp

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// The headers of Streamable HTTP, in net/http's canonical form.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderRevision    = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
	HeaderLastEvent   = "Last-Event-Id"
)

// The media types of a response.
const (
	JSON        = "application/json"
	EventStream = "text/event-stream"
)

const encodedStart, encodedEnd = "=?base64?", "?="

// Encode returns text as the value of Mcp-Name or Mcp-Param-*: itself if a header carries it unharmed, else in base64.
func Encode(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) || strings.TrimSpace(text) != text ||
		strings.HasPrefix(text, encodedStart) && strings.HasSuffix(text, encodedEnd) {
		return encodedStart + base64.StdEncoding.EncodeToString([]byte(text)) + encodedEnd
	}
	return text
}

// Decode undoes Encode. It reports false for a value that Encode cannot have made.
func Decode(value string) (string, bool) {
	inside, isEncoded := strings.CutPrefix(value, encodedStart)
	if inside, isClosed := strings.CutSuffix(inside, encodedEnd); isEncoded && isClosed {
		text, err := base64.StdEncoding.Strict().DecodeString(inside)
		return string(text), err == nil
	}
	return value, !strings.ContainsFunc(value, func(r rune) bool { return r > '~' })
}

// Mirror is an argument of a tool that is repeated in a header, so that a gateway can route by it.
type Mirror struct {
	Header string   // the whole name, with HeaderParamPrefix
	Path   []string // leads to the argument through nested objects
}

// Value returns the header's text, not yet encoded, for a call's arguments. It reports false if there is to be no header.
func (m Mirror) Value(arguments wire.Raw) (string, bool) {
	switch value := wire.Path(arguments, m.Path...); value.Kind() {
	case '"':
		return wire.Unquote(value), true
	case 't', 'f':
		return string(value), true
	case '0':
		return plainInteger(string(value)), true
	}
	return "", false
}

// plainInteger writes 1e3 and 1000.0 as 1000, and leaves alone what is no integer.
func plainInteger(number string) string {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
		return strconv.FormatInt(int64(n), 10)
	}
	return number
}

// Matches reports whether the values that a request has for the header are what its arguments call for.
func (m Mirror) Matches(values []string, arguments wire.Raw) bool {
	if m.isRepeated(arguments) {
		return false
	}
	want, wanted := m.Value(arguments)
	if !wanted || len(values) != 1 {
		return !wanted && len(values) == 0
	}
	got, ok := Decode(values[0])
	return ok && (got == want || plainInteger(got) == want && wire.Path(arguments, m.Path...).Kind() == '0')
}

// isRepeated reports whether a name on the path is given twice. The server might then act on a value that no header shows.
func (m Mirror) isRepeated(value wire.Raw) bool {
	for _, name := range m.Path {
		object := wire.ParseObject(value)
		first := slices.IndexFunc(object, func(member wire.Member) bool { return member.Name == name })
		if first < 0 {
			return false
		}
		if object[first+1:].Get(name) != nil {
			return true
		}
		value = object[first].Value
	}
	return false
}

const mirrorKeyword = "x-mcp-header"

// maxSchemaDepth bounds the work on a schema, each level of which is scanned again.
const maxSchemaDepth = 64

// Mirrors returns the arguments that a tool's inputSchema marks with x-mcp-header.
// A client must hide a tool for which it returns an error.
func Mirrors(schema wire.Raw) ([]Mirror, error) {
	var found mirrors
	err := found.walk(schema, nil, true, 0)
	return found, err
}

// ToolMirrors is Mirrors for a tool's whole definition. Marks that no client would honour count for nothing.
func ToolMirrors(tool wire.Raw) []Mirror {
	if !bytes.Contains(tool, []byte(mirrorKeyword)) {
		return nil
	}
	found, err := Mirrors(wire.Path(tool, "inputSchema"))
	if err != nil {
		return nil
	}
	return found
}

type mirrors []Mirror

// walk gathers the marks of a schema or a list of schemas. It is direct while only "properties" has led there.
func (found *mirrors) walk(schema wire.Raw, path []string, direct bool, depth int) error {
	if !bytes.Contains(schema, []byte(mirrorKeyword)) {
		return nil
	}
	if depth > maxSchemaDepth {
		return fmt.Errorf("%s is nested more than %d schemas deep", mirrorKeyword, maxSchemaDepth)
	}
	for _, element := range wire.ParseArray(schema) {
		if err := found.walk(element, path, false, depth+1); err != nil {
			return err
		}
	}
	object := wire.ParseObject(schema)
	for _, keyword := range object {
		var err error
		switch keyword.Name {
		case mirrorKeyword:
			err = found.add(wire.Unquote(keyword.Value), object.Text("type"), path, direct)
		case "default", "const", "enum", "examples": // these hold data, not schemas
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			for _, named := range wire.ParseObject(keyword.Value) {
				if err := found.walk(named.Value, append(slices.Clip(path), named.Name), direct && keyword.Name == "properties", depth+1); err != nil {
					return err
				}
			}
		default:
			err = found.walk(keyword.Value, path, false, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (found *mirrors) add(name, kind string, path []string, direct bool) error {
	header := HeaderParamPrefix + name
	switch {
	case !direct || len(path) == 0:
		return fmt.Errorf("%s %q is not on a property that is reached through properties alone", mirrorKeyword, name)
	case name == "" || strings.ContainsFunc(name, isNotInToken):
		return fmt.Errorf("%s %q cannot be part of a header's name", mirrorKeyword, name)
	case kind != "string" && kind != "integer" && kind != "boolean":
		return fmt.Errorf("%s %q is not on a string, an integer or a boolean", mirrorKeyword, name)
	case slices.ContainsFunc(*found, func(m Mirror) bool { return strings.EqualFold(m.Header, header) }):
		return fmt.Errorf("%s %q is used twice", mirrorKeyword, name)
	}
	*found = append(*found, Mirror{header, path})
	return nil
}

func isNotInToken(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}
