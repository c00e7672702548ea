package mcphttp

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/net/http/httpguts"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// plainEvents is the HTML standard's way to read a stream, but for a "data" line with no colon, which it passes over.
func plainEvents(stream string) (events []string) {
	var data []string
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream), "\n") {
		if value, ok := strings.CutPrefix(line, "data:"); ok {
			data = append(data, strings.TrimPrefix(value, " "))
		} else if line == "" && data != nil {
			events, data = append(events, strings.Join(data, "\n")), nil
		}
	}
	return events
}

func FuzzEvents(f *testing.F) {
	f.Add("id: 1\r\nevent: message\r\ndata: {\r\ndata:}\r\n\r\n: ping\rdata:\r\rretry: 5\ndata:  x")
	f.Fuzz(func(t *testing.T, stream string) {
		if strings.Contains(stream, "\ufeff") { // Events drops one at the start of any line
			return
		}
		stream += "\n\n"
		want := plainEvents(stream)
		for _, pace := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader} {
			var events Events
			var got []string
			events.Open(pace(strings.NewReader(stream)))
			for events.Next() == nil {
				data, err := io.ReadAll(pace(&events))
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, string(data))
			}
			events.Close()
			if !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func FuzzHeaders(f *testing.F) {
	f.Add(" é\r\nX: y")
	f.Add("=?base64?YQ==?=")
	f.Add(`{"properties":{"a":{"properties":{"b":{"type":"integer","x-mcp-header":"B"}}}},"a":{"b":1e3}}`)
	f.Fuzz(func(t *testing.T, text string) {
		value := Encode(text)
		if back, ok := Decode(value); !ok || back != text || !httpguts.ValidHeaderFieldValue(value) {
			t.Fatalf("encoded as %q, which decodes as %q, %v", value, back, ok)
		}
		if !json.Valid([]byte(text)) {
			return
		}
		both := wire.Raw(strings.TrimSpace(text)) // the schema and the arguments
		mirrors, _ := Mirrors(both)
		for _, m := range mirrors {
			var sent []string
			if value, ok := m.Value(both); ok {
				sent = append(sent, Encode(value))
			}
			if !httpguts.ValidHeaderFieldName(m.Header) || !m.Matches(sent, both) {
				t.Fatalf("a server would refuse %s: %q", m.Header, sent)
			}
		}
	})
}
