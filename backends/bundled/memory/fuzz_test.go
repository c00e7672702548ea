package memory

import (
	"bytes"
	"strings"
	"testing"
)

// FuzzDecode holds that whatever is imported can be exported, and imported again unchanged.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"content": " Use tabs ", "tags": ["A", "a"], "recorded": "2026-03-01 09:30:00+0100", "uses": 2}` + "\n" + `{"content":"é"}`))
	f.Add([]byte(`[{"content": "a", "scope": "global", "recorded": "2026-03-01"}, {"content": "b", "project": "/shop"}]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		notes, err := Decode(bytes.NewReader(text))
		if err != nil {
			return
		}
		var first, second bytes.Buffer
		if err := Encode(&first, notes); err != nil {
			t.Fatal(err)
		}
		if err := Encode(&second, must(Decode(bytes.NewReader(first.Bytes())))); err != nil || first.String() != second.String() {
			t.Fatalf("%s came back as %s, %v", &first, &second, err)
		}
	})
}

// FuzzQuery holds that nothing in a query is taken for the index's own syntax.
func FuzzQuery(f *testing.F) {
	f.Add(`"tabs" OR NEAR(a* -b) terms:^c`)
	f.Add("parseHTTPDate 日本語 cafe\u0301 \x00\xff C++")
	store := Open(f.TempDir(), f.TempDir())
	f.Cleanup(func() { store.Close() })
	must(store.Import(f.Context(), must(Decode(strings.NewReader(`{"content": "Use tabs in parseHTTPDate"} {"content": "日本語 café"}`)))))
	f.Fuzz(func(t *testing.T, query string) {
		if notes, err := store.Recall(t.Context(), query, 1); err != nil || len(notes) > 1 {
			t.Fatalf("Recall gave %v, %v", notes, err)
		}
		if _, err := store.Search(t.Context(), "tabs "+query, 1); err != nil {
			t.Fatal(err)
		}
	})
}
