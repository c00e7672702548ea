package e2e

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// padded returns arguments of about this size.
func padded(size int) raw { return raw(`{"pad":"` + strings.Repeat("x", size) + `"}`) }

func TestNoiseOnABackendsStdoutIsSkippedAndLogged(t *testing.T) {
	t.Parallel()
	noise := "Welcome to the banner\n\n\r\n[INFO] {ready\n42\n[1]\n\xff\xfe\n"
	for id := range 10 { // one of them is the call's own
		noise += fmt.Sprintf(`{"id":%d,"level":"info"}`+"\n"+`{"id":%[1]d,"result":"logged"}`+"\n", id)
	}
	b := mcptest.NewBackend(t, script{OnStart: []step{{Stdout: noise}}})
	h := mcptest.NewHome(t, b.Entry("alpha"))
	c := h.Connect()
	works(t, c.Call("alpha__work", step{Stdout: noise}))
	mcptest.Eventually(t, "the banner is logged", func() bool { return strings.Contains(c.Stderr()+allWritten(t, h), "Welcome to the banner") })
}

// allWritten returns the text of every file that the program has made in a home.
func allWritten(t *testing.T, h *mcptest.Home) string {
	var all []byte
	for _, path := range written(t, h) {
		text, _ := os.ReadFile(path)
		all = append(all, text...)
	}
	return string(all)
}

func TestFramesEndInCRLFAndComeInPieces(t *testing.T) {
	t.Parallel()
	const text = "🙂é検🙂é検🙂"
	_, c := single(t, script{CRLF: true, Trickle: true})
	call := c.Expect("1")
	line := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + string(mcptest.CallParams("alpha__work", mcptest.Do(step{Text: text}))) + "}\r\n"
	for i := range len(line) {
		c.Write(line[i : i+1])
		time.Sleep(100 * time.Microsecond)
	}
	equal(t, "the text", call.Wait().Text(), text)
}

