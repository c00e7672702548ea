package jsonedit

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

// FuzzEdit makes each edit in a document and in a plain map, which must then agree.
func FuzzEdit(f *testing.F) {
	f.Add([]byte("{\n  \"a\": 1, // one\n  /* two */ \"b\": {\"c\": [],},\n}\n"), "a")
	f.Add([]byte("{\r\n\t\"a\": [1], \"a\": [\r\n\t\t2 // two\r\n\t]\r\n}"), "a")
	f.Add([]byte(`{"\u0061":null}`), "b")
	f.Add([]byte("{\n  \"d\": 1, // one\rcomment\n}\n"), "a")
	f.Add([]byte("// nothing yet"), `"`)
	f.Fuzz(func(t *testing.T, text []byte, name string) {
		d, err := Parse(bytes.Clone(text))
		if err != nil || !utf8.Valid(text) || !utf8.ValidString(name) {
			return
		}
		if len(d.Keys()) > 0 && !bytes.Equal(d.Bytes(), text) {
			t.Fatalf("with no edit it became %q", d.Bytes())
		}
		meaning := func(text []byte) (object map[string]any) {
			d, err := Parse(text)
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			decoder := json.NewDecoder(bytes.NewReader(d.Get()))
			decoder.UseNumber()
			if err := decoder.Decode(&object); err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			return object
		}
		want, path := meaning(bytes.Clone(text)), []string{name}
		check := func(edit string, err error) {
			if got := meaning(d.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s gave %q, %v; want %v", edit, d.Bytes(), err, want)
			}
		}
		if list, ok := want[name].([]any); ok {
			want[name] = append(list, "x")
			check("Append", d.Append(path, "x"))
		}
		delete(want, name)
		d.Delete(path)
		check("Delete", nil)
		want[name] = map[string]any{"b": "x"}
		check("Set", d.SetAfter([]string{name, "b"}, "x", "a"))
	})
}
