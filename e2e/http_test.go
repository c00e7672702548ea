package e2e

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/webtest"
)

const sessionHeader = "Mcp-Session-Id"

var pingRequest = webtest.Request("ping", "{}")

// serveHTTP serves one backend, "alpha", and returns a client that holds the server's token.
func serveHTTP(t testing.TB, s script, flags ...string) (*backend, *webtest.Server, *webtest.Client) {
	t.Helper()
	b := mcptest.NewBackend(t, s)
	server := webtest.Start(t, mcptest.NewHome(t, b.Entry("alpha")), flags...)
	return b, server, server.As(webtest.Token)
}

// legacyCall is a call of alpha__work with the id 1 and the progress token "p".
func legacyCall(steps ...step) raw {
	return webtest.Request(toolsCall, mcptest.CallParams("alpha__work", mcptest.Do(steps...), `"_meta":{"progressToken":"p"}`))
}

const modernMeta = `"_meta":{"progressToken":"p","` + specKey + `protocolVersion":"` + modernEra + `","` + specKey + `clientCapabilities":` + everyCapability + `}`

// modernCall is legacyCall in the modern era.
func modernCall(steps ...step) raw {
	return webtest.Request(toolsCall, mcptest.CallParams("alpha__work", mcptest.Do(steps...), modernMeta))
}

func answerTo(question frame, result raw) raw {
	return objectOf(`"jsonrpc":"2.0"`, `"id":`+question.ID, `"result":`+result)
}

// hasStatus checks a response's status, and returns it unread.
func hasStatus(t testing.TB, response *webtest.Response, want int) *webtest.Response {
	t.Helper()
	if response.Status != want {
		t.Fatalf("want status %d, got %d: %.300s", want, response.Status, response.Text())
	}
	return response
}

func methodsOf(frames []frame) (methods []string) {
	for _, f := range frames {
		methods = append(methods, f.Method)
	}
	return methods
}

func TestHTTPAnswersWithJSONUnlessSomethingComesFirst(t *testing.T) {
	t.Parallel()
	_, server, c := serveHTTP(t, script{})
	legacy := server.As(webtest.Token).Open(legacyEra)
	for _, post := range []func(steps ...step) *webtest.Response{
		func(steps ...step) *webtest.Response { return legacy.Post(legacyCall(steps...)) },
		func(steps ...step) *webtest.Response { return c.Modern(modernCall(steps...)) },
	} {
		plain := post(step{Size: 3 << 20})
		equal(t, "the type", plain.Header.Get("Content-Type"), "application/json")
		equal(t, "the size", len(plain.Reply().Text()), 3<<20)

		stream := post(step{Progress: "on", Times: 2}, step{Size: 3 << 20})
		equal(t, "buffering", stream.Header.Get("X-Accel-Buffering"), "no")
		frames := stream.All()
		equal(t, "the stream", methodsOf(frames), []string{progress, progress, ""})
		equal(t, "the size", len(frames[2].Text()), 3<<20)
	}
	onlyJSON := legacy.Post(legacyCall(step{Progress: "on"}, formQuestion), "Accept", "application/json")
	equal(t, "a stream for a client that takes none", onlyJSON.IsStream(), false)
	equal(t, "the answer to its question", works(t, onlyJSON.Reply()).Answers, []raw{`{"action":"cancel"}`})
	equal(t, "the body for a notification", hasStatus(t, legacy.Post(`{"jsonrpc":"2.0","method":"notifications/other"}`), 202).Text(), "")
}

func TestHTTPSessionLastsUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	b, _, c := serveHTTP(t, script{})
	refused(t, hasStatus(t, c.Post(legacyCall()), 400).Reply(), "-32600")
	hasStatus(t, c.Post(legacyCall(), sessionHeader, "made-up"), 404)
	hasStatus(t, c.Do("GET", "/mcp", ""), 405)
	equal(t, "starts", len(b.Starts()), 0)

	c.Open(legacyEra)
	hasStatus(t, c.Post(legacyCall(), "Mcp-Protocol-Version", "1999-01-01"), 400)
	works(t, c.Post(legacyCall(), "Mcp-Protocol-Version", "").Reply())
	stream, open := hasStatus(t, c.Do("GET", "/mcp", ""), 200), c.Post(legacyCall(step{Progress: "on"}, mcptest.Hang))

	hasStatus(t, c.Do("DELETE", "/mcp", ""), 204)
	fails(t, open.Reply())
	equal(t, "the rest of the stream", stream.Text(), "")
	awaitStopped(t, b)
	hasStatus(t, c.Post(legacyCall()), 404)
	hasStatus(t, c.Do("DELETE", "/mcp", ""), 404)
}

