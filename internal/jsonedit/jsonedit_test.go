package jsonedit

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/socratic-shell/socratic-shell/internal/proptest"
)

func path(dotted string) []string { return strings.Split(dotted, ".") }

func TestEdits(t *testing.T) {
	t.Parallel()
	set := func(p string, v any) func(*Document) error {
		return func(d *Document) error { return d.Set(path(p), v) }
	}
	remove := func(p string) func(*Document) error { return func(d *Document) error { d.Delete(path(p)); return nil } }
	add := func(p string, v any) func(*Document) error {
		return func(d *Document) error { return d.Append(path(p), v) }
	}
	for _, c := range []struct {
		name, before string
		edit         func(*Document) error
		after        string
	}{
		{"empty file", "", set("a.b", 1), "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{"only a comment", "// hi", set("a", 1), "// hi\n{\n  \"a\": 1\n}\n"},
		{"comment at the end", "{}// hi", set("a", 1), "{\n  \"a\": 1\n}// hi"},
		{"one line", `{"a":1}`, set("b", []int{1, 2}), `{"a":1,"b":[1,2]}`},
		{"tabs and CRLF", "{\r\n\t\"a\": 1\r\n}", set("b.c", "<&>"), "{\r\n\t\"a\": 1,\r\n\t\"b\": {\r\n\t\t\"c\": \"<&>\"\r\n\t}\r\n}"},
		{"comment stays on its line", "{\n  \"a\": 1 // one\n}", set("b", 2), "{\n  \"a\": 1, // one\n  \"b\": 2\n}"},
		{"trailing comma", "{\n  \"a\": 1,\n}", set("b", 2), "{\n  \"a\": 1,\n  \"b\": 2,\n}"},
		{"null parent", `{"a":null}`, set("a.b", 2), `{"a":{"b":2}}`},
		{"replace the last of two", `{"a":1,"a": /*x*/ 2}`, set("a", 3), `{"a":1,"a": /*x*/ 3}`},
		{"after a sibling", "{\n  \"a\": 1,\n  \"c\": 3\n}", func(d *Document) error { return d.SetAfter(path("b"), 2, "a") }, "{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3\n}"},
		{"append inline", "{\n  \"a\": [1]\n}", add("a", 2), "{\n  \"a\": [1, 2]\n}"},
		{"set inline", "{\n  \"a\": {\"b\": 1}\n}", set("a.b", []int{1, 2}), "{\n  \"a\": {\"b\": [1,2]}\n}"},
		{"append to empty", "{\n  \"a\": []\n}", add("a", 2), "{\n  \"a\": [\n    2\n  ]\n}"},
		{"delete keeps comments", "{\n  // one\n  \"a\": 1,\n  \"b\": 2\n}", remove("a"), "{\n  // one\n  \"b\": 2\n}"},
		{"delete the last", "{\n  \"a\": 1, // one\n  \"b\": 2\n}", remove("b"), "{\n  \"a\": 1 // one\n}"},
		{"delete both of two", `{"a":1, "b":2, "\u0061":3}`, remove("a"), `{"b":2}`},
		{"delete nothing", `{"a":1}`, remove("a.b.c"), `{"a":1}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			d, err := Parse([]byte(c.before))
			if err != nil {
				t.Fatal(err)
			}
			if err := c.edit(d); err != nil {
				t.Fatal(err)
			}
			if got := string(d.Bytes()); got != c.after {
				t.Errorf("got\n%q\nwant\n%q", got, c.after)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":   "line 3",
		`{"a": hunter2}`:           "column 7: not a JSON value",
		"[]":                       "no JSON object",
		strings.Repeat("[", 1<<20): "nested",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

// Whatever stands between the tokens, edits mean what they mean on a map, and no comment is lost.
func TestEditsUnderAnyLayout(t *testing.T) {
	t.Parallel()
	gap := rapid.SampledFrom([]string{"", " ", "\n  ", "\r\n\t", " // note\n", "/* note */", " /* note\n */ ", "\n\n// note\n  "})
	key := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	proptest.Check(t, func(t *rapid.T) {
		want := map[string]int{}
		var items []string
		for _, k := range rapid.SliceOfDistinct(key, rapid.ID).Draw(t, "keys") {
			want[k] = 0
			items = append(items, gap.Draw(t, "gap")+`"`+k+`": 0`)
		}
		text := "{" + strings.Join(items, ",")
		if len(items) > 0 && rapid.Bool().Draw(t, "comma") {
			text += ","
		}
		text += gap.Draw(t, "gap") + "}"
		d, err := Parse([]byte(text))
		if err != nil || string(d.Bytes()) != text {
			t.Fatalf("does not survive reading: %v", err)
		}
		for i, k := range rapid.SliceOfN(key, 1, 6).Draw(t, "edits") {
			if rapid.Bool().Draw(t, "delete") {
				delete(want, k)
				d.Delete([]string{k})
			} else {
				want[k] = i
				err = d.SetAfter([]string{k}, i, key.Draw(t, "sibling"))
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		edited := string(d.Bytes())
		if d, err = Parse([]byte(edited)); err != nil {
			t.Fatalf("%q: %v", edited, err)
		}
		got := map[string]int{}
		if err := json.Unmarshal(d.Get(), &got); err != nil || !cmp.Equal(got, want) || strings.Count(edited, "note") != strings.Count(text, "note") {
			t.Fatalf("%q became %q, want %v", text, edited, want)
		}
	})
}

func TestBracketsInTextAreNoNesting(t *testing.T) {
	t.Parallel()
	open := strings.Repeat("[", 2*maxDepth)
	if _, err := Parse([]byte(`{"log": "\"` + open + `", /* " ` + open + ` */ "a": 1} // ` + open)); err != nil {
		t.Error(err)
	}
	if _, err := Parse([]byte(`{/* " */ "a\\": ` + open)); err == nil || !strings.Contains(err.Error(), "nested") {
		t.Errorf("got %v", err)
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	if _, err := Parse([]byte(nested(maxDepth))); err != nil {
		t.Error(err)
	}
	for text, want := range map[string]string{nested(maxDepth + 1): "nested", "{" + strings.Repeat(",", maxValues): "values"} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestEditsOfALargeObject(t *testing.T) {
	t.Parallel()
	d, _ := Parse(nil)
	for i := range 100 {
		if err := d.SetAfter([]string{strconv.Itoa(i)}, i, "0"); err != nil {
			t.Fatal(err)
		}
	}
	d.Delete([]string{"50"})
	for i := range 100 {
		if key := strconv.Itoa(i); d.Has(key) != (i != 50) || i != 50 && string(d.Get(key)) != key {
			t.Errorf("%s is %s", key, d.Get(key))
		}
	}
}
