package providers

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/socratic-shell/socratic-shell/bot/model"
	"github.com/socratic-shell/socratic-shell/internal/modeltest"
)

const key = "sk-not-to-be-shown"

var apis = map[string]string{
	"anthropic": modeltest.Messages, "openai": modeltest.Completions, "ollama": modeltest.Completions, "openai-responses": modeltest.Responses,
}

func start(t *testing.T, provider, url string) model.Chat {
	t.Helper()
	env := map[string]string{"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": url, "OPENAI_API_KEY": key, "OPENAI_BASE_URL": url + "/v1", "OLLAMA_HOST": url}
	m, err := New(Settings{Provider: provider, Model: "m-1", MaxReplyTokens: 99, Getenv: func(name string) string { return env[name] }})
	if err != nil {
		t.Fatal(err)
	}
	return m.Start(model.Prompt{
		System:  "Be brief.",
		History: []model.Message{{Text: "one"}, {FromModel: true, Text: "two"}, {Text: "three"}},
		Tools: []model.Tool{{Name: "look", Description: "Looks.", Schema: json.RawMessage(
			`{"$defs":{"n":{"maximum":9007199254740993}},"anyOf":[{"properties":{"n":{"$ref":"#/$defs/n"}}}],"properties":{"$top":{}},"required":["$top"]}`)}},
	})
}

func forEachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	t.Parallel()
	for provider := range apis {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, provider)
		})
	}
}

func ignore(string) {}

func TestARoundOfCalls(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		server := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
			if len(r.Results) == 0 {
				return modeltest.Reply{Calls: []modeltest.Call{{Name: "look", Arguments: `{"n":9007199254740993}`}, {Name: "look", Arguments: `{}`}}}
			}
			return modeltest.Reply{Text: "A cat."}
		})
		chat := start(t, provider, server.URL)
		reply, err := chat.Next(t.Context(), ignore)
		if err != nil || len(reply.Calls) != 2 || string(reply.Calls[0].Arguments) != `{"n":9007199254740993}` {
			t.Fatalf("got %+v, %v", reply, err)
		}
		chat.Answer([]model.Result{
			{Call: reply.Calls[0], Text: "seen", Images: []model.Image{{MIMEType: "image/png", Data: []byte("png")}}},
			{Call: reply.Calls[1], Text: "too dark", IsError: true},
		})
		var streamed string
		reply, err = chat.Next(t.Context(), func(text string) { streamed += text })
		if want := (model.Reply{Text: "A cat.", Usage: model.Usage{Input: 70, Cached: 30, Output: 10}}); err != nil || !reflect.DeepEqual(reply, want) || streamed != want.Text {
			t.Errorf("got %+v after %q, %v", reply, streamed, err)
		}

		sent := server.Requests()[1]
		if sent.API != apis[provider] || sent.Model != "m-1" || sent.System != "Be brief." || fmt.Sprint(sent.Said) != "[user: one assistant: two user: three]" {
			t.Errorf("sent %s", sent.Body)
		}
		if hasKey := sent.Header.Get("Authorization") == "Bearer "+key; hasKey != (provider != "ollama") {
			t.Errorf("sent the headers %v", sent.Header)
		}
		if seen := sent.Results[0]; seen.Images == 0 != (sent.API == modeltest.Completions) || seen.Images == 0 != strings.Contains(seen.Text, "left out") {
			t.Errorf("the image arrived as %+v", seen)
		}
		if sent.Results[1] != (modeltest.Result{Text: "too dark", IsError: true}) {
			t.Errorf("the error arrived as %+v", sent.Results[1])
		}
		for _, part := range append(map[string][]string{
			"anthropic":        {`"max_tokens":99`, `"cache_control":{"type":"ephemeral"}`, `Also takes the required property \"$top\"`},
			"openai":           {`"max_completion_tokens":99`, `"$top":{}`, `"strict":false`},
			"ollama":           {`"max_tokens":99`},
			"openai-responses": {`"max_output_tokens":99`, `"store":false`, `"reasoning.encrypted_content"`, `"strict":false`},
		}[provider], `"$defs":{"n":{"maximum":9007199254740993}}`) {
			if !strings.Contains(sent.Body, part) {
				t.Errorf("no %s in %s", part, sent.Body)
			}
		}
	})
}

