package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_]{1,43}$`)

// ownNames calls every listed tool, and returns the listed name of each of the backend's own.
func ownNames(t *testing.T, c *client) map[string]string {
	t.Helper()
	listedAs := map[string]string{}
	for name := range c.Tools() {
		if !validName.MatchString(name) {
			t.Errorf("%q is listed", name)
		}
		listedAs[works(t, c.Call(name)).Tool] = name
	}
	return listedAs
}

func TestSameToolNameInTwoBackends(t *testing.T) {
	t.Parallel()
	for name, setting := range map[string]string{"prefixed": "", "with no prefix": `prefix = ""`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			alpha, beta := healthy(t), healthy(t)
			c := connect(t, alpha.Entry("alpha", setting), beta.Entry("beta", setting))
			for _, name := range names(c) {
				works(t, c.Call(name))
			}
			equal(t, "calls to each", []int{len(alpha.Got(toolsCall)), len(beta.Got(toolsCall))}, []int{2, 2})
		})
	}
}

func TestOddNamesAreListedPlainlyAndCalledByTheirOwn(t *testing.T) {
	t.Parallel()
	own := []string{"files.read", "repo/list", "two words", "поиск", "検索", "🙂", `say "hi"`, strings.Repeat("long", 25)}
	listedAs := ownNames(t, connect(t, mcptest.NewBackend(t, script{Tools: mcptest.Named(own...)}).Entry("my-server")))
	equal(t, "tools reached", len(listedAs), len(own))
	equal(t, "the name of files.read", listedAs["files.read"], "my_server__files_read")
}

func TestCollidingNamesAreDistinctAndStable(t *testing.T) {
	t.Parallel()
	own := []string{"a.b", "a/b", "a_b", strings.Repeat("x", 60) + "1", strings.Repeat("x", 60) + "2"}
	first := ownNames(t, connect(t, mcptest.NewBackend(t, script{Tools: mcptest.Named(own...)}).Entry("alpha")))
	slices.Reverse(own)
	second := ownNames(t, connect(t, mcptest.NewBackend(t, script{Tools: mcptest.Named(own...)}).Entry("alpha")))
	equal(t, "tools reached", len(first), len(own))
	equal(t, "names when listed in reverse", second, first)
}

func TestBadSchemaIsRepairedOrLeftOut(t *testing.T) {
	t.Parallel()
	const sibling = `{"name":"fine","inputSchema":{"type":"object","properties":{"n":{"type":["integer","null"]},"type":{"const":"int"}}}}`
	const object = `{"type":"object"}`
	cases := map[string]struct{ members, want raw }{
		"missing":        {``, `{"inputSchema":` + object + `}`},
		"null":           {`,"inputSchema":null`, `{"inputSchema":` + object + `}`},
		"untyped":        {`,"inputSchema":{"properties":{}}`, `{"inputSchema":{"type":"object","properties":{}}}`},
		"nullable":       {`,"inputSchema":{"type":["object","null"],"required":null}`, `{"inputSchema":` + object + `}`},
		"int":            {`,"inputSchema":{"type":"object","properties":{"n":{"type":"int"}}}`, ""},
		"any":            {`,"inputSchema":{"type":"object","properties":{"v":true}}`, `{"inputSchema":{"type":"object","properties":{"v":{}}}}`},
		"null_members":   {`,"inputSchema":` + object + `,"description":null,"annotations":null,"outputSchema":null`, `{"inputSchema":` + object + `}`},
		"text_for_hints": {`,"inputSchema":` + object + `,"annotations":{"readOnlyHint":"true","title":"T"}`, `{"inputSchema":` + object + `,"annotations":{"title":"T"}}`},
	}
	tools := []tool{{Definition: sibling}, {Definition: `{"name":"takes_array","inputSchema":{"type":"array"}}`}}
	for name, c := range cases {
		tools = append(tools, tool{Definition: `{"name":` + mcptest.Quote(name) + c.members + `}`})
	}
	c := connect(t, mcptest.NewBackend(t, script{Tools: tools}).Entry("x"))
	listed := c.Tools()
	for name, c := range cases {
		if got := listed["x__"+name]; c.want != "" {
			equal(t, name, decode(t, got, "name"), decode(t, c.want))
		} else if got == "" || got.Get("inputSchema", "properties", "n", "type") == `"int"` {
			t.Errorf("%s: listed as %q", name, got)
		}
	}
	equal(t, "the sibling", decode(t, listed["x__fine"], "name"), decode(t, sibling, "name"))
	equal(t, "a tool that takes an array", listed["x__takes_array"], "")
	holds(t, c.Stderr(), "takes_array")
}

func TestSchemaAtTheLimitOfNestingCostsNoOtherTool(t *testing.T) {
	t.Parallel()
	const depth = 10_000 - 5 // the frame, its result, the list, the tool and its schema
	deep := `{"name":"deep","inputSchema":{"type":"object","default":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + `}}`
	b := mcptest.NewBackend(t, script{Tools: []tool{{Name: "deep", Definition: raw(deep)}, {Name: "work"}}})
	c := connect(t, b.Entry("alpha"))
	lists(t, c, "alpha__work")
	works(t, c.Call("alpha__work"))
}

func TestToolWithTwoNamesCannotPoseAsAnother(t *testing.T) {
	t.Parallel()
	twice := tool{Name: "work", Definition: `{"name":"work","inputSchema":{"type":"object"},"name":"beta__work"}`}
	c := connect(t, mcptest.NewBackend(t, script{Tools: []tool{twice}}).Entry("alpha"))
	lists(t, c, "alpha__work")
}
