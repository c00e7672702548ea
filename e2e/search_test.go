package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const (
	searchTools  = "socratic_shell_search_tools"
	callReadOnly = "socratic_shell_call_read_only_tool"
	callAny      = "socratic_shell_call_tool"
	readResult   = "socratic_shell_read_result"
	searchMode   = "[router]\ntool_mode = \"search\"\n"
)

func callWith(c *client, name string, arguments raw) frame {
	return c.Send(toolsCall, mcptest.CallParams(name, arguments)).Wait()
}

func found(t *testing.T, c *client, query string) (names []string) {
	t.Helper()
	reply := callWith(c, searchTools, `{"query":`+mcptest.Quote(query)+`}`)
	equal(t, "the text", decode(t, raw(reply.Text())), decode(t, reply.Result.Get("structuredContent")))
	for _, tool := range reply.Result.Get("structuredContent", "tools").Items() {
		equal(t, "the schema's type", tool.Get("inputSchema", "type").Text(), "object")
		names = append(names, tool.Get("name").Text())
	}
	return names
}

func TestSearchModeListsLittleAndStartsNothing(t *testing.T) {
	t.Parallel()
	tools := mcptest.Named("send_invoice", "remember")
	for i := range 3000 {
		tools = append(tools, tool{Name: fmt.Sprint("filler", i)})
	}
	b := mcptest.NewBackend(t, script{Tools: tools})
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha"), searchMode, "[tools]\nremember = \"alpha\"\n"), b)
	c := h.Connect()

	lists(t, c, callReadOnly, callAny, "socratic_shell_remember", searchTools)
	if size := len(c.Send(toolsList, "").Wait().Result); size > 4000 {
		t.Errorf("the list has %d bytes", size)
	}
	equal(t, "what was found", found(t, c, "sending invoices"), []string{"alpha__send_invoice"})
	holds(t, h.Run("tools", "--search", "sending invoices"), "alpha__send_invoice")
	equal(t, "the starts", len(b.Starts()), 1)
}

func TestCallersObeyTheRules(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{Tools: []tool{{Name: "read_note", ReadOnly: true}, {Name: "write_note"}, {Name: "drop_note"}, {Name: "burn_note"}}})
	h := mcptest.NewHome(t, b.Entry("alpha", `deny = ["drop_*"]`), searchMode, "[profiles.safe]\ndeny = [\"alpha__burn_note\"]\n")
	c := h.Connect("--profile", "safe")

	equal(t, "how many were found", len(found(t, c, "note")), 2)
	fails(t, callWith(c, callReadOnly, `{"name":"alpha__write_note"}`), "read-only", callAny)
	fails(t, callWith(c, callReadOnly, `{"name":"`+callAny+`","arguments":{"name":"alpha__write_note"}}`), searchTools)
	fails(t, callWith(c, callAny, `{"name":"alpha__drop_note"}`), "unknown tool")
	fails(t, callWith(c, callAny, `{"name":"alpha__burn_note"}`), "unknown tool")
	fails(t, callWith(c, callAny, `{"name":"alpha__wirte_note"}`), "alpha__write_note")
	fails(t, callWith(c, callAny, `{"name":"alpha__write_note","arguments":"{}},\"name\":\"drop_note\""}`), "as an object")
	equal(t, "the calls that got through", len(b.Got(toolsCall)), 0)

	equal(t, "the arguments", works(t, callWith(c, callReadOnly, `{"name":"alpha__read_note","arguments":{"n":9007199254740993}}`)).Arguments, `{"n":9007199254740993}`)
	equal(t, "arguments given as a string", works(t, callWith(c, callAny, `{"name":"alpha__write_note","arguments":"{\n\"n\": 1}"}`)).Arguments, `{"n":1}`)
}

func TestReadOnlyCallerRefusesAToolThatAnUpgradeMadeOtherwise(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	c := prime(t, mcptest.NewHome(t, b.Entry("alpha"), searchMode), b).Connect()
	b.Rewrite(script{Tools: mcptest.Named("look")})
	fails(t, callWith(c, callReadOnly, `{"name":"alpha__look"}`), "read-only")
	equal(t, "the calls that got through", len(b.Got(toolsCall)), 0)
}

func TestResultOverMaxResultSizeCanBeReadAndSearched(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, b.Entry("alpha", `max_result_size = "2KB"`), "[tools]\nroomy = { backend = \"alpha\", tool = \"look\", max_result_size = \"1MB\" }\n")
	c := h.Connect()
	whole := "first " + strings.Repeat("größe ", 5000) + "NEEDLE last"
	equal(t, "a result within the tool's own limit", c.Call("socratic_shell_roomy", step{Text: whole}).Text(), whole)

	short := c.Call("alpha__work", step{Text: whole})
	if short.Failed() || len(short.Result) > 2000 {
		t.Fatalf("want a short result, got %s", short)
	}
	holds(t, short.Text(), "first größe")
	where := regexp.MustCompile(`file (\S+) and \S+ with id ("\S+")`).FindStringSubmatch(short.Text())
	saved, err := os.ReadFile(where[1])
	must(t, err)
	equal(t, "the file", string(saved), whole)

	id := `{"id":` + raw(where[2])
	holds(t, callWith(c, readResult, id+`,"search":"needle"}`).Text(), "NEEDLE last")
	var read string
	for offset := "0"; ; {
		piece, rest, _ := strings.Cut(callWith(c, readResult, id+`,"length":9999,"offset":`+raw(offset)+`}`).Text(), "\n[")
		_, next, more := strings.Cut(rest, "offset ")
		if read, offset = read+piece, strings.TrimSuffix(next, ".]"); !more {
			break
		}
	}
	equal(t, "what was read in pieces", read, whole)
	fails(t, callWith(c, readResult, `{"id":"../socratic.toml"}`), "no saved result")
	fails(t, callWith(h.Connect(), readResult, id+`}`), "no saved result")
}
