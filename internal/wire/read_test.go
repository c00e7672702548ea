package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/socratic-shell/socratic-shell/internal/proptest"
)

// collector keeps what a reader delivers, encoded again.
type collector struct {
	good []string
	bad  []*BadFrame
}

func (c *collector) Receive(m *Message)   { c.good = append(c.good, string(m.Bytes())) }
func (c *collector) Reject(bad *BadFrame) { c.bad = append(c.bad, bad) }

func readAll(t testing.TB, from io.Reader, limit int) *collector {
	c := new(collector)
	if err := ReadLines(from, limit, c); err != nil {
		t.Fatal(err)
	}
	return c
}

// decode is the independent judge: encoding/json, with numbers kept as text.
func decode(text []byte) (value map[string]any, err error) {
	if !json.Valid(text) {
		return nil, errors.New("invalid")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return value, decoder.Decode(&value)
}

// normal returns a message without the differences that carry no meaning in JSON-RPC.
func normal(m map[string]any) map[string]any {
	m = maps.Clone(m)
	if params, ok := m["params"].(map[string]any); ok && len(params) == 0 || m["params"] == nil {
		delete(m, "params")
	}
	if m["error"] == nil {
		delete(m, "error")
	} else {
		delete(m, "result")
	}
	return m
}

func TestRefusals(t *testing.T) {
	deep := strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001)
	for _, test := range []struct {
		frame, id string
		code      int
		isReply   bool
	}{
		{`hello`, "", CodeParse, false},
		{`{"jsonrpc":"2.0","id":4,"method":"a"`, "4", CodeParse, false},
		{`{"jsonrpc":"2.0","id":4,"method":"a"} {}`, "4", CodeParse, false},
		{`{"jsonrpc":"2.0","id":4,"method":"a",}`, "4", CodeParse, false},
		{`{"jsonrpc":"2.0","id":4,"method":"a",5:6}`, "4", CodeParse, false},
		{`{"jsonrpc":"2.0","id":4,"params":{"a":1 "b":2},"method":"a"}`, "4", CodeParse, false},
		{`{"jsonrpc":"2.0","id":4,"method":"a"}` + "\x00", "4", CodeParse, false},
		{`{"id":1,"result":"a log line"}`, "1", CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":1}`, "1", CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":{},"method":"a"}`, "", CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","Method":"b"}`, "1", CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":"x","method":"a","params":{"name":"a","name":"b"}}`, `"x"`, CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","params":{"name":"a","n\u0061me":"b"}}`, "1", CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","params":{"NAME":"a"}}`, "1", CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","paramſ":{}}`, "1", CodeInvalidRequest, false},
		{`{"jsonrpc":"2.0","id":1,"method":"a","params":{"_meta":{"progressToken":1,"progresstoken":2}}}`, "1", CodeInvalidRequest, false},
		{`{"result":{"n":NaN},"jsonrpc":"2.0","id":9}`, "9", CodeParse, true},
		{`{"result":{"id":1,"v":` + deep + `},"jsonrpc":"2.0","id":9}`, "9", CodeParse, true},
		{`[]`, "", CodeInvalidRequest, false},
	} {
		c := readAll(t, strings.NewReader(test.frame), 1<<20)
		if len(c.good) != 0 || len(c.bad) != 1 {
			t.Errorf("%.80s: %d frames passed and %d were refused", test.frame, len(c.good), len(c.bad))
			continue
		}
		if bad := c.bad[0]; string(bad.ID) != test.id || bad.Code != test.code || bad.IsReply != test.isReply || len(bad.Err.Error()) > 200 {
			t.Errorf("%.80s: got id %s, code %d, reply %v, %.300v", test.frame, bad.ID, bad.Code, bad.IsReply, bad.Err)
		}
	}
}

func TestDeepestValuePasses(t *testing.T) {
	frame := `{"jsonrpc":"2.0","id":1,"result":{"v":` + strings.Repeat("[", 10_000) + strings.Repeat("]", 10_000) + `}}`
	if c := readAll(t, strings.NewReader(frame), 1<<20); len(c.good) != 1 || c.good[0] != frame {
		t.Errorf("%d frames passed and %d were refused", len(c.good), len(c.bad))
	}
}