func TestHTTPQuestionComesOnItsCallsResponse(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		_, _, c := serveHTTP(t, script{Era: p.era})
		if p.modernClient() {
			round := c.Modern(modernCall(formQuestion)).Reply()
			retry := mcptest.CallParams("alpha__work", mcptest.Do(formQuestion), modernMeta, `"requestState":`+round.Result.Get("requestState"),
				`"inputResponses":{`+mcptest.Quote(questionKeys(t, round)[0])+":"+accepted+"}")
			equal(t, "the answers", works(t, c.Modern(webtest.Request(toolsCall, retry)).Reply()).Answers, []raw{accepted})
			return
		}
		call := c.Open(legacyEra).Post(legacyCall(formQuestion))
		hasStatus(t, c.Post(answerTo(call.Next(), accepted)), 202)
		equal(t, "the answers", works(t, call.Reply()).Answers, []raw{accepted})
	})
}

func TestHTTPKeepsNewsUntilAStreamIsOpened(t *testing.T) {
	t.Parallel()
	b, _, c := serveHTTP(t, script{})
	flood := logs("info", strings.Repeat("x", 1000))
	flood.Times = 500
	c.Open(legacyEra).Post(legacyCall(step{Text: "done"}, step{Await: "later"}, posed("1", rootsQuestion), flood, step{Ask: "ping", Params: "{}"})).Reply()
	b.Open("later")
	b.Await("", 1) // the router has answered the ping, so it has dealt with all before it

	first := c.Do("GET", "/mcp", "")
	question := first.Next()
	equal(t, "the first message", question.Method, "roots/list")
	c.Post(answerTo(question, `{"roots":[]}`))
	b.Await("", 2)

	second := c.Do("GET", "/mcp", "")
	if kept := len(first.All()); kept < 10 || kept > 100 {
		t.Errorf("%d of 500 log messages were kept", kept)
	}
	c.Post(legacyCall(step{Text: "done"}, step{Await: "last"}, logs("info", "last"))).Reply()
	b.Open("last")
	equal(t, "what the second stream gets", second.Next().Params.Get("data"), `"last"`)
}

func TestHTTPClientWithNoStreamIsAskedOnItsOpenResponse(t *testing.T) {
	t.Parallel()
	// This backend reads no call until it has asked for the roots.
	_, _, c := serveHTTP(t, script{AfterList: []step{posed("1", rootsQuestion)}})
	equal(t, "the first message", c.Open(legacyEra).Post(legacyCall(mcptest.Hang)).Next().Method, "roots/list")
}

func TestHTTPHangingUpCancelsOnlyInTheModernEra(t *testing.T) {
	t.Parallel()
	b, server, c := serveHTTP(t, script{})
	c.Modern(modernCall(step{Progress: "on"}, mcptest.Hang)).Close()
	equal(t, "the id that is cancelled", b.Await(cancelled, 1).Params.Get("requestId"), b.Await(toolsCall, 1).ID)

	legacy := server.As(webtest.Token).Open(legacyEra)
	legacy.Post(legacyCall(step{Progress: "on"}, mcptest.Hang)).Close()
	open := legacy.Post(webtest.RequestAs("2", toolsCall, legacyCall(step{Progress: "on"}, mcptest.Hang).Get("params")))
	legacy.Post(`{"jsonrpc":"2.0","method":"` + cancelled + `","params":{"requestId":2}}`)
	equal(t, "the cancelled call's response", methodsOf(open.All()), []string{progress})
	equal(t, "the id that is cancelled", b.Await(cancelled, 2).Params.Get("requestId"), b.Await(toolsCall, 3).ID)
}

func TestHTTPListenStreamsChanges(t *testing.T) {
	t.Parallel()
	p := pairing{modernEra, mcptest.Legacy}
	b, _, c := serveHTTP(t, withResources(p, "", []string{"note://a"}))
	listening := c.Modern(webtest.Request("subscriptions/listen", objectOf(modernMeta, `"notifications":{"resourceSubscriptions":["note://a"]}`)))
	equal(t, "the first message", listening.Next().Method, "notifications/subscriptions/acknowledged")
	equal(t, "the call's own response", len(c.Modern(modernCall(update("note://a"))).All()), 1)
	equal(t, "the second message", listening.Next().Method, updated)
	listening.Close()
	b.Await("resources/unsubscribe", 1)
}

