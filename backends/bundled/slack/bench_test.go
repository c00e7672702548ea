package slack

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestMain(m *testing.M) { os.Exit(mcptest.Run(m)) }

// office returns a workspace of scale times this size: 1,000 people, 500 channels, and 45 conversations of the user's with 30
// messages each, 18 of them unread. Its #eng has scale times 100 messages and 10 threads. Marking does nothing there.
func office(b *testing.B, scale int) *slacktest.Server {
	fake := acme(b)
	say := func(id string, n, minutes int, thread, more string) {
		text := fmt.Sprintf("Could you look at draft %d of the rollout plan before we meet? I changed the second half. %s", n, more)
		blocks := `[{"type":"rich_text","block_id":"b","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"` + text + `"}]}]}]`
		ts := slacktest.TS(start.Add(time.Duration(n)*time.Microsecond - time.Duration(minutes)*time.Minute))
		fake.AddMessages(id, message{TS: ts, ThreadTS: thread, User: fmt.Sprint("U1", n%15), Text: text, Blocks: json.RawMessage(blocks)})
	}
	for i := range 1000 * scale {
		fake.AddUsers(slacktest.User{ID: fmt.Sprint("U1", i), Name: fmt.Sprint("person", i), RealName: fmt.Sprint("Person ", i)})
	}
	for i := range 45 * scale {
		c := channel{ID: fmt.Sprint("C1", i), Name: fmt.Sprint("team-", i), LastRead: ago(600)}
		if i%3 == 0 {
			c = channel{ID: fmt.Sprint("D1", i), User: fmt.Sprint("U1", i), LastRead: ago(600)}
		}
		fake.AddChannels(c)
		for n := range 30 {
			say(c.ID, n, 700, "", "")
		}
		if i%5 < 2 {
			say(c.ID, i, 30, "", map[int]string{0: atMe}[i%5])
		}
	}
	for i := range 500 * scale {
		fake.AddChannels(channel{ID: fmt.Sprint("C2", i), Name: fmt.Sprint("area-", i), Topic: "All about this area", Outside: true})
	}
	for n := range 100 * scale {
		say("C0ENG", n, 60, "", "")
		say("C0ENG", n, 50, slacktest.TS(slackapi.Time(ago(60)).Add(time.Duration(n/10*10)*time.Microsecond)), "")
	}
	fake.Handle("conversations.mark", func(slacktest.Request) any { return slacktest.Object{} })
	return fake
}

// BenchmarkTools times each tool through the program's stdio, once names are cached, in an office and in one ten times its size.
// The floor is the call's own requests, made bare and as many at a time, with the replies read and not decoded.
func BenchmarkTools(b *testing.B) {
	for _, scale := range []int{1, 10} {
		fake, home := office(b, scale), mcptest.NewHome(b)
		home.Env = append(home.Env, "SLACK_API_URL="+fake.URL, userToken+"=xoxp-1", "SLACK_BOT_TOKEN=xoxb-1")
		servers := map[string]*mcptest.Client{}
		for _, name := range []string{"slack", "connectors"} {
			servers[name] = mcptest.Dial(b, home.Command(name))
			servers[name].Initialize("bench")
		}
		text := strings.Repeat("A sentence of a *report*. ", 40*scale)
		for _, c := range []struct{ server, tool, arguments string }{
			{"slack", toolChannels, `{}`}, // first, since it waits for the list that any call starts in the background
			{"slack", toolUnreads, `{}`},
			{"slack", toolMentions, `{}`},
			{"slack", toolCatchUp, `{"channel":"#eng"}`},
			{"slack", toolFind, `{"query":"rollout"}`},
			{"slack", toolDecide, `{}`},
			{"slack", toolMark, `{"scope":"all"}`},
			{"slack", "write-message", `{"channel":"person3","message":"` + text + `"}`},
			{"connectors", "list_channels", `{}`},
			{"connectors", "send_slack_bot", `{"channel":"#eng","text":"` + text + `"}`},
		} {
			b.Run(fmt.Sprintf("%s/%dx", c.tool, scale), func(b *testing.B) {
				call := func() {
					reply := servers[c.server].Send("tools/call", mcptest.CallParams(c.tool, mcptest.JSON(c.arguments))).Wait()
					if reply.Result == "" || reply.Result.Get("isError") == "true" {
						b.Fatal(reply)
					}
				}
				call()
				before := len(fake.Requests())
				call()
				compare(b, call, fake.URL, fake.Requests()[before:])
			})
		}
	}
}

// compare times a call and its bare requests by turns, and reports the medians.
func compare(b *testing.B, call func(), api string, requests []slacktest.Request) {
	client := &http.Client{Transport: slackapi.NewTransport()}
	defer client.CloseIdleConnections()
	var tool, floor []time.Duration
	for b.Loop() {
		began := time.Now()
		call()
		between := time.Now()
		each(requests, func(r slacktest.Request) {
			response, err := client.Post(api+r.Method, "application/x-www-form-urlencoded", strings.NewReader(r.Args.Encode()+"&token="+r.Token))
			if err != nil {
				b.Error(err)
				return
			}
			defer response.Body.Close()
			_, _ = io.Copy(io.Discard, response.Body)
		})
		tool, floor = append(tool, between.Sub(began)), append(floor, time.Since(between))
	}
	median := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[len(times)/2] }
	b.ReportMetric(float64(median(tool)), "ns/op")
	b.ReportMetric(float64(len(requests)), "requests")
	if len(requests) > 0 {
		b.ReportMetric(float64(median(floor)), "floor-ns/op")
		b.ReportMetric(float64(median(tool))/float64(median(floor)), "x-floor")
	}
}

// BenchmarkFirstUnreads is the first check-unreads at 50 ms a request, in a small workspace and in a large one.
func BenchmarkFirstUnreads(b *testing.B) {
	for _, others := range []int{0, 50_000} {
		fake := busy(b)
		for i := range others {
			fake.AddUsers(slacktest.User{ID: fmt.Sprint("U1", i), Name: fmt.Sprint("other", i)})
			if i%5 == 0 {
				fake.AddChannels(channel{ID: fmt.Sprint("C1", i), Name: fmt.Sprint("other", i), Outside: true})
			}
		}
		fake.SetLatency(50 * time.Millisecond)
		for token, variables := range map[string][]string{"user": nil, "browser": asBrowser} {
			b.Run(fmt.Sprintf("%s/%d", token, others), func(b *testing.B) {
				for b.Loop() {
					connect(b, fake.URL, variables...).Call(toolUnreads, nil, nil)
				}
			})
		}
	}
}