func TestFramesArriveAsSent(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":9007199254740993,"method":"m","params":{"a":1.0e+2,"Other":[ 1 ],"_meta":{"k":"\ud83d"}},"x":null}`
	const reply = "{\"jsonrpc\":\"2.0\",\"id\":\"\",\"result\":{\"Name\":1,\"name\":\"\xff\",\"_meta\":{}}}"
	input := "\ufeff" + call + "\r\n\n  \n[" + reply + "," + call + "]\n" + `{"jsonrpc":"2.0","id":1,"result":{"a":[` + "\r1\r" + `]}}`
	want := []string{call, reply, call, `{"jsonrpc":"2.0","id":1,"result":{"a":[ 1 ]}}`}
	for _, from := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input)), iotest.DataErrReader(strings.NewReader(input))} {
		if c := readAll(t, from, 1<<20); !reflect.DeepEqual(c.good, want) || len(c.bad) > 0 {
			t.Errorf("got %q, and %d refusals", c.good, len(c.bad))
		}
	}
}

func TestBodyIsOneFrameWithNoLineEnd(t *testing.T) {
	c := new(collector)
	if err := ReadFrame(strings.NewReader("{\n\"jsonrpc\":\"2.0\",\"method\":\"m\",\"params\":{\"a\":[\r\n]}\n}\n"), 1<<20, c); err != nil {
		t.Fatal(err)
	}
	if want := []string{`{"jsonrpc":"2.0","method":"m","params":{"a":[  ]}}`}; !reflect.DeepEqual(c.good, want) {
		t.Errorf("got %q", c.good)
	}
}

// chunked gives its text in reads of the given sizes, over and over.
type chunked struct {
	text  []byte
	sizes []int
	reads int
}

func (c *chunked) Read(p []byte) (int, error) {
	if len(c.text) == 0 {
		return 0, io.EOF
	}
	c.reads++
	n := copy(p[:min(len(p), c.sizes[c.reads%len(c.sizes)])], c.text)
	c.text = c.text[n:]
	return n, nil
}

