package search

import (
	"slices"
	"testing"
)

// FuzzSearch holds that any tool can be indexed and any query asked, with the same answer each time and no tool in it twice.
func FuzzSearch(f *testing.F) {
	f.Add("getHTTPServers_v2", "Lists cities. 日本語 İß", `{"properties":{"a":{"enum":["b",1],"items":{"description":"c"}}}}`, "get http servrs")
	f.Fuzz(func(t *testing.T, name, description, schema, query string) {
		documents := []Document{
			{Server: "files", Name: "read_file", Description: "Reads a file."},
			{Server: name, Name: name, Title: query, Description: description, Schema: []byte(schema)},
		}
		index := NewIndex(documents)
		found := index.Search(query, 5)
		if len(slices.Compact(slices.Sorted(slices.Values(found)))) != len(found) || len(found) > len(documents) ||
			!slices.Equal(found, NewIndex(documents).Search(query, 5)) {
			t.Fatalf("found %v", found)
		}
		if found := index.Search("read_file", 5); !slices.Contains(found, 0) {
			t.Fatalf("a tool is not among %v for its own name", found)
		}
	})
}
