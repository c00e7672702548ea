package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

// A toolCall is what the mock model asks for, whether or not the tool was offered to it.
type toolCall struct {
	server, tool string
	arguments    object
}

// A model speaks the streaming form of four model APIs. It makes its calls, one a turn, and then ends the conversation.
type model struct {
	url string

	mu       sync.Mutex
	calls    []toolCall
	requests []string // the bodies of those that offered tools
}

const lastWords = "The mock model is done."

func startModel(t *testing.T) *model {
	m := new(model)
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// expect starts a new conversation.
func (m *model) expect(calls []toolCall) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls, m.requests = calls, nil
}

// heard returns the conversation's last request, which holds all that the model was told.
func (m *model) heard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.requests) == 0 {
		return ""
	}
	return m.requests[len(m.requests)-1]
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var answer func(events, string, *toolCall)
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		answer = anthropicMessages
	case strings.HasSuffix(path, "/responses"):
		answer = openAIResponses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		answer = geminiContent
	case strings.HasSuffix(path, "/chat/completions"):
		answer = openAIChat
	}
	body, err := io.ReadAll(r.Body)
	if answer == nil || err != nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	var request struct{ Tools []json.RawMessage }
	_ = json.Unmarshal(body, &request) // a request without tools is a side job, such as finding a title

	m.mu.Lock()
	var call *toolCall
	turn := len(m.requests)
	if len(request.Tools) > 0 {
		m.requests = append(m.requests, string(body))
		if turn < len(m.calls) {
			call = &m.calls[turn]
		}
	}
	m.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	answer(events{w}, fmt.Sprint("call_", turn), call)
}

type events struct{ io.Writer }

// data sends an event with no name.
func (e events) data(value object) { fmt.Fprintf(e, "data: %s\n\n", encode(value)) }

// named sends an event whose name is also its type member.
func (e events) named(name string, value object) {
	value["type"] = name
	fmt.Fprintf(e, "event: %s\n", name)
	e.data(value)
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func anthropicMessages(e events, id string, call *toolCall) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": lastWords}, "end_turn"
	if call != nil {
		block = object{"type": "tool_use", "id": id, "name": "mcp__" + call.server + "__" + call.tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(call.arguments)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	e.named("message_start", object{"message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "mock", "content": []any{}, "usage": usage}})
	e.named("content_block_start", object{"index": 0, "content_block": block})
	e.named("content_block_delta", object{"index": 0, "delta": delta})
	e.named("content_block_stop", object{"index": 0})
	e.named("message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	e.named("message_stop", object{})
}

func openAIResponses(e events, id string, call *toolCall) {
	item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []object{{"type": "output_text", "text": lastWords}}}
	if call != nil {
		namespace := "mcp__" + strings.ReplaceAll(call.server, "-", "_")
		item = object{"type": "function_call", "call_id": id, "namespace": namespace, "name": call.tool, "arguments": encode(call.arguments)}
	}
	e.named("response.created", object{"response": object{"id": "resp_" + id}})
	e.named("response.output_item.done", object{"item": item})
	e.named("response.completed", object{"response": object{"id": "resp_" + id}})
}

func geminiContent(e events, _ string, call *toolCall) {
	part := object{"text": lastWords}
	if call != nil {
		part = object{"functionCall": object{"name": "mcp_" + call.server + "_" + call.tool, "args": call.arguments}}
	}
	e.data(object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}})
}

func openAIChat(e events, id string, call *toolCall) {
	delta, stop := object{"role": "assistant", "content": lastWords}, "stop"
	if call != nil {
		function := object{"name": call.server + "_" + call.tool, "arguments": encode(call.arguments)}
		delta, stop = object{"role": "assistant", "tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": function}}}, "tool_calls"
	}
	e.data(object{"id": id, "choices": []object{{"index": 0, "delta": delta}}})
	e.data(object{"id": id, "choices": []object{{"index": 0, "delta": object{}, "finish_reason": stop}}})
	fmt.Fprint(e, "data: [DONE]\n\n")
}