func TestHTTPBatches(t *testing.T) {
	t.Parallel()
	b, _, c := serveHTTP(t, script{})
	c.Open("2025-03-26")
	ping, notice := webtest.RequestAs("2", "ping", "{}"), raw(`{"jsonrpc":"2.0","method":"notifications/other"}`)

	replies := raw(c.Post("\ufeff [" + ping + "," + notice + ",7," + legacyCall() + "]").Text()).Items()
	equal(t, "the number of replies", len(replies), 3)
	equal(t, "their ids", []raw{replies[0].Get("id"), replies[1].Get("id"), replies[2].Get("id")}, []raw{"2", "null", "1"})
	equal(t, "a batch with progress", methodsOf(c.Post("["+ping+","+legacyCall(step{Progress: "on"})+"]").All()), []string{"", progress, ""})
	hasStatus(t, c.Post("["+notice+"]"), 202)

	for _, bad := range []raw{"[]", "[" + legacyCall(), "[" + legacyCall() + "," + webtest.Initialize("2025-03-26") + "]", "[" + modernCall() + "]",
		"\f[" + modernCall() + "," + legacyCall() + "]", "[" + legacyCall() + "][]",
		"[" + raw(strings.Repeat(string(ping)+",", 1000)) + legacyCall() + "]"} {
		hasStatus(t, c.Post(bad), 400)
	}
	hasStatus(t, c.Post("["+legacyCall()+"]", "Mcp-Protocol-Version", legacyEra), 400)
	equal(t, "calls", len(b.Got(toolsCall)), 2)
}

func TestHTTPBadBodyFailsOnlyItself(t *testing.T) {
	t.Parallel()
	b, _, c := serveHTTP(t, script{})
	c.Open(legacyEra)
	for body, code := range map[raw]raw{
		"": "-32700", "{": "-32700", `"text"`: "-32600", pingRequest + pingRequest: "-32700",
		webtest.Request(toolsCall, `{"name":"alpha__look","Name":"alpha__work"}`): "-32600",
	} {
		refused(t, hasStatus(t, c.Post(body), 400).Reply(), code)
	}
	equal(t, "calls", len(b.Got(toolsCall)), 0)
	indented := webtest.Request(toolsCall, "{\r\n \"name\": \"alpha__work\",\r\n \"arguments\": {\n  \"a\": 1\n }\n}")
	equal(t, "the arguments", works(t, c.Post(indented).Reply()).Arguments.Get("a"), "1")

	call := c.Post(legacyCall(formQuestion))
	hasStatus(t, c.Post(answerTo(call.Next(), `{"action":accept}`)), 400)
	equal(t, "what the asker was told", works(t, call.Reply()).Answers[0].Get("code"), "-32700")
}

func TestHTTPModernHeadersMustMatchTheBody(t *testing.T) {
	t.Parallel()
	b, _, c := serveHTTP(t, script{Era: mcptest.Modern, Tools: []tool{{Definition: `{"name":"work","inputSchema":{"type":"object","properties":{` +
		`"region":{"type":"string","x-mcp-header":"Region"},"count":{"type":"integer","x-mcp-header":"Count"}}}}`}}})
	call := func(arguments raw) raw {
		return webtest.Request(toolsCall, mcptest.CallParams("alpha__work", arguments, modernMeta))
	}
	future := raw(strings.ReplaceAll(string(call("{}")), modernEra, "2099-01-01"))
	for _, test := range []struct {
		name    string
		body    raw
		headers []string
		status  int
		code    raw
	}{
		{"an argument, before the tool is listed", call(`{"region":"north"}`), []string{"Mcp-Param-Region", "south"}, 400, "-32020"},
		{"no header for an argument", call(`{"region":"north"}`), nil, 400, "-32020"},
		{"no argument for a header", call(`{"region":null}`), []string{"Mcp-Param-Region", "north"}, 400, "-32020"},
		{"bad base64", call(`{"region":"é"}`), []string{"Mcp-Param-Region", "=?base64?w6k?="}, 400, "-32020"},
		{"a string compared as a number", call(`{"region":"1"}`), []string{"Mcp-Param-Region", "1.0"}, 400, "-32020"},
		{"no _meta", legacyCall(), nil, 400, "-32602"},
		{"no version", call("{}"), []string{"Mcp-Protocol-Version", ""}, 400, "-32020"},
		{"another version", future, nil, 400, "-32020"},
		{"an unknown version", future, []string{"Mcp-Protocol-Version", "2099-01-01"}, 400, "-32022"},
		{"another method", call("{}"), []string{"Mcp-Method", toolsList}, 400, "-32020"},
		{"another name", call("{}"), []string{"Mcp-Name", "alpha__look"}, 400, "-32020"},
		{"no name", call("{}"), []string{"Mcp-Name", ""}, 400, "-32020"},
		{"a legacy method", webtest.Request("ping", objectOf(modernMeta)), nil, 404, "-32601"},
	} {
		response := c.Modern(test.body, test.headers...)
		reply := response.Reply()
		equal(t, test.name, []any{response.Status, reply.Error.Get("code"), reply.ID}, []any{test.status, test.code, raw("1")})
	}
	equal(t, "calls", len(b.Got(toolsCall)), 0)

	good := c.Modern(call(`{"region":"é","count":1e3}`), "Mcp-Param-Region", "=?base64?w6k=?=", "Mcp-Param-Count", "1000.0", sessionHeader, "ignored")
	equal(t, "a session id", good.Header.Get(sessionHeader), "")
	works(t, good.Reply())
	hasStatus(t, c.Modern(modernCall(step{Error: `{"code":-32021,"message":"needs sampling"}`})), 400)
}

