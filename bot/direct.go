package bot

import (
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

var runCommand = regexp.MustCompile("(?is)^`*run[\\s\u00a0]+`?([\\w-]+)`?[\\s\u00a0]*(?:`+(?:json)?\\s*)?(\\{.*?)?[\\s`]*$")

// directCall reads `run TOOL {json}`, which only the question itself can be. "run tests" is left to the model unless that is a tool.
func (t *turn) directCall(ctx context.Context, typed string) (call, bool) {
	match := runCommand.FindStringSubmatch(typed)
	if match == nil {
		return call{}, false
	}
	arguments := match[2]
	if !json.Valid([]byte(arguments)) {
		arguments = strings.NewReplacer("“", `"`, "”", `"`, "\u00a0", " ").Replace(arguments) // what keyboards make of quotes and spaces
	}
	c := t.resolve(ctx, model.Call{Name: match[1], Arguments: json.RawMessage(arguments)}, true)
	return c, c.tool != nil || arguments != ""
}

// runDirect answers with a call's result, and leaves the model out.
func (t *turn) runDirect(ctx context.Context, c call) error {
	result := t.runCall(ctx, c)
	if result.IsError && ctx.Err() != nil {
		return ctx.Err()
	}
	fence := "```"
	for strings.Contains(result.Text, fence) && len(fence) < 100 {
		fence += "`"
	}
	if result.IsError {
		t.reply.add(":warning: The call failed:\n")
	}
	t.reply.add(fence + "\n" + strings.TrimRight(result.Text, "\n") + "\n" + fence)
	if len(result.Images) > 0 {
		t.reply.add("\nIt also gave " + english.Plural(len(result.Images), "image", "") + ", which I cannot post.")
	}
	return nil
}