func TestBadFrameFromTheClientFailsOnlyItself(t *testing.T) {
	t.Parallel()
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	}
	b := healthy(t)
	c := connect(t, `router.max_message_size = "100KB"`, b.Entry("alpha", `deny = ["work"]`))
	for _, bad := range []struct {
		name, line string
		id, code   raw
	}{
		{"not JSON", "hello", "", "-32700"},
		{"not an object", `"hello"`, "", "-32600"},
		{"an object for an id", `{"jsonrpc":"2.0","id":{},"method":"ping"}`, "", "-32600"},
		{"no method", `{"jsonrpc":"2.0","id":1}`, "1", "-32600"},
		{"an unknown method", `{"jsonrpc":"2.0","id":1,"method":"tools/polish"}`, "1", "-32601"},
		{"no params", `{"jsonrpc":"2.0","id":1,"method":"tools/call"}`, "1", "-32602"},
		{"an unknown tool", call(`{"name":"alpha__none"}`), "1", "-32602"},
		{"two names", call(`{"name":"alpha__look","name":"work"}`), "1", "-32600"},
		{"a name in two cases", call(`{"name":"alpha__look","Name":"work"}`), "1", "-32600"},
		{"too deep", call(`{"name":"alpha__look","arguments":{"a":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `}}`), "1", "-32700"},
		{"too large", call(`{"name":"alpha__look","arguments":` + string(padded(200_000)) + `}`), "1", "-32600"},
	} {
		replies := len(c.Got(""))
		c.Expect("1")
		c.Write(bad.line + "\n")
		reply := c.Await("", replies+1)
		equal(t, bad.name, []raw{reply.ID, reply.Error.Get("code")}, []raw{bad.id, bad.code})
	}
	works(t, c.Call("alpha__look"))
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 1)
}

func TestErrorAboutAnUnreadableRequestHasANullIDOnlyInOlderRevisions(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, "[backends]")
	for revision, id := range map[raw]raw{"2025-06-18": "null", legacyEra: ""} {
		c := h.Serve()
		c.Send("initialize", `{"protocolVersion":"`+revision+`"}`).Wait()
		c.Write("hello\n")
		equal(t, "the id in "+string(revision), c.Await("", 2).ID, id)
	}
}

func TestBundledBackendsOutliveWhatTheyCannotRead(t *testing.T) {
	t.Parallel()
	nested := func(depth int) raw { // the envelope, the params and the arguments are three levels
		return raw(`{"a":` + strings.Repeat("[", depth-3) + strings.Repeat("]", depth-3) + `}`)
	}
	h := mcptest.NewHome(t)
	direct := mcptest.Dial(t, h.Command("memory"))
	direct.Initialize("direct")
	direct.Write("hello\n" + `{"jsonrpc":"2.0","error":{"code":1,"message":"no id"}}` + "\n")
	refused(t, direct.Await("", 2), "-32700")
	if !mcptest.Race() { // which would make it take seconds
		holds(t, string(direct.Send(toolsCall, mcptest.CallParams("memory_search", padded(16<<20))).Wait().Error), "16 MiB")
	}
	for name, c := range map[string]*client{"memory_search": direct, "socratic_shell_project_setup": h.Connect()} {
		holds(t, string(c.Send(toolsCall, mcptest.CallParams(name, nested(1001))).Wait().Error), "depth of 1000")
		reply := c.Send(toolsCall, mcptest.CallParams(name, nested(1000))).Wait()
		fails(t, reply, "additional properties")
		equal(t, "the texts, none of which tells of a restart", len(reply.Texts()), 1)
	}
}

func TestBareCRSmugglesNoSecondRequest(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	inner := `{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"work"}}`
	works(t, c.Send(toolsCall, mcptest.CallParams("alpha__look", raw("{\"a\":\r"+inner+"\r}"))).Wait())
	if line := b.Await(toolsCall, 1).Line; strings.Contains(string(line), "\r") {
		t.Errorf("the backend got %q", line)
	}
}

func TestLargeMessagesPassWhole(t *testing.T) {
	_, c := single(t, script{})
	for _, size := range []int{100_000, 12_000_000} {
		equal(t, "the result's size", len(c.Call("alpha__work", step{Size: size}).Text()), size)
	}
	arguments := padded(3_000_000)
	if got := works(t, c.Send(toolsCall, mcptest.CallParams("alpha__work", arguments)).Wait()).Arguments; got != arguments {
		t.Errorf("the backend got %d bytes of %d", len(got), len(arguments))
	}
}

func TestResultPastALimitFailsItsOwnCall(t *testing.T) {
	t.Parallel()
	c := connect(t, `router.max_message_size = "100KB"`, healthy(t).Entry("alpha"))
	pid := works(t, c.Call("alpha__work")).Pid
	fails(t, c.Call("alpha__work", step{Size: 300_000}), "alpha", "max_message_size")
	deep := raw(`{"content":[],"a":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + `}`)
	fails(t, c.Call("alpha__work", step{Result: deep}), "alpha", "depth")
	equal(t, "the next call's process", works(t, c.Call("alpha__work")).Pid, pid)
}

func TestStderrIsAlwaysDrained(t *testing.T) {
	_, c := single(t, script{})
	lines, endless := strings.Repeat("x", 999)+"\n", strings.Repeat("y", 1000)
	works(t, c.Call("alpha__work", step{Stderr: lines, Times: 4000}, step{Stderr: endless, Times: 4000}))
	reply := c.Call("alpha__work", crash)
	fails(t, reply, "out of cheese")
	if size := len(reply.Text()); size > 20_000 {
		t.Errorf("the failure result has %d bytes", size)
	}
}

func TestBackendThatStopsReadingHoldsUpNobody(t *testing.T) {
	_, _, c := pair(t, script{}, `timeout = "1s"`)
	works(t, c.Call("alpha__work", step{Deaf: true}))
	var stuck []*mcptest.Pending
	for range 4 {
		stuck = append(stuck, c.Send(toolsCall, mcptest.CallParams("alpha__work", padded(1_000_000))))
	}
	inTime := deadline(t, time.Second+moment)
	works(t, c.Call("beta__work"))
	for _, call := range stuck {
		fails(t, call.Wait(), "alpha")
	}
	inTime("the timeout")
}

