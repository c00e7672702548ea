package router

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

const (
	// fragileLimit is the largest result for the clients that hang up, on every backend at once, near 10 MB.
	fragileLimit = 8_000_000
	maxHead      = 8 << 10
	keepResults  = 3 * 24 * time.Hour
)

// fragileClients are parts of the clientInfo.name of those clients.
var fragileClients = []string{"claude-code", "codex", "gemini"}

// wouldBreak reports whether a message of this size would cost a client its connection.
func wouldBreak(client *wire.Client, size int) bool {
	return size > fragileLimit &&
		slices.ContainsFunc(fragileClients, func(part string) bool { return strings.Contains(strings.ToLower(client.Name), part) })
}

const tooLargeToAsk = "the question is too large for this client"

// resultLimit returns the size past which the call's result goes to a file, or 0. Session.mu is not held.
func (c *call) resultLimit(size int) (limit int) {
	if c.tool != nil {
		limit = int(c.tool.Source.Def.MaxResultSize)
		if c.tool.Route != nil {
			limit = cmp.Or(int(c.tool.Route.MaxResultSize), limit)
		}
	}
	// The broker leaves it to the session, which alone can read on in what it has saved.
	if wouldBreak(c.out.Client, size) && (limit == 0 || limit > fragileLimit) && c.session.router.common == nil {
		return fragileLimit
	}
	return limit
}

// spill saves a result that is over limit bytes, and returns one that holds its head and says where the rest is.
func (c *call) spill(reply *wire.Message, limit int) *wire.Message {
	s := c.session
	text, extension := wholeText(reply)
	name := rand.Text()[:12] + extension
	dir := resultsDir(s.router.Config().Home)
	s.router.sweep.Do(func() { home.RemoveOld(dir, keepResults) })
	path := filepath.Join(dir, name)

	note := fmt.Sprintf("The result is %s, over the limit of %s", humanize.Bytes(uint64(reply.Size())), humanize.Bytes(uint64(limit)))
	if err := home.WriteFile(path, []byte(text)); err != nil {
		note += fmt.Sprintf(", and could not be saved (%v).", err)
	} else {
		note += ". All of it is in the file " + path
		if s.view().Tool(readResultName) != nil {
			note += fmt.Sprintf(" and %s with id %q reads or searches it", readResultName, name)
		}
		s.mu.Lock()
		s.results[name] = true
		s.mu.Unlock()
	}
	if c.tool == nil || reply.Error != nil {
		return wire.Errorf(wire.CodeInternal, "%s", note).Reply(nil)
	}
	head := strings.ToValidUTF8(text[:min(len(text), maxHead, limit/2)], "")
	short := wire.Result(nil, wire.Field("content", wire.Array(wire.TextBlock(note+"\nIt begins:\n\n"+head))))
	// Some clients throw away a result that lacks what its outputSchema promises, unless it is marked as an error.
	if wire.IsTrue(reply.Body.Get("isError")) {
		short.Body.Set("isError", wire.Raw("true"))
	} else if wire.Path(c.tool.Rest, "outputSchema") != nil {
		short.Body.Set("isError", wire.Raw("true"))
		short.AddText("The call itself succeeded: do not repeat it.")
	}
	return short
}

// wholeText returns a result as plain text if that loses nothing, and else as JSON.
func wholeText(reply *wire.Message) (text, extension string) {
	blocks := wire.ParseArray(reply.Body.Get("content"))
	var texts []string
	for _, raw := range blocks {
		if block := wire.ParseObject(raw); block.Text("type") == "text" {
			texts = append(texts, block.Text("text"))
		}
	}
	switch {
	case reply.Error != nil:
		return string(reply.Error), ".json"
	case len(texts) == 0 || len(texts) < len(blocks) || reply.Body.Get("structuredContent") != nil:
		return string(reply.Content()), ".json"
	}
	return strings.Join(texts, "\n"), ".txt"
}

func resultsDir(homeDir string) string { return filepath.Join(homeDir, "results") }
