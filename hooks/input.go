package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxContext is how much of a context is read. No model takes a prompt of this size.
const maxContext = 16 << 20

// input is what an AI tool tells a hook.
type input struct {
	Event   string   `json:"hook_event_name"`
	Cwd     string   `json:"cwd"`
	Roots   []string `json:"workspace_roots"` // Cursor's, for cwd
	Prompt  string   `json:"prompt"`
	Session string   `json:"session_id"`

	Conversation string `json:"conversation_id"` // Cursor's, for session_id
}

// readInput reads one JSON object, and does not wait for the end of the stream.
func (r Request) readInput() (input, error) {
	from, name := r.Stdin, "stdin"
	if r.ContextFile != "" && r.ContextFile != "-" {
		file, err := os.Open(r.ContextFile)
		if err != nil {
			return input{}, fmt.Errorf("reading the context: %w", err)
		}
		defer file.Close()
		from, name = file, r.ContextFile
	}
	if from == nil {
		return input{}, nil
	}
	var in input
	text := transform.NewReader(io.LimitReader(from, maxContext), unicode.BOMOverride(transform.Nop))
	decoder := jsontext.NewDecoder(text, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // a prompt may hold half an emoji
	switch err := json.UnmarshalDecode(decoder, &in, json.MatchCaseInsensitiveNames(true)); {
	case errors.Is(err, io.EOF) && r.Event == ConversationStart:
	case err != nil:
		return input{}, fmt.Errorf(`the context in %s must be a JSON object of up to %d MiB, such as {"cwd": "…", "prompt": "…"}: %w`, name, maxContext>>20, err)
	}
	// Headless, Gemini CLI puts what the start hook said before the prompt.
	if strings.HasPrefix(in.Prompt, "<hook_context>") {
		if _, typed, ok := strings.Cut(in.Prompt, "</hook_context>"); ok {
			in.Prompt = strings.TrimSpace(typed)
		}
	}
	return in, nil
}

// dir returns the conversation's directory, as an absolute path.
func (in input) dir(otherwise string) (string, error) {
	dir := in.Cwd
	if dir == "" && len(in.Roots) > 0 {
		dir = in.Roots[0]
		if drive, ok := strings.CutPrefix(dir, "/"); ok && strings.HasSuffix(filepath.VolumeName(drive), ":") {
			dir = drive // the path of a file URI on Windows: /c:/shop
		}
	}
	return filepath.Abs(cmp.Or(dir, otherwise))
}