func TestFailures(t *testing.T) {
	forEachProvider(t, func(t *testing.T, provider string) {
		tooLong := map[string]string{modeltest.Messages: "max_tokens", modeltest.Completions: "length", modeltest.Responses: "max_output_tokens"}
		script := []modeltest.Reply{
			{Status: 429}, {Status: 529}, {Text: "half", Break: true},
			{Status: 400, Text: "no good: " + key},
			{Text: "cut", Calls: []modeltest.Call{{Name: "look", Arguments: `{"n":"cu`}}, Stop: tooLong[apis[provider]]},
		}
		var n atomic.Int32
		server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return script[n.Add(1)-1] })
		chat := start(t, provider, strings.Replace(server.URL, "//", "//me:hunter2@", 1))
		if _, err := chat.Next(t.Context(), ignore); !errors.Is(err, model.ErrInterrupted) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("after two retries and a broken stream: %v", err)
		}
		if _, err := chat.Next(t.Context(), ignore); err == nil || errors.Is(err, model.ErrInterrupted) ||
			!strings.Contains(err.Error(), "400 Bad Request: no good") || provider != "ollama" && strings.Contains(err.Error(), key) {
			t.Errorf("after a refusal: %v", err)
		}
		if reply, err := chat.Next(t.Context(), ignore); err != nil || reply.Stop != model.TooLong {
			t.Errorf("at the limit: %+v, %v", reply, err)
		}
		if requests := server.Requests(); requests[0].Body != requests[4].Body {
			t.Errorf("failures changed the conversation:\n%s\n%s", requests[0].Body, requests[4].Body)
		}
	})
}

func TestServersThatBendTheAPI(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ provider, contentType, body string }{
		"whole message": {"anthropic", "application/json",
			`{"role":"assistant","stop_reason":"tool_use","content":[{"type":"tool_use","id":"1","name":"a","input":{}},{"type":"tool_use","id":"2","name":"b","input":{"n":1}}]}`},
		"whole completion without ids": {"openai", "application/json",
			`{"choices":[{"finish_reason":"stop","message":{"tool_calls":[{"function":{"name":"a","arguments":"{}"}},{"function":{"name":"b","arguments":"{\"n\":1}"}}]}}]}`},
		"whole response": {"openai-responses", "application/json",
			`{"status":"completed","output":[{"type":"function_call","call_id":"1","name":"a","arguments":"{}"},{"type":"function_call","call_id":"2","name":"b","arguments":"{\"n\":1}"}]}`},
		"one index for all calls": {"ollama", "text/event-stream",
			`data: {"choices":[{"finish_reason":"stop","delta":{"tool_calls":[{"id":"1","function":{"name":"a","arguments":"{}"}},{"id":"2","function":{"name":"b","arguments":"{\"n\":1}"}}]}}]}` + "\n\n"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", test.contentType)
			_, _ = io.WriteString(w, test.body)
		}))
		reply, err := start(t, test.provider, server.URL).Next(t.Context(), ignore)
		server.Close()
		if calls := reply.Calls; err != nil || len(calls) != 2 || calls[0].ID == calls[1].ID || calls[1].Name+string(calls[1].Arguments) != `b{"n":1}` {
			t.Errorf("%s: got %+v, %v", name, reply, err)
		}
	}
}

