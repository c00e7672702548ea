package hooks

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// FuzzInput gives each text as a whole context, and as the prompt in one.
func FuzzInput(f *testing.F) {
	f.Add(`{"CWD": "", "workspace_roots": ["/c:/shop"], "prompt": "<hook_context>a</hook_context> b \ud83d"}`)
	f.Add("\xff\xfe{\x00}\x00")
	f.Fuzz(func(t *testing.T, text string) {
		if in, err := (Request{Stdin: strings.NewReader(text)}).readInput(); err == nil {
			if dir, err := in.dir("."); err == nil && !filepath.IsAbs(dir) {
				t.Fatalf("the directory is %q", dir)
			}
		}
		want := input{Prompt: "say " + string([]rune(text))}
		context, _ := json.Marshal(want)
		if got, err := (Request{Stdin: strings.NewReader("\ufeff" + string(context) + text)}).readInput(); err != nil || got.Prompt != want.Prompt {
			t.Fatalf("the prompt is %q, %v", got.Prompt, err)
		}
	})
}
