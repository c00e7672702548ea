package mcptest

import (
	"encoding/json"
	"strings"
)

// Frame is a JSON-RPC message with its members as they were sent. An absent member is "".
type Frame struct {
	Line   JSON
	Method string
	ID     JSON
	Params JSON
	Result JSON
	Error  JSON
}

// parseFrame reports whether line is one JSON-RPC message.
func parseFrame(line []byte) (Frame, bool) {
	var m struct {
		JSONRPC, Method           string
		ID, Params, Result, Error json.RawMessage
	}
	err := json.Unmarshal(line, &m)
	f := Frame{JSON(strings.TrimRight(string(line), "\r\n")), m.Method, JSON(m.ID), JSON(m.Params), JSON(m.Result), JSON(m.Error)}
	isReply := (f.Result != "") != (f.Error != "") && (f.ID != "" || f.Error != "")
	return f, err == nil && m.JSONRPC == "2.0" && (f.Method != "") != isReply
}

// Texts returns the text blocks of a tool's result.
func (f Frame) Texts() []string {
	var result struct{ Content []struct{ Type, Text string } }
	_ = json.Unmarshal([]byte(f.Result), &result)
	var texts []string
	for _, block := range result.Content {
		if block.Type == "text" {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// Text returns the text blocks of a tool's result, a line each.
func (f Frame) Text() string { return strings.Join(f.Texts(), "\n") }

// Failed reports whether the frame is a result with isError.
func (f Frame) Failed() bool { return f.Result.Get("isError") == "true" }

// Echo returns the scripted backend's echo in a result, or the zero value if there is none.
func (f Frame) Echo() Echo {
	for _, text := range f.Texts() {
		var echo Echo
		if json.Unmarshal([]byte(text), &echo) == nil {
			return echo
		}
	}
	return Echo{}
}

// String returns the start of the frame, for a test's messages.
func (f Frame) String() string { return string(f.Line[:min(len(f.Line), 1000)]) }

// Get returns the member at a path of keys, or "" if there is none.
func (j JSON) Get(path ...string) JSON {
	for _, key := range path {
		var members map[string]json.RawMessage
		_ = json.Unmarshal([]byte(j), &members)
		j = JSON(members[key])
	}
	return j
}

// Items returns the elements of an array.
func (j JSON) Items() []JSON {
	var raw []json.RawMessage
	_ = json.Unmarshal([]byte(j), &raw)
	items := make([]JSON, len(raw))
	for i, item := range raw {
		items[i] = JSON(item)
	}
	return items
}

// Text returns the value of a string, or "" if j is none.
func (j JSON) Text() string {
	var s string
	_ = json.Unmarshal([]byte(j), &s)
	return s
}

// Quote returns s as a JSON string, which TOML reads too.
func Quote(s string) JSON { return encode(s) }

func encode(v any) JSON {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err) // every type here can be encoded
	}
	return JSON(b)
}

// object joins members, each a `"key":value` or "", into an object.
func object(members ...JSON) JSON {
	var present []string
	for _, m := range members {
		if m != "" {
			present = append(present, string(m))
		}
	}
	return JSON("{" + strings.Join(present, ",") + "}")
}

// member returns `"key":value`, or "" if there is no value.
func member(key string, value JSON) JSON {
	if value == "" {
		return ""
	}
	return Quote(key) + ":" + value
}

// members returns what stands between the braces of an object.
func (j JSON) members() JSON {
	return JSON(strings.TrimSuffix(strings.TrimPrefix(string(j), "{"), "}"))
}

// request returns a request, or with no id a notification.
func request(id JSON, method string, params JSON) JSON {
	return object(`"jsonrpc":"2.0"`, member("id", id), member("method", Quote(method)), member("params", params))
}

// response returns a reply, whose kind is "result" or "error".
func response(id JSON, kind string, value JSON) JSON {
	return object(`"jsonrpc":"2.0"`, member("id", id), member(kind, value))
}
