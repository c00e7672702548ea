package mcphttp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

func TestEncode(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"":             "",
		"us west":      "us west",
		" a":           "=?base64?IGE=?=",
		"a\r\nX: y":    "=?base64?YQ0KWDogeQ==?=",
		"é":            "=?base64?w6k=?=",
		"=?base64?x?=": "=?base64?PT9iYXNlNjQ/eD89?=",
	} {
		if got := Encode(text); got != want {
			t.Errorf("Encode(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMirrors(t *testing.T) {
	t.Parallel()
	mirrors, err := Mirrors(wire.Raw(`{"type":"object","default":{"x-mcp-header":""},"properties":{
		"x-mcp-header":{"type":"string"},
		"where":{"properties":{"zone":{"type":"string","x-mcp-header":"Zone"},"n":{"x-mcp-header":"N","type":"integer"}}},
		"dry":{"type":"boolean","x-mcp-header":"Dry"},
		"none":{"type":"string","x-mcp-header":"None"}}}`))
	var got []string
	for _, mirror := range mirrors {
		if value, ok := mirror.Value(wire.Raw(`{"where":{"zone":"a\u0062","n":1e3},"dry":false,"none":null}`)); ok {
			got = append(got, mirror.Header+"="+value)
		}
	}
	if want := "[Mcp-Param-Zone=ab Mcp-Param-N=1000 Mcp-Param-Dry=false]"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v, %v; want %s", got, err, want)
	}
}

func TestBadMirrors(t *testing.T) {
	t.Parallel()
	const good = `{"type":"string","x-mcp-header":"A"}`
	for _, schema := range []string{
		good,
		`{"properties":{"a":{"type":"string","x-mcp-header":""}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":7}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":"A:B"}}}`,
		`{"properties":{"a":{"type":"string","x-mcp-header":"Ä"}}}`,
		`{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`,
		`{"properties":{"a":` + good + `,"b":{"type":"string","x-mcp-header":"a"}}}`,
		`{"properties":{"a":{"type":"array","items":` + good + `}}}`,
		`{"anyOf":[{"properties":{"a":` + good + `}}]}`,
		`{"$defs":{"a":` + good + `}}`,
		strings.Repeat(`{"properties":{"a":`, 100) + good + strings.Repeat("}}", 100),
	} {
		if _, err := Mirrors(wire.Raw(schema)); err == nil {
			t.Errorf("%.100s is accepted", schema)
		}
	}
}

func TestDecodeUndoesEncode(t *testing.T) {
	for _, text := range []string{"", "plain", " spaced ", "é\r\n", "=?base64?QQ==?=", "=?base64?"} {
		if got, ok := Decode(Encode(text)); !ok || got != text {
			t.Errorf("%q came back as %q, %t", text, got, ok)
		}
	}
	for _, value := range []string{"é", "=?base64?QQ?=", "=?base64?!!!!?="} {
		if got, ok := Decode(value); ok {
			t.Errorf("%q was read as %q", value, got)
		}
	}
}

func TestRepeatedArgumentMatchesNoHeader(t *testing.T) {
	mirror := Mirror{"Mcp-Param-Region", []string{"where", "region"}}
	for arguments, want := range map[string]bool{
		`{"where":{"region":"eu"},"other":1,"other":2}`:     true,
		`{"where":{"region":"eu","region":"us"}}`:           false,
		`{"where":{"region":"eu","\u0072egion":"us"}}`:      false,
		`{"where":{"region":"eu"},"where":{"region":"us"}}`: false,
	} {
		if got := mirror.Matches([]string{"eu"}, wire.Raw(arguments)); got != want {
			t.Errorf("%s: got %v", arguments, got)
		}
	}
}
