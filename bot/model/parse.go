package model

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// written is a call in a reply's text.
type written struct {
	call       Call
	source     string // the call alone
	start, end int    // the call with the fence or tags around it
}

var (
	// callStart matches where a call may begin: a brace, or a sentence such as "I'll use the NAME tool with".
	callStart = regexp.MustCompile(`\{|(?im:(?:^|[.!,:] )[ \t]*((?:(?:I(?:['’]ll| will| am going to| need to)|let me|let['’]s|now|please) )*` +
		"(use (?:the )?(?:tool )?[`\"']?([\\w-]+)[`\"']?(?: tool)? with(?: (?:the )?(?:arguments?|args|parameters?))?:?\\s*)))")
	pair        = regexp.MustCompile(`^(\w+)(?:\s*[=:]\s*("(?:[^"\\]|\\.)*"|'[^']*'|\[[^\]\n]*\]|[^\s,]+)| ("(?:[^"\\]|\\.)*"))`)
	pairGap     = regexp.MustCompile(`^[ ,]+(?:and )?`)
	openingMark = regexp.MustCompile("(?:```\\w*|<tool_call>|`)\\s*\\[?\\s*$")
	closingMark = regexp.MustCompile("^\\s*\\]?\\s*(?:```|</tool_call>|`)")
)

// maxCandidates bounds the search, each step of which may read to the end of the text.
const maxCandidates = 500

// findCalls returns the calls written in text, in order.
func findCalls(text string, tools []Tool) []written {
	var found []written
	at, done := 0, 0 // where the search goes on, and where the last call ended
	for range maxCandidates {
		match := callStart.FindStringSubmatchIndex(text[at:])
		if match == nil {
			break
		}
		var call Call
		var start, source, end int
		if match[2] < 0 {
			start, source = at+match[0], at+match[0]
			object := leadingObject(text[start:])
			call, end = jsonCall(object, tools), start+max(len(object), 1)
		} else {
			start, source, end = at+match[2], at+match[4], at+match[1]
			if i := toolIndex(tools, text[at+match[6]:at+match[7]]); i >= 0 {
				if arguments, n := leadingArguments(text[end:], tools[i]); n > 0 {
					call, end = Call{Name: tools[i].Name, Arguments: arguments}, end+n
				}
			}
		}
		if at = end; call.Name == "" {
			continue
		}
		w := written{call: call, source: text[source:end], start: start, end: end}
		if before, after := openingMark.FindString(text[done:start]), closingMark.FindString(text[end:]); before != "" && after != "" {
			w.start, w.end = start-len(before), end+len(after)
		}
		found, at, done = append(found, w), w.end, w.end
	}
	return found
}

func toolIndex(tools []Tool, name string) int {
	return slices.IndexFunc(tools, func(t Tool) bool { return t.Name == name })
}

// leadingObject returns the JSON object with which text begins, or nil.
func leadingObject(text string) json.RawMessage {
	var object json.RawMessage
	if !strings.HasPrefix(text, "{") || json.NewDecoder(strings.NewReader(text)).Decode(&object) != nil {
		return nil
	}
	return object
}

// jsonCall reads the shapes that models are trained on. An object that is no call gives a Call without a name.
func jsonCall(object json.RawMessage, tools []Tool) Call {
	var shape struct {
		Tool, Name                         string
		Args, Arguments, Parameters, Input json.RawMessage
	}
	if json.Unmarshal(object, &shape) != nil {
		return Call{}
	}
	var arguments json.RawMessage
	for _, given := range []json.RawMessage{shape.Input, shape.Parameters, shape.Arguments, shape.Args} {
		if given != nil {
			arguments = given
		}
	}
	var quoted string
	if json.Unmarshal(arguments, &quoted) == nil && quoted != "" {
		arguments = json.RawMessage(quoted)
	}
	switch {
	case shape.Tool != "" && (arguments != nil || toolIndex(tools, shape.Tool) >= 0):
		return Call{Name: shape.Tool, Arguments: arguments}
	case arguments != nil && toolIndex(tools, shape.Name) >= 0: // "name" is common in mere data
		return Call{Name: shape.Name, Arguments: arguments}
	}
	return Call{}
}

// leadingArguments reads a JSON object, or pairs such as `city="Oslo", days=3`, and returns how many bytes they took.
func leadingArguments(text string, tool Tool) (json.RawMessage, int) {
	unfenced := strings.TrimLeftFunc(strings.TrimPrefix(strings.TrimLeft(text, "`"), "json"), unicode.IsSpace)
	if object := leadingObject(unfenced); object != nil {
		n := len(text) - len(unfenced) + len(object)
		if len(unfenced) < len(text) {
			n += len(closingMark.FindString(text[n:]))
		}
		return object, n
	}
	if none := "no arguments"; strings.HasPrefix(text, none) {
		return nil, len(none)
	}
	var schema struct {
		Properties map[string]struct{ Type any }
	}
	_ = json.Unmarshal(tool.Schema, &schema) // without types, a value is what it looks like
	values := map[string]any{}
	end := 0
	for at := 0; ; at = end + len(pairGap.FindString(text[end:])) {
		match := pair.FindStringSubmatch(text[at:])
		if match == nil {
			break
		}
		end = at + len(match[0])
		value := match[2] + match[3]
		if trimmed := strings.TrimSuffix(value, "."); strings.Trim(trimmed, "./") != "" { // a full stop, unless the value is a path like ..
			value = trimmed
		}
		values[match[1]] = typed(value, schema.Properties[match[1]].Type == "string")
	}
	arguments, _ := json.Marshal(values)
	return arguments, end
}

func typed(value string, isString bool) any {
	if len(value) >= 2 && value[0] == '\'' && value[len(value)-1] == '\'' {
		return value[1 : len(value)-1]
	}
	if json.Valid([]byte(value)) && (!isString || value[0] == '"') {
		return json.RawMessage(value)
	}
	return value
}
