package tomledit

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

type server struct {
	Command string            `toml:"command"`
	Args    []string          `toml:"args,omitempty"`
	Env     map[string]string `toml:"env"`
}

type change func([]byte) ([]byte, error)

func set(path string, value any) change {
	return func(text []byte) ([]byte, error) { return Set(text, value, strings.Split(path, "/")...) }
}

func del(path string) change {
	return func(text []byte) ([]byte, error) { return Delete(text, strings.Split(path, "/")...) }
}

func add(item string) change {
	return func(text []byte) ([]byte, error) { return AddItem(text, item, "l") }
}

func remove(item string) change {
	return func(text []byte) ([]byte, error) { return RemoveItem(text, item, "l") }
}

func TestEdits(t *testing.T) {
	t.Parallel()
	x := server{Command: "x"}
	for _, test := range []struct {
		before string
		change change
		after  string
		undo   change // if it gives back every byte
	}{
		{"a  =  1 # why\n", set("a", "b\"\\"), "a  =  \"b\\\"\\\\\" # why\n", set("a", 1)},
		{"a = 'same'\n", set("a", "same"), "a = 'same'\n", nil},
		{"# top\n[t]\n", set("a", true), "a = true\n# top\n[t]\n", del("a")},
		{"[t] # c\n[u]\n", set("t/a", 1), "[t] # c\na = 1\n[u]\n", del("t/a")},
		{"[t]\n  a = 1 # c\n\n[t.u]\n", set("t/b", 2), "[t]\n  a = 1 # c\n  b = 2\n\n[t.u]\n", del("t/b")},
		{"a = 1\n", set("s/new one", x), "a = 1\n\n[s.\"new one\"]\ncommand = \"x\"\n", del("s")},
		{"a = 1\n#", set("s/n", x), "a = 1\n#\n\n[s.n]\ncommand = \"x\"", del("s/n")},
		{"a = 1\n\n", set("s/n", x), "a = 1\n\n\n[s.n]\ncommand = \"x\"\n", del("s/n")},
		{"[s.a]\nk = 1\n# k = 2\n\n# z\n[z]\n", set("s/n", x), "[s.a]\nk = 1\n# k = 2\n\n[s.n]\ncommand = \"x\"\n\n# z\n[z]\n", del("s/n")},
		{"[s.a]\n# z\n[z]\n", set("s/n", x), "[s.a]\n\n[s.n]\ncommand = \"x\"\n# z\n[z]\n", del("s/n")},
		{"[s.a]\n", set("s/k", 1), "[s.a]\n\n[s]\nk = 1\n", nil},
		{"[s]\na = {}\n[z]\n", set("s/n", x), "[s]\na = {}\nn = { command = \"x\" }\n[z]\n", del("s/n")},
		{"s.a.k = 1\nz = 1\n", set("s/a/j", 2), "s.a.k = 1\ns.a.j = 2\nz = 1\n", del("s/a/j")},
		{"s = { a = 1 }\n", set("s/b/c", 2), "s = { a = 1, b.c = 2 }\n", del("s/b")},
		{"s = {}\n", set("s/b", 2), "s = { b = 2 }\n", del("s/b")},
		{"s = {\n  a = 1, # c\n}\n", set("s/b", 2), "s = {\n  a = 1, # c\n  b = 2,\n}\n", del("s/b")},
		{"[s]\n# c\ncommand = 'y' # d\nold = 1\n", set("s", server{"x", []string{}, map[string]string{"B": "", "A": ""}}),
			"[s]\n# c\ncommand = \"x\" # d\nargs = []\nenv = { A = \"\", B = \"\" }\n", nil},
		{"[s.a]\nk = [\n 1,\n]\n# kept\n[z]\nk = 1\n[s.a.env]\nA = '''\n[z]\n'''\n[[s.a.l]]\n[[s.a.l]]\nk = 1\n", del("s/a"), "# kept\n[z]\nk = 1\n", nil},
		{"s = { a = 1, b = { c = 1 }, d = 3 }\n", del("s/b"), "s = { a = 1, d = 3 }\n", nil},
		{"a = 1\n", del("absent/key"), "a = 1\n", nil},
		{"l = []\n", add("a"), "l = [\"a\"]\n", remove("a")},
		{"l = ['a']\n", add("b"), "l = ['a', \"b\"]\n", remove("b")},
		{"l = ['a']\n", add("a"), "l = ['a']\n", nil},
		{"l = [\n\t'a', # c\n]\n", add("b"), "l = [\n\t'a', # c\n\t\"b\",\n]\n", remove("b")},
		{"l = ['a', 'b', 'a']\n", remove("a"), "l = ['b']\n", nil},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			before, after := strings.ReplaceAll(test.before, "\n", end), strings.ReplaceAll(test.after, "\n", end)
			got, err := test.change([]byte(before))
			if string(got) != after || err != nil {
				t.Errorf("%q became %q (%v), want %q", before, got, err, after)
			} else if test.undo != nil {
				if got, err := test.undo(got); string(got) != before || err != nil {
					t.Errorf("%q was undone to %q (%v), want %q", after, got, err, before)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for text, change := range map[string]change{
		"a = 1":     set("a/b", 1),
		"[[a]]":     set("a/b", 1),
		"a = ":      set("b", 1),
		"b = 1":     set("a", nil),
		"l = 1":     add("a"),
		"l = [[1]]": add("a"),
	} {
		if got, err := change([]byte(text)); err == nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

var seeds = []string{
	"a = 1\n[s.a]\nk = 'v' # c\nl = ['x', \"y\"]\n[s.b.env]\nA = 1.5\n",
	"s = { a = { k = true }, b.c = [] }\r\n[[t]]\r\n[t.u]\r\n[[t]]",
	"[s]\na.k = 0x10\n[s.a.deep]\n'q r' = '''\nx'''",
	"[s.a]\n[s]\n[s]", "s.a = 1\n[s]", "s = {}\n[s.a]", "[s.a.b]\n[s]\na.c = 1", "s = []\n[[s]]",
}

// FuzzParse holds the tree against another parser.
func FuzzParse(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, err := Parse([]byte(text))
		var theirs map[string]any
		if err != nil || toml.Unmarshal([]byte(text), &theirs) != nil || hasTime(root) {
			return
		}
		want, err := json.Marshal(theirs)
		if err != nil {
			return // nan or inf
		}
		got, err := root.MarshalJSON()
		var a, b any
		if err != nil || json.Unmarshal(got, &a) != nil || json.Unmarshal(want, &b) != nil || !reflect.DeepEqual(a, b) {
			t.Errorf("got %s (%v), want %s", got, err, want)
		}
	})
}

func hasTime(root *Node) bool {
	return lastOf(root, func(n *Node) bool { return n.Kind == Time }) != nil
}

// FuzzEdit wants every edit of a valid document to succeed. That it touches nothing else, edit checks itself.
func FuzzEdit(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, err := Parse([]byte(text))
		if err != nil || toml.Unmarshal([]byte(text), new(map[string]any)) != nil || root.Get("s") != nil && root.Get("s").Kind != Table {
			return
		}
		edited, err := Set([]byte(text), server{Command: "x"}, "s", "a")
		if err != nil {
			t.Fatal(err)
		}
		if root, _ = Parse(edited); len(root.Get("s", "a").Items) != 1 || root.Get("s", "a", "command").Text != "x" {
			t.Fatalf("set gave %q", edited)
		}
		if edited, err = Delete([]byte(text), "s", "a"); err != nil {
			t.Fatal(err)
		}
		if root, _ = Parse(edited); root.Get("s", "a") != nil {
			t.Fatalf("delete gave %q", edited)
		}

		keys, tables := []string{"new2", "new1"}, map[string]server{"new1": {Command: "1"}, "new2": {Command: "2"}}
		if root.Get("s", "new1") != nil || root.Get("s", "new2") != nil {
			return
		}
		oneByOne, _ := Set([]byte(text), tables["new2"], "s", "new2")
		oneByOne, _ = Set(oneByOne, tables["new1"], "s", "new1")
		if edited, err = AddTables([]byte(text), []string{"s"}, keys, tables); err != nil || !bytes.Equal(edited, oneByOne) {
			t.Fatalf("adding both gave %q (%v), and one by one %q", edited, err, oneByOne)
		}
		if edited, err = DeleteKeys(edited, []string{"s"}, append(keys, "a")); err != nil {
			t.Fatal(err)
		}
		if root, _ = Parse(edited); root.Get("s", "a") != nil || root.Get("s", "new1") != nil || root.Get("s", "new2") != nil {
			t.Fatalf("deleting three gave %q", edited)
		}
	})
}

func TestRedefinitions(t *testing.T) {
	t.Parallel()
	for _, text := range seeds[3:] {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), "already defined on line") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