func TestClientThatStopsReadingCostsBoundedMemory(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the router's peak memory is read from /proc")
	}
	megabytes := 400
	if mcptest.Race() {
		megabytes = 40 // enough to fill the queue; the detector reads too slowly for more
	}
	b, c := single(t, script{})
	before := peakMemory(t, c.Process.Pid)
	resume := c.Pause()
	call := withToken(c, "1", "alpha__work", step{Progress: strings.Repeat("x", 50_000), Times: 20 * megabytes}, step{Text: "done"}, step{Note: "sent"})
	mcptest.Eventually(t, "the backend has sent it all", func() bool { return len(b.Notes()) == 1 })
	if grown := peakMemory(t, c.Process.Pid) - before; grown > 250e6 {
		t.Errorf("the router grew by %d MB", grown/1e6)
	}
	resume()
	equal(t, "the result", call.Wait().Text(), "done")
	if got := len(c.Got(progress)); got == 20*megabytes {
		t.Error("no progress was dropped")
	}
}

func peakMemory(t *testing.T, pid int) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kB int
	_, err = fmt.Sscan(rest, &kB)
	must(t, err)
	return kB << 10
}

func TestBatchOfAnOldClientIsAnswered(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{})
	ping, call := c.Expect("1"), c.Expect("2")
	c.Write(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"alpha__work"}}]` + "\n")
	equal(t, "the answer to ping", ping.Wait().Result, "{}")
	works(t, call.Wait())
}

func TestUnreadStderrOfTheRouterHoldsUpNoCall(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	unread, full, err := os.Pipe()
	must(t, err)
	defer unread.Close()
	defer full.Close()
	must(t, full.SetWriteDeadline(time.Now().Add(100*time.Millisecond)))
	_, _ = full.Write(make([]byte, 2<<20)) // until the pipe takes no more
	cmd := mcptest.NewHome(t, `backends.absent.binary = "no-such-program"`, b.Entry("alpha")).Command("serve")
	cmd.Stderr = full
	c := mcptest.Dial(t, cmd)
	c.Initialize("mcptest")
	fails(t, c.Call("alpha__work", crash), "alpha")
	works(t, c.Call("alpha__work"))
	c.Close()
}

func TestSmallMaxMessageSizeDoesNotShortenTheQueues(t *testing.T) {
	const size, calls = 150_000, 12
	b, c := single(t, script{Serial: true}, "[router]", `max_message_size = "200KB"`)
	resume := c.Pause()
	pending := []*mcptest.Pending{c.Begin("alpha__work", step{Await: "go"}, step{Size: size})}
	b.Await(toolsCall, 1)
	for range calls {
		pending = append(pending, c.Begin("alpha__work", step{Note: strings.Repeat("x", size)}, step{Size: size}))
	}
	last := c.Begin("alpha__work", step{Note: "last"})
	b.Open("go")
	mcptest.Eventually(t, "the backend has had the last call", func() bool { return slices.Contains(b.Notes(), "last") })
	resume()
	works(t, last.Wait())
	for _, call := range pending {
		if reply := call.Wait(); len(reply.Text()) != size {
			t.Fatalf("a call that had to queue gave %.300s", reply.Line)
		}
	}
}

func TestQuestionOverMaxMessageSizeIsRefused(t *testing.T) {
	t.Parallel()
	params := raw(`{"message":"` + strings.Repeat("x", 300_000) + `"}`)
	b := mcptest.NewBackend(t, script{Tools: []tool{{Name: "work", Steps: []step{{Ask: "elicitation/create", Params: params}}}}})
	c := connect(t, `router.max_message_size = "200KB"`, b.Entry("alpha"))
	holds(t, string(works(t, c.Call("alpha__work")).Answers[0]), "max_message_size")
}

func TestBackendThatClosesItsStdinIsReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the backend is a shell script")
	}
	t.Parallel()
	// The pause lets the keeper close its own copy of the pipe, however busy the machine is.
	c := connect(t, `backends.alpha = { binary = "sh", args = ["-c", "read line; exec <&-; sleep 2; echo '`+
		`{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"capabilities\":{\"tools\":{}}}}'; exec sleep 100"] }`)
	fails(t, c.Call("alpha__work"), "alpha", "stdin")
}
