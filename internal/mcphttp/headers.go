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

// Name returns what the Mcp-Name header of a request mirrors, and whether its method has that header.
func Name(request *wire.Message) (string, bool) {
	switch request.Method {
	case wire.MethodCallTool, wire.MethodGetPrompt:
		return request.Body.Text("name"), true
	case wire.MethodRead:
		return request.Body.Text("uri"), true
	}
	return "", false
}

const encodedStart, encodedEnd = "=?base64?", "?="

// Encode returns text as the value of Mcp-Name or Mcp-Param-*: itself if a header carries it unharmed, else in base64.
func Encode(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) || strings.TrimSpace(text) != text ||
		strings.HasPrefix(text, encodedStart) && strings.HasSuffix(text, encodedEnd) {
		return encodedStart + base64.StdEncoding.EncodeToString([]byte(text)) + encodedEnd
	}
	return text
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
		if n, err := strconv.ParseFloat(string(value), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			return strconv.FormatInt(int64(n), 10), true // 1e3 and 1000.0 are integers too
		}
		return string(value), true
	}
	return "", false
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
