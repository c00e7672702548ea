package model

import (
	"strings"
	"testing"
)

// FuzzFindCalls holds that calls are found in order, each within its own stretch of the text.
func FuzzFindCalls(f *testing.F) {
	f.Add("I'll use the weather tool with city=\"Oslo\", days=3 and zip='1'. Use weather with ```json\n{\"city\":1}\n```")
	f.Add("<tool_call>{\"name\":\"weather\",\"arguments\":\"{}\"}</tool_call>`{\"tool\":\"weather\"}` {{ é")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, found := range findCalls(text, weather) {
			if found.start < end || found.end <= found.start || !strings.Contains(text[found.start:found.end], found.source) {
				t.Fatalf("the call %q at %d to %d follows one that ends at %d", found.source, found.start, found.end, end)
			}
			end = found.end
		}
	})
}
