package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const firstListTime = 5 * time.Second

func TestLaterSessionListsAllAndStartsOnlyWhatIsCalled(t *testing.T) {
	t.Parallel()
	alpha, beta, c := pair(t, script{})
	lists(t, c, "alpha__look", "alpha__work", "beta__look", "beta__work")
	equal(t, "starts after the list", len(alpha.Starts())+len(beta.Starts()), 2)
	works(t, c.Call("alpha__work"))
	equal(t, "starts after the call", []int{len(alpha.Starts()), len(beta.Starts())}, []int{2, 1})
}

func TestFirstRunAsksBackendsInParallel(t *testing.T) {
	t.Parallel()
	var config []string
	for i := range 6 {
		config = append(config, mcptest.NewBackend(t, script{OnStart: []step{{Sleep: 2 * time.Second}}}).Entry(fmt.Sprint("b", i)))
	}
	equal(t, "tools in the first list", len(connect(t, config...).Tools()), 12)
}

func TestSilentBackendMissesTheFirstListAndIsAnnouncedLater(t *testing.T) {
	t.Parallel()
	slow := mcptest.NewBackend(t, script{OnStart: []step{{Await: "downloaded"}}})
	h := mcptest.NewHome(t, slow.Entry("alpha"), healthy(t).Entry("beta"))
	inTime := deadline(t, firstListTime)
	c := h.Connect()
	lists(t, c, "beta__look", "beta__work")
	inTime("the first list")

	told := len(c.Got(listChanged))
	slow.Open("downloaded")
	awaitList(t, c, told, "alpha__look", "alpha__work", "beta__look", "beta__work")
	works(t, c.Call("alpha__work"))
}

func TestCallWaitsForTheFirstDiscovery(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{OnStart: []step{{Sleep: time.Second}}})
	c := connect(t, b.Entry("alpha"))
	works(t, c.Call("alpha__work"))
}

func TestSearchWaitsForTheFirstDiscovery(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{OnStart: []step{{Sleep: time.Second}}, Tools: mcptest.Named("brew_coffee")})
	c := connect(t, `router.tool_mode = "search"`, b.Entry("alpha"))
	reply := c.Send(toolsCall, mcptest.CallParams("socratic_shell_search_tools", `{"query":"coffee"}`)).Wait()
	holds(t, reply.Text(), "alpha__brew_coffee")
}

func TestBackendStartedForItsToolsIsStoppedAgain(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	c := connect(t, b.Entry("alpha"))
	lists(t, c, "alpha__look", "alpha__work")
	inTime := deadline(t, 3*time.Second)
	awaitStopped(t, b)
	inTime("the stop")
	equal(t, "blocks in the next result", len(c.Call("alpha__work").Texts()), 1)
}

func TestBackendsThatCannotStartHurtNoOther(t *testing.T) {
	t.Parallel()
	dying := mcptest.NewBackend(t, script{OnStart: []step{crash}})
	c := connect(t, `backends.absent.binary = "no-such-program"`, dying.Entry("dying"), healthy(t).Entry("beta"))
	lists(t, c, "beta__look", "beta__work")
	works(t, c.Call("beta__work"))
	holds(t, c.Stderr(), "no-such-program", "dying")
}

func TestBackendAppearsWhenItIsInstalled(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	program := b.Binary
	b.Binary = filepath.Join(t.TempDir(), "server")
	c := connect(t, b.Entry("alpha"))
	lists(t, c)
	must(t, os.Symlink(program, b.Binary))
	awaitList(t, c, 0, "alpha__look", "alpha__work")
	works(t, c.Call("alpha__work"))
}

func TestUninstalledBackendIsNotListedFromTheCatalog(t *testing.T) {
	t.Parallel()
	b, link := healthy(t), filepath.Join(t.TempDir(), "server")
	must(t, os.Symlink(b.Binary, link))
	b.Binary = link
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	must(t, os.Remove(link))
	lists(t, h.Connect())
}

func TestFailureIsNotSaved(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{OnStart: []step{crash}})
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	b.Rewrite(script{})
	lists(t, h.Connect(), "alpha__look", "alpha__work")
}

func TestRacingFirstCallsShareOneStart(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{OnStart: []step{{Sleep: 200 * time.Millisecond}}})
	for _, call := range beginAll(c, 12, "alpha__work") {
		works(t, call.Wait())
	}
	equal(t, "starts in this session", len(b.Starts())-1, 1)
}

