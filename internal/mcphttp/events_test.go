package mcphttp

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func readAll(stream io.Reader, wrap func(io.Reader) io.Reader) (got []string, e *Events, err error) {
	e = new(Events)
	e.Open(stream)
	defer e.Close()
	for {
		if err := e.Next(); err != nil {
			return got, e, err
		}
		data, err := io.ReadAll(wrap(e))
		if err != nil {
			return got, e, err
		}
		got = append(got, fmt.Sprintf("%s|%s|%s", e.Type, e.LastID, data))
	}
}

func TestEvents(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 100_000)
	whole := func(r io.Reader) io.Reader { return r }
	for _, test := range []struct {
		stream string
		want   []string
		end    error
	}{
		{"data: a\n\ndata:b\n\n", []string{"||a", "||b"}, io.EOF},
		{"\ufeffdata: a\ndata:  b\ndata:\ndata: c\n\n", []string{"||a\n b\n\nc"}, io.EOF},
		{": hello\n\nevent: x\n\nid: 1\ndata: a\n: inside\nevent: endpoint\n\ndata: b\n\n", []string{"endpoint|1|a", "|1|b"}, io.EOF},
		{"id: 7\ndata: \n\nmetadata: no\ndatum\n\n", []string{"|7|"}, io.EOF},
		{":" + long + "\ndata: " + long + "\n\n", []string{"||" + long}, io.EOF},
		{"data: a\n", []string{"||a"}, io.EOF},
		{"id: 1\ndata: a\n\nid: 2\ndata: cut", []string{"|1|a"}, io.ErrUnexpectedEOF},
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			for _, source := range []func(io.Reader) io.Reader{whole, iotest.OneByteReader} {
				for _, sink := range []func(io.Reader) io.Reader{whole, iotest.OneByteReader} {
					got, _, err := readAll(source(strings.NewReader(strings.ReplaceAll(test.stream, "\n", end))), sink)
					if !slices.Equal(got, test.want) || !errors.Is(err, test.end) {
						t.Fatalf("%.60q with %q: got %.60q, %v", test.stream, end, got, err)
					}
				}
			}
		}
	}
}

func TestBrokenEventDoesNotCount(t *testing.T) {
	t.Parallel()
	_, e, _ := readAll(strings.NewReader("retry: 250\nid: 1\n\nretry: soon\nid: 2\ndata: cut"), iotest.HalfReader)
	if e.LastID != "1" || e.Retry != 250*time.Millisecond {
		t.Errorf("would resume after %q in %v", e.LastID, e.Retry)
	}
}
