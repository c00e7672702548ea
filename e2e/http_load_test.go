package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/webtest"
)

// All use the same id and the same progress token, and every call is open before any is answered.
func TestThousandHTTPClientsGetTheirOwnReplies(t *testing.T) {
	const clients = 1000
	b := healthy(t)
	server := webtest.Start(t, mcptest.NewHome(t, b.Entry("alpha", `share = "user"`)))
	var begun, ended sync.WaitGroup
	begun.Add(clients)
	for i := range clients {
		ended.Go(func() {
			isOpen := sync.OnceFunc(begun.Done)
			defer isOpen()
			c, name := server.As(webtest.Token), "client "+strconv.Itoa(i)
			steps := []step{{Progress: name}, {Await: "all"}, {Text: name}}
			var response *webtest.Response
			if i%2 == 0 {
				response = c.Open(legacyEra).Post(legacyCall(steps...))
			} else {
				response = c.Modern(modernCall(steps...))
			}
			isOpen()
			var got []string
			for _, f := range response.All() {
				if text := f.Params.Get("message").Text() + f.Text(); text != "" { // the router's own progress has none
					got = append(got, fmt.Sprint(f.ID, f.Params.Get("progressToken"), " ", text))
				}
			}
			equal(t, name, got, []string{`"p" ` + name, "1 " + name})
		})
	}
	begun.Wait()
	b.Open("all")
	ended.Wait()
	equal(t, "calls", len(b.Got(toolsCall)), clients)
}

func TestHTTPClientThatStopsReadingHoldsUpNobody(t *testing.T) {
	const sent = 600
	b, _, c := serveHTTP(t, script{})
	stuck := c.Modern(modernCall(step{Progress: strings.Repeat("x", 60_000), Times: sent}, step{Note: "sent"}))
	mcptest.Eventually(t, "the backend has sent its progress", func() bool { return len(b.Notes()) > 0 })
	works(t, c.Modern(modernCall()).Reply())

	frames := stuck.All()
	works(t, frames[len(frames)-1])
	if len(frames) > sent*2/3 {
		t.Errorf("%d of %d messages were kept for a client that did not read", len(frames), sent)
	}
}