func TestReasoningGoesBackToTheServersThatWantIt(t *testing.T) {
	t.Parallel()
	const signature = `"extra_content":{"google":{"thought_signature":"s"}}`
	const message = `{"reasoning_content":"hm","tool_calls":[{"id":"1","type":"function","function":{"name":"look","arguments":"{}"},` + signature + `}]}`
	for contentType, body := range map[string]string{
		"application/json": `{"choices":[{"finish_reason":"stop","message":` + message + `}]}`,
		"text/event-stream": `data: {"choices":[{"delta":` + message + "}]}\n\n" +
			`data: {"choices":[{"finish_reason":"stop","delta":{"tool_calls":[{"index":0,"extra_content":null}]}}]}` + "\n\n",
	} {
		sent := make(chan []byte, 2)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			request, _ := io.ReadAll(r.Body)
			sent <- request
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, body)
		}))
		defer server.Close()
		chat := start(t, "openai", server.URL)
		for range 2 {
			if _, err := chat.Next(t.Context(), ignore); err != nil {
				t.Fatal(err)
			}
		}
		if _, second := <-sent, string(<-sent); !strings.Contains(second, signature) || !strings.Contains(second, `"reasoning_content":"hm"`) {
			t.Errorf("after %s, sent %s", contentType, second)
		}
	}
}

func TestOpenAIItselfIsNotAskedForReasoning(t *testing.T) {
	t.Parallel()
	chat := newResponses(endpoint{url: "https://api.openai.com/v1/"}).Start(model.Prompt{}) // which sends nothing
	if include := chat.(*responsesChat).params.Include; include != nil {
		t.Errorf("it would ask for %v", include)
	}
}

func TestTheVariablesChooseTheProvider(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ provider, env, want string }{
		{"", "ANTHROPIC_API_KEY=k OPENAI_API_KEY=k", "*providers.anthropicModel"},
		{"", "OPENAI_API_KEY=k", "*providers.responsesModel"},
		{"", "OPENAI_BASE_URL=http://127.0.0.1:1/v1", "*providers.completionsModel"},
		{"", "OLLAMA_HOST=127.0.0.1", "*providers.completionsModel"},
		{"", "", "set ANTHROPIC_API_KEY, OPENAI_API_KEY or OLLAMA_HOST"},
		{"anthropic", "OPENAI_API_KEY=k", "ANTHROPIC_API_KEY is not set"},
		{"openai", "OPENAI_BASE_URL=localhost:1", "OPENAI_BASE_URL is not an address"},
		{"gemini", "", `provider is "gemini"`},
	} {
		choice, err := New(Settings{Provider: test.provider, Getenv: func(name string) string {
			_, value, _ := strings.Cut(test.env, name+"=")
			return strings.Split(value, " ")[0]
		}})
		if got := fmt.Sprintf("%T %v", choice.Model, err); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestOllamaHost(t *testing.T) {
	t.Parallel()
	for host, want := range map[string]string{
		"":                         "http://127.0.0.1:11434/v1/",
		":8080":                    "http://127.0.0.1:8080/v1/",
		"gpu":                      "http://gpu:11434/v1/",
		"[::1]":                    "http://[::1]:11434/v1/",
		"https://gpu.test/ollama/": "https://gpu.test/ollama/v1/",
		"http://gpu:1/v1":          "http://gpu:1/v1/",
	} {
		if got, err := ollamaURL(host); got != want {
			t.Errorf("%q: got %q, %v; want %q", host, got, err, want)
		}
	}
}

func TestSchemasBecomePlainObjects(t *testing.T) {
	t.Parallel()
	for schema, want := range map[string]string{
		``: `{"properties":{},"type":"object"}`,
		`{"oneOf":[{"properties":{"k":{"const":1}},"required":["k"]},{"properties":{"k":{"const":2}}}]}`: `{"properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
		`{"$defs":{"A":{"properties":{"a":{}},"required":["a"]}},"allOf":[{"$ref":"#/$defs/A"}]}`:        `{"$defs":{"A":{"properties":{"a":{}},"required":["a"]}},"properties":{"a":{}},"required":["a"],"type":"object"}`,
	} {
		if got := string(encode(objectSchema([]byte(schema)))); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", schema, got, want)
		}
	}
}