func TestSizesAroundEveryBoundary(t *testing.T) {
	const limit = 9 * large
	proptest.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{100, large, 8 * large, limit, 11 * large}), 1, 4).Draw(t, "sizes")
		var input []byte
		var want []string
		var tooLarge []string
		for id, size := range sizes {
			tail := fmt.Sprintf(`"},"id":%d,"jsonrpc":"2.0"}`, id)
			size += rapid.IntRange(-2, 2).Draw(t, "offset")
			text := strings.Repeat("x", size-len(`{"result":{"t":"`)-len(tail))
			input = append(input, `{"result":{"t":"`+text+tail+"\n"...)
			if size > limit {
				tooLarge = append(tooLarge, fmt.Sprint(id))
			} else {
				want = append(want, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"t":"%s"}}`, id, text))
			}
		}
		c := new(collector)
		_ = ReadLines(&chunked{text: input, sizes: rapid.SliceOfN(rapid.IntRange(1000, 2*large), 1, 3).Draw(t, "reads")}, limit, c)
		var refused []string
		for _, bad := range c.bad {
			if errors.Is(bad.Err, ErrTooLarge) && bad.IsReply {
				refused = append(refused, string(bad.ID))
			}
		}
		if !reflect.DeepEqual(c.good, want) || !reflect.DeepEqual(refused, tooLarge) {
			t.Fatalf("%d frames passed, want %d; refused %v, want %v", len(c.good), len(want), refused, tooLarge)
		}
	})
}

func jsonValues(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.StringMatching(`-?[1-9][0-9]{0,30}(\.[0-9]{1,25})?(e[+-][0-9])?`), func(s string) any { return json.Number(s) }),
	}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(jsonValues(depth-1), 0, 3).AsAny(), jsonObjects(depth-1).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func jsonObjects(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOfN(rapid.StringMatching(`x["\\é<\n]{0,3}`), jsonValues(depth), 0, 4)
}

// splicer edits a request as a router does.
type splicer struct{ out []byte }

func (s *splicer) Reject(*BadFrame) {}

func (s *splicer) Receive(m *Message) {
	var copied Message
	copied.Borrow(m.Clone())
	copied.ID = Number(1)
	copied.Body.Set("name", Quote("own \"name\""))
	copied.Meta.Set("progressToken", copied.ID)
	s.out = copied.Bytes()
}

func TestSplicingChangesOnlyWhatWasEdited(t *testing.T) {
	values, objects := jsonValues(2), jsonObjects(2)
	proptest.Check(t, func(t *rapid.T) {
		request, params, meta := objects.Draw(t, "envelope"), objects.Draw(t, "params"), objects.Draw(t, "meta")
		maps.Copy(request, map[string]any{"jsonrpc": "2.0", "id": rapid.String().Draw(t, "id"), "method": MethodCallTool, "params": params})
		params["name"], params["arguments"] = "listed", values.Draw(t, "arguments")
		if len(meta) > 0 || rapid.Bool().Draw(t, "empty _meta") {
			params["_meta"] = meta
		}
		frame, _ := json.MarshalIndent(request, "", rapid.SampledFrom([]string{"", "\t", "\r "}).Draw(t, "indent"))
		s := new(splicer)
		_ = ReadFrame(bytes.NewReader(frame), 1<<20, s)

		request["id"], params["name"], params["_meta"], meta["progressToken"] = json.Number("1"), `own "name"`, meta, json.Number("1")
		if got, err := decode(s.out); err != nil || !reflect.DeepEqual(got, request) || bytes.ContainsAny(s.out, "\r\n") {
			t.Fatalf("%s became %s", frame, s.out)
		}
	})
}

func TestRepeatedEmptyMetaIsKeptOnce(t *testing.T) {
	const times = 50_000 // enough to take seconds if each were to search the members before it
	members := strings.Repeat(`"other":1,`, times)
	c := new(collector)
	_ = ReadFrame(strings.NewReader(`{"jsonrpc":"2.0","id":1,"result":{`+members+strings.Repeat(`"_meta":{},`, times)+`"b":2}}`), 2<<20, c)
	if want := `{"jsonrpc":"2.0","id":1,"result":{` + members + `"_meta":{},"b":2}}`; !slices.Equal(c.good, []string{want}) {
		t.Errorf("it became %.100q", c.good)
	}
}

// FuzzScan holds the scanner and the splicer against encoding/json.
func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":[1e400,"\u00e9"]},"_meta":{"progressToken":"t"}}}`,
		`{"result":{"content":[],"_meta":{},"_meta":{"a":1}},"jsonrpc":"2.0","id":"x","more":true}`,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"m"},"result":null}`,
		`{"jsonrpc":"2.0","method":"n","params":[1,2]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		c := new(collector)
		_ = ReadFrame(bytes.NewReader(frame), 1<<20, c)
		for _, bad := range c.bad {
			if !json.Valid(bad.Reply().Bytes()) {
				t.Fatalf("the refusal is not JSON: %s", bad.Reply().Bytes())
			}
		}
		trimmed := bytes.TrimSpace(bytes.TrimPrefix(frame, byteOrderMark))
		if json.Valid(trimmed) && slices.ContainsFunc(c.bad, func(bad *BadFrame) bool { return errors.Is(bad.Err, errSyntax) }) {
			t.Fatal("JSON was refused for its syntax")
		}
		if len(c.good) == 0 || trimmed[0] == '[' {
			return
		}
		want, err := decode(trimmed)
		if err != nil {
			t.Fatalf("a frame passed that is not JSON: %v", err)
		}
		got, err := decode([]byte(c.good[0]))
		if err != nil || !reflect.DeepEqual(normal(got), normal(want)) || strings.ContainsAny(c.good[0], "\r\n") {
			t.Fatalf("it became %q", c.good[0])
		}
	})
}
