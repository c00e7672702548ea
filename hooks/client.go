package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// maxText is the most that a hook says, in bytes. The strictest AI tool cuts at 10,000, wherever that falls.
const maxText = 9500

// client is how an AI tool wants a hook's answer.
type client struct {
	shape       shape
	promptEvent string // its name for PromptSubmit, in the nested shape
}

type shape int

const (
	plain shape = iota
	nested
	flat
)

func clientNamed(name string) (client, error) {
	switch strings.ToLower(name) {
	case "":
		return client{shape: plain}, nil
	case "claude", "codex":
		return client{nested, "UserPromptSubmit"}, nil
	case "gemini":
		return client{nested, "BeforeAgent"}, nil
	case "cursor":
		return client{shape: flat}, nil
	}
	return client{}, fmt.Errorf("there is no client %q; use claude, codex, gemini or cursor, or no --client for plain text", name)
}

// nestedAnswer is for Claude Code, Codex and Gemini CLI. Codex drops an answer that has any other key.
type nestedAnswer struct {
	Output struct {
		Event   string `json:"hookEventName"`
		Context string `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

// flatAnswer is for Cursor.
type flatAnswer struct {
	Continue bool   `json:"continue,omitempty"`
	Context  string `json:"additional_context,omitempty"`
}

// write answers with text. With no text it writes nothing, except to let Cursor's prompt through.
func (c client) write(w io.Writer, event Event, in input, text string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	switch {
	case c.shape == flat && (text != "" || event == PromptSubmit):
		return encoder.Encode(flatAnswer{Continue: event == PromptSubmit, Context: text})
	case text == "":
		return nil
	case c.shape == nested:
		var answer nestedAnswer
		answer.Output.Event, answer.Output.Context = cmp.Or(in.Event, c.promptEvent), text
		if event == ConversationStart {
			answer.Output.Event = cmp.Or(in.Event, "SessionStart")
		}
		return encoder.Encode(answer)
	}
	_, err := fmt.Fprintln(w, text)
	return err
}
