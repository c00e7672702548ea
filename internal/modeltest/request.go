package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// The APIs, by their paths.
const (
	Messages    = "/v1/messages"
	Completions = "/v1/chat/completions"
	Responses   = "/v1/responses"
)

// Request is a request to any of the APIs, in one shape.
type Request struct {
	API     string
	Header  http.Header
	Body    string
	Model   string
	System  string
	Tools   []string
	Said    []string // each text, after "user: " or "assistant: "
	Results []Result // of every round so far
}

// Result is a tool's result in a Request.
type Result struct {
	Text    string
	IsError bool
	Images  int
}

// Last returns the last text that the user's side said.
func (r Request) Last() string {
	for _, said := range slices.Backward(r.Said) {
		if text, ok := strings.CutPrefix(said, "user: "); ok {
			return text
		}
	}
	return ""
}

// node is a message, an item or a content block. A bare string reads as one text block.
type node struct {
	Type, Role, Text, ID string
	Content, Output      nodes
	CallID               string `json:"call_id"`
	ToolUseID            string `json:"tool_use_id"`
	ToolCallID           string `json:"tool_call_id"`
	ToolCalls            []node `json:"tool_calls"`
	IsError              bool   `json:"is_error"`
}

type nodes []node

func (n *nodes) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]node)(n))
	}
	*n = nodes{{Type: "text"}}
	return json.Unmarshal(data, &(*n)[0].Text)
}

type tool struct {
	Name        string
	Function    *tool
	Parameters  json.RawMessage
	InputSchema json.RawMessage `json:"input_schema"`
}

func readRequest(r *http.Request, body []byte) (Request, error) {
	var sent struct {
		Model, Instructions     string
		System, Messages, Input nodes
		Tools                   []tool
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	if !slices.Contains([]string{Messages, Completions, Responses}, r.URL.Path) {
		return Request{}, errors.New("no such API")
	}
	c := reader{Request: Request{API: r.URL.Path, Header: r.Header, Body: string(body), Model: sent.Model, System: sent.Instructions}}
	c.walk("system", sent.System)
	c.walk("", append(sent.Messages, sent.Input...))
	for _, t := range sent.Tools {
		c.addTool(*cmp.Or(t.Function, &t))
	}
	c.require(c.API == Messages || len(c.Tools) <= 128, "over 128 tools")
	c.require(len(c.open) == 0, "calls without a result: %v", c.open)
	c.require(len(c.Said) > 0 && strings.HasPrefix(c.Said[0], "user: "), "the user does not speak first")
	c.require(len(c.Results) == 0 || c.API == Completions || strings.Contains(c.Body, signature), "the reasoning did not come back")
	return c.Request, c.err
}

type reader struct {
	Request
	open []string // calls not yet answered
	err  error
}

func (c *reader) require(ok bool, format string, args ...any) {
	if !ok {
		c.err = errors.Join(c.err, fmt.Errorf(format, args...))
	}
}

var plainName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)

func (c *reader) addTool(t tool) {
	var schema map[string]any
	_ = json.Unmarshal(append(t.Parameters, t.InputSchema...), &schema)
	properties, _ := schema["properties"].(map[string]any)
	for name, property := range properties {
		property, _ := property.(map[string]any)
		if c.API == Messages {
			c.require(plainName.MatchString(name), "%s has a property named %q", t.Name, name)
		} else {
			c.require(property["type"] != "array" || property["items"] != nil, "%s has an array with no items", t.Name)
		}
	}
	c.require(schema["type"] == "object" && schema["anyOf"] == nil && schema["oneOf"] == nil && schema["allOf"] == nil, "%s has a bad schema", t.Name)
	c.require(!slices.Contains(c.Tools, t.Name), "%s is listed twice", t.Name)
	c.Tools = append(c.Tools, t.Name)
}

func (c *reader) walk(role string, list nodes) {
	for _, n := range list {
		switch {
		case n.Type == "tool_result" || n.Type == "function_call_output" || n.Role == "tool":
			c.addResult(n)
		case n.Type == "tool_use" || n.Type == "function_call" || n.Type == "function":
			c.open = append(c.open, n.ID+n.CallID)
		case n.Role != "":
			c.walk(n.Role, append(n.Content, n.ToolCalls...))
			c.require(n.Role != "user" || len(c.open) == 0, "a user's message leaves calls unanswered")
		case role == "system":
			c.System += n.Text
		case strings.HasSuffix(n.Type, "text"):
			c.require(strings.TrimSpace(n.Text) != "", "an empty text block")
			c.Said = append(c.Said, role+": "+n.Text)
		}
	}
}

func (c *reader) addResult(n node) {
	id := n.ToolUseID + n.ToolCallID + n.CallID
	c.require(slices.Contains(c.open, id), "a result for no call: %q", id)
	c.open = slices.DeleteFunc(c.open, func(open string) bool { return open == id })
	var result Result
	for _, part := range append(n.Content, n.Output...) {
		result.Text += part.Text
		if strings.HasSuffix(part.Type, "image") {
			result.Images++
		}
	}
	result.Text, result.IsError = strings.CutPrefix(result.Text, "Error: ")
	result.IsError = result.IsError || n.IsError
	c.require(result.Text != "", "an empty result")
	c.Results = append(c.Results, result)
}
