package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Limits on a request.
const (
	maxComments = 500
	maxText     = 32 << 10  // bytes in the summary, and in each comment
	maxProse    = 256 << 10 // in all of them
)

type request struct {
	Summary  string    `json:"summary" jsonschema:"what changed and why, in Markdown"`
	Title    string    `json:"title,omitempty" jsonschema:"a few words for the page's heading"`
	Comments []comment `json:"comments,omitempty" jsonschema:"remarks on lines of files, in the order to read them"`
	Range    string    `json:"range,omitempty" jsonschema:"as for git diff: A..B, A...B, A^! (one commit), or A (from there to the working tree). By default all uncommitted work, new files included"`
}

type comment struct {
	File    string `json:"file" jsonschema:"the file's path from the repository's root; it need not have changed"`
	Line    int    `json:"line" jsonschema:"the line's number, from 1, in the file after the change"`
	EndLine int    `json:"end_line,omitempty" jsonschema:"the last line, for a comment on several"`
	Old     bool   `json:"old,omitempty" jsonschema:"count lines in the file before the change, to comment on removed code"`
	Text    string `json:"text" jsonschema:"the comment, in Markdown"`
}

// Place returns the comment's file:line.
func (c comment) Place() string {
	place := fmt.Sprintf("%s:%d", c.File, c.Line)
	if c.EndLine != 0 && c.EndLine != c.Line {
		place += fmt.Sprintf("-%d", c.EndLine)
	}
	if c.Old {
		place += " (old)"
	}
	return place
}

func (r request) check() error {
	longest, total := len(r.Summary), len(r.Summary)
	for _, c := range r.Comments {
		longest, total = max(longest, len(c.Text)), total+len(c.Text)
	}
	switch {
	case strings.TrimSpace(r.Summary) == "":
		return errors.New("the summary is empty; say what changed and why")
	case len(r.Comments) > maxComments:
		return fmt.Errorf("there are %d comments, and %d is the most; split the review", len(r.Comments), maxComments)
	case longest > maxText:
		return fmt.Errorf("the summary or a comment has %d bytes, and %d is the most; shorten it", longest, maxText)
	case total > maxProse:
		return fmt.Errorf("the summary and the comments have %d bytes, and %d is the most; split the review", total, maxProse)
	}
	return nil
}

// requestSchema gives each argument one type and one spelling, though forgiving takes more.
func requestSchema() *jsonschema.Schema {
	schema, err := jsonschema.For[request](nil)
	if err != nil {
		panic(err) // only a change to the type can cause it
	}
	comments := schema.Properties["comments"]
	comments.Type, comments.Types = "array", nil
	return schema
}

// forgiving respells a call's arguments before the schema judges them. It leaves alone what it does not understand.
func forgiving(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		var arguments map[string]any
		if call, ok := req.(*mcp.CallToolRequest); ok && json.Unmarshal(call.Params.Arguments, &arguments) == nil && arguments != nil {
			maps.DeleteFunc(arguments, isNull)
			comments, _ := arguments["comments"].([]any)
			for _, c := range comments {
				if fields, ok := c.(map[string]any); ok {
					respell(fields)
				}
			}
			call.Params.Arguments, _ = json.Marshal(arguments) // it has just been decoded
		}
		return next(ctx, method, req)
	}
}

func isNull(_ string, value any) bool { return value == nil }

// otherNames are what the fields of a comment are called elsewhere.
var otherNames = [...][2]string{{"path", "file"}, {"location", "file"}, {"body", "text"}, {"comment", "text"}}

// placePattern matches file:12, file:12-14, a compiler's file:12:5, and a web link's file#L12-L14.
var placePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(.*?)(?::L?|#L)([1-9]\d*)(?::\d+|-L?([1-9]\d*))?$`)
})

// respell turns the usual ways of writing a comment into the schema's.
func respell(c map[string]any) {
	maps.DeleteFunc(c, isNull)
	for _, names := range otherNames {
		if other, own := names[0], names[1]; c[own] == nil && c[other] != nil {
			c[own] = c[other]
			delete(c, other)
		}
	}
	// take moves the lines at the end of place to their fields, unless the comment names another line.
	take := func(place string) (file string, ok bool) {
		match := placePattern().FindStringSubmatch(place)
		if match == nil || c["line"] != nil && fmt.Sprint(c["line"]) != match[2] {
			return "", false
		}
		c["line"] = json.Number(match[2])
		if match[3] != "" && c["end_line"] == nil {
			c["end_line"] = json.Number(match[3])
		}
		return match[1], true
	}
	if line, ok := c["line"].(string); ok {
		delete(c, "line")
		if rest, ok := take(":" + line); !ok || rest != "" {
			c["line"] = line
		}
	}
	if place, ok := c["file"].(string); ok {
		if file, ok := take(place); ok {
			c["file"] = file
		}
	}
}