func TestStartTimeoutFailsTheWaitingCallsAndEndsTheProcess(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `start_timeout = "2s"`)
	b.Rewrite(script{OnStart: []step{mcptest.Hang}})
	inTime := deadline(t, 2*time.Second+moment)
	for _, call := range beginAll(c, 3, "alpha__work") {
		fails(t, call.Wait(), "alpha", "start_timeout")
	}
	inTime("the failure")
	awaitStopped(t, b)
}

func TestBackendOfAnyEraIsInTheFirstListOfAnyClient(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]script{
		"exits on an early request": {Early: mcptest.Quit},
		"ignores an early request":  {Early: mcptest.Ignore},
		"oldest":                    {Revision: "2024-11-05"},
		"modern":                    {Era: mcptest.Modern},
		"both":                      {Era: mcptest.BothEras},
	} {
		for era, meta := range map[string]raw{"legacy": "", "modern": mcptest.ModernMeta} {
			t.Run(name+"/"+era+" client", func(t *testing.T) {
				t.Parallel()
				h := mcptest.NewHome(t, mcptest.NewBackend(t, s).Entry("alpha"))
				inTime := deadline(t, firstListTime)
				c := h.Serve()
				if meta == "" {
					c.Initialize("mcptest")
				}
				equal(t, "tools", len(c.Send(toolsList, "{"+meta+"}").Wait().Result.Get("tools").Items()), 2)
				inTime("the first list")
				works(t, c.Send(toolsCall, mcptest.CallParams("alpha__work", "{}", meta)).Wait())
			})
		}
	}
}

func TestEveryPageIsReadOnce(t *testing.T) {
	t.Parallel()
	for name, last := range map[string]raw{"no cursor": "", "null": "null", "empty": `""`, "seen before": `"1"`, "back to the start": `"0"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := mcptest.NewBackend(t, script{Tools: mcptest.Named("a", "b", "c", "d", "e"), PageSize: 2, LastCursor: last})
			lists(t, connect(t, b.Entry("x")), "x__a", "x__b", "x__c", "x__d", "x__e")
			if reads := len(b.Got(toolsList)); reads > 4 {
				t.Errorf("three pages took %d reads", reads)
			}
		})
	}
}

func TestBackendChangesItsTools(t *testing.T) {
	t.Parallel()
	for name, era := range map[string]mcptest.Era{"legacy": mcptest.Legacy, "modern": mcptest.Modern} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, c := single(t, script{Era: era})
			works(t, c.Call("alpha__work"))
			b.Await(toolsList, 2)
			works(t, c.Call("alpha__work"))
			b.Rewrite(script{Era: era, Tools: mcptest.Named("work", "new")})
			works(t, c.Call("alpha__work", announce))
			awaitList(t, c, 0, "alpha__new", "alpha__work")
			works(t, c.Call("alpha__new"))
			refused(t, c.Call("alpha__look"), "-32602")
		})
	}
}

func TestStormsOfListChangedAreMerged(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]script{
		"a burst":          {Tools: []tool{{Name: "work", Steps: []step{{Notify: listChanged, Times: 500}}}}},
		"after every list": {AfterList: []step{announce}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, c := single(t, s)
			before, began := len(b.Got(toolsList)), time.Now()
			works(t, c.Call("alpha__work"))
			time.Sleep(2 * time.Second) // over which the reads are counted
			if reads, most := len(b.Got(toolsList))-before, 2+5*time.Since(began).Seconds(); float64(reads) > most {
				t.Errorf("%d reads in %v", reads, time.Since(began))
			}
			equal(t, "changes announced to the client", len(c.Got(listChanged)), 0)
		})
	}
}

func TestFirstCallDoesNotWaitForASilentBackendThatMightHaveTheName(t *testing.T) {
	t.Parallel()
	silent, slow := mcptest.NewBackend(t, script{OnStart: []step{mcptest.Hang}}), mcptest.NewBackend(t, script{OnStart: []step{{Await: "go"}}})
	c := connect(t, silent.Entry("alpha", `prefix = ""`), slow.Entry("beta"))
	call := c.Begin("beta__work")
	answers(t, c)
	slow.Open("go")
	works(t, call.Wait())

	inTime := deadline(t, 5*time.Second)
	refused(t, c.Call("beta__no_such_tool"), "-32602")
	inTime("the refusal")
}
