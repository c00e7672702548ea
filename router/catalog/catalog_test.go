package catalog

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/proptest"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

func TestAProfileWithAPartOfOneBackend(t *testing.T) {
	t.Parallel()
	sources := []Source{sourceOf("a", offerOf("get.x", "put")), sourceOf("b", offerOf("put"))}
	var names []string
	for _, tool := range Build(Plan{Sources: sources, Only: map[string][]string{"a": {"get.*"}}}).Tools() {
		names = append(names, tool.Name)
	}
	if diff := cmp.Diff([]string{"a__get_x", "b__put"}, names); diff != "" {
		t.Error(diff)
	}
}

func same[T any](t interface{ Errorf(string, ...any) }, what string, got, want T) {
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func offerOf(names ...string) *Offer {
	var tools []wire.Raw
	for _, name := range names {
		tools = append(tools, fmt.Appendf(nil, `{"name":%s,"inputSchema":{"type":"object"}}`, []byte(wire.Quote(name))))
	}
	return NewOffer(map[wire.List][]wire.Raw{wire.Tools: tools}, nil, "")
}

func sourceOf(backend string, offer *Offer) Source {
	return Source{Def: &config.Backend{Name: backend, Prefix: backend}, Tools: offer}
}

func TestNamesAreValidDistinctAndIndependentOfOrder(t *testing.T) {
	valid := regexp.MustCompile(`^[A-Za-z0-9_]{1,43}$`)
	names := rapid.SliceOfDistinct(rapid.StringMatching(`(x{40})?[ab._/é]{1,3}`), rapid.ID)
	proptest.Check(t, func(t *rapid.T) {
		first, second := names.Draw(t, "first"), names.Draw(t, "second")
		listed := func() map[string]string {
			owners := map[string]string{}
			for _, tool := range Build(Plan{Sources: []Source{sourceOf("a-b", offerOf(first...)), sourceOf("a_b", offerOf(second...))}}).Tools() {
				if owners[tool.Name] = tool.Source.Def.Name + " " + tool.Key; !valid.MatchString(tool.Name) {
					t.Fatalf("%q is not a valid name", tool.Name)
				}
			}
			return owners
		}
		before := listed()
		slices.Reverse(first)
		same(t, "the number of names", len(before), len(first)+len(second))
		same(t, "the names in another order", listed(), before)
	})
}

func TestProfileRuleHoldsWhenTheNameGetsAHashOrARoute(t *testing.T) {
	long := strings.Repeat("x", 50) + "_drop"
	c := Build(Plan{
		Sources: []Source{sourceOf("db", offerOf("a.b", "a/b", long, "wipe", "keep"))},
		Routes:  []config.Route{{Name: "clean", Backend: "db", Tool: "wipe"}},
		Filter:  config.Filter{Deny: []string{"db__a_b", "*_drop", "db__wipe"}},
	})
	same(t, "the list", string(c.List(wire.Tools, wire.AnyClient(wire.Legacy))), `[{"name":"db__keep","inputSchema":{"type":"object"}}]`)
}

func TestDeniedToolContestsNoName(t *testing.T) {
	a, b := sourceOf("a", offerOf("search")), sourceOf("b", offerOf("search"))
	a.Def.Prefix, b.Def.Prefix = "", ""
	contested := Build(Plan{Sources: []Source{a, b}}).Tools()
	a.Def.Filter.Deny = []string{"search"}
	c := Build(Plan{Sources: []Source{a, b}})
	same(t, "the list", string(c.List(wire.Tools, wire.AnyClient(wire.Legacy))), `[{"name":"search","inputSchema":{"type":"object"}}]`)
	same(t, "whether the denied tool can be called", c.Tool(contested[0].Name) != nil, false)
	same(t, "whose the other's hashed name is", c.Tool(contested[1].Name).Source.Def.Name, "b")
	ruled := Build(Plan{Sources: []Source{a, b}, Filter: config.Filter{Deny: []string{contested[1].Name}}})
	same(t, "the tools under a profile's rule on that name", len(ruled.Tools()), 0)
}

func TestRepairs(t *testing.T) {
	const object = `"inputSchema":{"type":"object"}`
	for sent, want := range map[string]string{
		`"description":null,"annotations":null`:                                                object,
		`"inputSchema":{"type":["object","null"],"properties":[],"required":true}`:             object,
		`"inputSchema":{"type":"array"}`:                                                       "",
		`"inputSchema":{"anyOf":[{"type":"int"}]}`:                                             `"inputSchema":{"anyOf":[{}],"type":"object"}`,
		`"inputSchema":{"type":"object","properties":{"a":true,"b":"string"}}`:                 `"inputSchema":{"type":"object","properties":{"a":{},"b":{}}}`,
		`"inputSchema":{"type":"object","properties":{"a":{"required":true}}}`:                 `"inputSchema":{"type":"object","properties":{"a":{}},"required":["a"]}`,
		object + `,"annotations":{"readOnlyHint":"true","x":1}`:                                object + `,"annotations":{"x":1}`,
		object + `,"outputSchema":{}`:                                                          object,
		object + `,"outputSchema":{"type":"object","properties":{"a":{"pattern":"(?P<x>.)"}}}`: object,
		object + `,"execution":{"taskSupport":"optional"}`:                                     object,
	} {
		got := ""
		for _, tool := range NewOffer(map[wire.List][]wire.Raw{wire.Tools: {wire.Raw(`{"name":"t",` + sent + `}`)}}, nil, "").Tools {
			got = string(tool.Rest[1 : len(tool.Rest)-1])
		}
		same(t, sent, got, want)
	}
}

func TestValidToolIsListedAsSentButForWhatItsClientNeeds(t *testing.T) {
	const schema = `{ "type":"object", "properties":{"type":{"type":"array","default":{"type":"int"}},"required":{"maximum":1e400}} }`
	const output = `,"outputSchema":{"type":"array"}`
	offer := NewOffer(map[wire.List][]wire.Raw{wire.Tools: {wire.Raw(`{"name":"t","inputSchema":` + schema + output + `}`)}}, nil, "")
	c := Build(Plan{Sources: []Source{sourceOf("b", offer)}})
	list := func(revision wire.Revision, client string) string {
		return string(c.List(wire.Tools, wire.NewClient(revision, nil, wire.Raw(`{"name":"`+client+`"}`))))
	}
	same(t, "for a modern client", list(wire.Modern, "any"), `[{"name":"b__t","inputSchema":`+schema+output+`}]`)
	same(t, "for a legacy client", list(wire.Legacy, "any"), `[{"name":"b__t","inputSchema":`+schema+`}]`)
	same(t, "whether VS Code gets items", strings.Contains(list(wire.Legacy, "Visual Studio Code"), `"items":{}`), true)
}

func TestInstructionsShareTheirRoom(t *testing.T) {
	var sources []Source
	for name, size := range map[string]int{"a": 9000, "b": 100, "c": 9000} {
		sources = append(sources, sourceOf(name, &Offer{Instructions: strings.Repeat(strings.ToUpper(name), size)}))
	}
	text := Build(Plan{Sources: sources}).Instructions("ours")
	if a, c := strings.Count(text, "A"), strings.Count(text, "C"); utf8.RuneCountInString(text) > maxInstructions || strings.Count(text, "B") != 100 || min(a, c) < 1900 {
		t.Errorf("%d characters, with %d and %d of the long ones", utf8.RuneCountInString(text), a, c)
	}
}

func TestEachKindOfClientKeepsItsOwnList(t *testing.T) {
	full, short, upgraded := offerOf("plain", "asks"), offerOf("plain"), offerOf("plain", "new")
	saved := (*Saved)(nil).With(full, "all", true, backends.Eras{}).With(short, "poor", false, backends.Eras{})
	same(t, "the offers", []*Offer{saved.For("poor"), saved.For("other")}, []*Offer{short, full})
	same(t, "whether a shorter list outdates the full one", saved.IsStale("other"), false)
	same(t, "whether the same list is saved again", saved.With(short, "poor", false, backends.Eras{}) == saved, true)

	saved = saved.With(upgraded, "poor", false, backends.Eras{})
	same(t, "the offer after an upgrade", saved.For("poor"), upgraded)
	same(t, "whose lists are stale", []bool{saved.IsStale("poor"), saved.IsStale("other")}, []bool{false, true})
}

func TestSecretInAListIsNotSaved(t *testing.T) {
	const secret = `hunter2"hunter2`
	cfg, def := &config.Config{Home: t.TempDir()}, &config.Backend{Name: "db", Secrets: []string{secret}}
	store, offer := NewStore(cfg, def, ""), offerOf("as "+secret)
	if err := store.Save(ToolsHalf, &Saved{Full: offer}); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(store.paths[ToolsHalf])
	same(t, "whether the file holds the secret", strings.Contains(string(data), "hunter2"), false)
	same(t, "what is loaded", store.Load(ToolsHalf).Full, offer)
	same(t, "what is loaded without the secret", NewStore(cfg, &config.Backend{Name: "db"}, "").Load(ToolsHalf), nil)
}

// FuzzRepair checks that any tool that is kept comes out as JSON that would be kept again.
func FuzzRepair(f *testing.F) {
	f.Add(`{"name":"t","inputSchema":{"properties":{"a":{"type":"int","required":true,"items":[{"type":[]}]}}},"outputSchema":{"type":"object"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, item := range NewOffer(map[wire.List][]wire.Raw{wire.Tools: {wire.Canonical([]byte(text))}}, nil, "").Tools {
			listed := (&Entry{Item: &item, Name: "t"}).Definition()
			if len(wire.Compact(listed)) == 0 || len(wire.Compact(withItems(item.Rest))) == 0 {
				t.Fatalf("it became %s", listed)
			}
			if again := NewOffer(map[wire.List][]wire.Raw{wire.Tools: {listed}}, nil, ""); len(again.Tools) != 1 {
				t.Fatalf("%s is left out: %v", listed, again.Problems)
			}
		}
	})
}
