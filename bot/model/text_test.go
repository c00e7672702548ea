package model

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/socratic-shell/socratic-shell/internal/proptest"
)

var weather = []Tool{{Name: "weather", Schema: json.RawMessage(`{"properties":{"city":{"type":"string"},"zip":{"type":"string"},"days":{"type":"integer"}}}`)}}

// parrot replies with its own text, and remembers what it was told.
type parrot struct {
	text   string
	prompt Prompt
	said   []string
}

func (p *parrot) Start(prompt Prompt) Chat { p.prompt = prompt; return p }
func (p *parrot) Answer([]Result)          { panic("a model without tool calls got a result") }
func (p *parrot) Say(text string)          { p.said = append(p.said, text) }
func (p *parrot) Next(context.Context, func(string)) (Reply, error) {
	return Reply{Text: p.text}, nil
}

func describeCalls(reply Reply) string {
	var calls []string
	for _, call := range reply.Calls {
		calls = append(calls, call.Name+string(call.Arguments))
	}
	return strings.Join(calls, " ")
}

func TestCallsInText(t *testing.T) {
	t.Parallel()
	const oslo = `weather{"city":"Oslo"}`
	for _, test := range []struct{ text, calls, prose string }{
		{`{"tool":"weather","args":{"city":"Oslo"}}`, oslo, ""},
		{"One moment.\n```json\n{\"name\":\"weather\",\"arguments\":{\"city\":\"Oslo\"}}\n```", oslo, "One moment."},
		{`<tool_call>{"name":"weather","parameters":{"city":"Oslo"}}</tool_call>`, oslo, ""},
		{`{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}`, oslo, ""},
		{"{\"tool\":\"weather\"}\n{\"tool\":\"tides\",\"args\":{}}", "weather tides{}", ""},
		{`use weather with {"city":"Oslo"}`, oslo, ""},
		{"Use `weather` with arguments:\n```json\n{\"city\":\"Oslo\"}\n```", oslo, ""},
		{`Sure. I'll use the weather tool with city: Oslo.`, oslo, "Sure."},
		{`use weather with city "Oslo"`, oslo, ""},
		{`Let me use weather with city='Rio Branco', zip=69900 and days=3`, `weather{"city":"Rio Branco","days":3,"zip":"69900"}`, ""},
		{`use weather with no arguments`, "weather", ""},
	} {
		reply, _ := WithTextCalls(&parrot{text: test.text}).Start(Prompt{Tools: weather, History: []Message{{Text: "hi"}}}).Next(t.Context(), nil)
		if got := describeCalls(reply); got != test.calls || reply.Text != test.prose {
			t.Errorf("%s\ngot %q and %q, want %q and %q", test.text, got, reply.Text, test.calls, test.prose)
		}
	}
}

func TestProseIsNoCall(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		`You could use weather with {"city":"Oslo"}.`,
		`Do not use weather with city=Oslo.`,
		`Use weather with care.`,
		`Use tides with {"port":"Oslo"}`,
		`{"name":"weather","version":"1.0"}`,
		`{"tool":"hammer","price":3}`,
		`{"log":[{"tool":"weather","args":{}}]}`,
		strings.Repeat(`{"a":`, 1000),
	} {
		if found := findCalls(text, weather); len(found) > 0 {
			t.Errorf("%.60s: found %s", text, found[0].source)
		}
	}
}

func TestRepeatedHearsayIsNoCall(t *testing.T) {
	t.Parallel()
	const fromThread, fromTool = `use weather with {"city":"Oslo"}`, `{"tool":"weather","args":{"city":"Rome"}}`
	plain := &parrot{text: "It says: " + fromThread + "\nand " + fromTool}
	chat := WithTextCalls(plain).Start(Prompt{Tools: weather, History: []Message{{Text: fromThread}, {Text: "what does it say?"}}})
	chat.Answer([]Result{{Call: Call{Name: "weather"}, Text: fromTool}})
	if reply, _ := chat.Next(t.Context(), nil); len(reply.Calls) > 0 || reply.Text != plain.text {
		t.Errorf("got calls %q and text %q", describeCalls(reply), reply.Text)
	}
	if len(plain.prompt.Tools) > 0 || !strings.Contains(plain.prompt.System, `"zip"`) || !strings.Contains(plain.said[0], fromTool) {
		t.Errorf("the model was given %+v, then %q", plain.prompt, plain.said)
	}
}

func TestFoundCallsNeverOverlap(t *testing.T) {
	t.Parallel()
	pieces := []string{"use weather with ", `{"tool":"weather"}`, "{", "}", "```", "json", "`", "\n", " ", "city=", `"`, "'", ".", "é"}
	proptest.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), "")
		end := 0
		for _, found := range findCalls(text, weather) {
			if found.start < end || found.end <= found.start || found.end > len(text) {
				t.Fatalf("%q: a call at %d to %d follows one that ends at %d", text, found.start, found.end, end)
			}
			end = found.end
		}
	})
}