func TestOldSSESessionLastsAsLongAsItsStream(t *testing.T) {
	t.Parallel()
	b, _, c := serveHTTP(t, script{})
	hasStatus(t, c.Do("POST", "/sse", webtest.Initialize(legacyEra)), 405)
	stream := c.Do("GET", "/sse", "")
	endpoint := string(stream.Event())
	hasStatus(t, c.Do("POST", endpoint, webtest.Initialize("2024-11-05")), 202)
	equal(t, "the revision", stream.Next().Result.Get("protocolVersion"), `"2024-11-05"`)
	hasStatus(t, c.Do("POST", endpoint, legacyCall(rootsQuestion)), 202)
	hasStatus(t, c.Do("POST", endpoint, answerTo(stream.Next(), `{"roots":[]}`)), 202)
	works(t, stream.Next())

	stream.Close()
	awaitStopped(t, b)
	hasStatus(t, c.Do("POST", endpoint, pingRequest), 404)
}

// bearer adds the server's token to requests.
type bearer struct{}

func (bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+webtest.Token)
	return http.DefaultTransport.RoundTrip(r)
}

func TestOfficialClientOverHTTP(t *testing.T) {
	t.Parallel()
	_, server, _ := serveHTTP(t, script{})
	withToken := &http.Client{Transport: bearer{}}
	streamable := &mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp", HTTPClient: withToken}
	for revision, transport := range map[string]mcp.Transport{
		modernEra: streamable, legacyEra: streamable, "2024-11-05": &mcp.SSEClientTransport{Endpoint: server.URL + "/sse", HTTPClient: withToken},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "official", Version: "1"}, &mcp.ClientOptions{
			ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				return &mcp.ElicitResult{Action: "decline"}, nil
			},
		}).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		must(t, err)
		equal(t, "the revision", session.InitializeResult().ProtocolVersion, revision)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "alpha__work", Arguments: map[string][]step{"do": {formQuestion}}})
		must(t, err)
		holds(t, result.Content[0].(*mcp.TextContent).Text, "decline")
		must(t, session.Close())
	}
}

func TestHTTPBatchHoldsOnlySoManyResults(t *testing.T) {
	t.Parallel()
	c := webtest.Start(t, mcptest.NewHome(t, "[router]\nmax_message_size = \"16MB\"\n", healthy(t).Entry("alpha"))).As(webtest.Token).Open("2025-03-26")
	calls := slices.Repeat([]string{string(legacyCall(step{Size: 12 << 20}))}, 8)
	// With only JSON accepted, a slow run cannot turn into a stream, which would drain.
	body := c.Post(raw("["+strings.Join(calls, ",")+"]"), "Accept", "application/json").Text()
	equal(t, "replies", strings.Count(body, `"jsonrpc"`), 8)
	equal(t, "results that did not fit in 64 MiB", strings.Count(body, "The result was dropped"), 2)
}

func TestHTTPNotificationOfAnUnknownRevisionIsRefused(t *testing.T) {
	t.Parallel()
	_, _, c := serveHTTP(t, script{})
	const notice = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	c.Open(legacyEra)
	for revision, status := range map[string]int{"1999-01-01": 400, "2099-01-01": 400, "invalid": 400, modernEra: 202} {
		hasStatus(t, c.Post(notice, "Mcp-Protocol-Version", revision), status)
	}
}
