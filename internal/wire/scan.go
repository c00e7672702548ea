package wire

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"
	"github.com/go-json-experiment/json/jsontext"
)

// The names that the router reads in a request. If one came twice, or in another letter case, the router might check
// one value and the backend act on another, so such a frame is refused.
var (
	envelopeNames = []string{"jsonrpc", "id", "method", "params", "result", "error"}
	paramNames    = []string{"name", "arguments", "_meta", "uri", "ref", "task", "requestId", "progressToken", "requestState", "inputResponses"}
	metaNames     = []string{"progressToken", KeyRevision, KeyCapabilities, KeyClientInfo, KeyLogLevel}
)

var (
	errSyntax = errors.New("not valid JSON")
	errNotRPC = errors.New(`not a JSON-RPC message: it needs "jsonrpc": "2.0" and a method, a result or an error`)
)

// scanner steps through the outer members or elements of JSON once. The decoder checks each value, and finds its end.
type scanner struct {
	rest    []byte
	decoder jx.Decoder
}

// peek returns the next byte that is not white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; len(s.rest) > 0; s.rest = s.rest[1:] {
		if c := s.rest[0]; c != ' ' && c != '\t' && c != '\r' && c != '\n' {
			return c
		}
	}
	return 0
}

// take passes over a mark, if it comes next.
func (s *scanner) take(mark byte) bool {
	if s.peek() != mark {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) atEnd() bool { return s.peek() == 0 && len(s.rest) == 0 }

// value returns the next value as a part of the input.
func (s *scanner) value() (Raw, error) {
	s.peek()
	s.decoder.ResetBytes(s.rest)
	value, err := s.decoder.Raw()
	if err != nil {
		return nil, errSyntax
	}
	s.rest = s.rest[len(value):]
	return Raw(slices.Clip(value)), nil
}

// each reads the brackets and commas of an object or array, and calls item to consume each member or element.
func (s *scanner) each(open, closing byte, item func() error) error {
	if !s.take(open) {
		return errSyntax
	}
	for first := true; !s.take(closing); first = false {
		if !first && !s.take(',') {
			return errSyntax
		}
		if err := item(); err != nil {
			return err
		}
	}
	return nil
}

// name returns the next member's name. Bit i of seen says that guarded[i] has been met in this object.
func (s *scanner) name(guarded []string, seen *uint) (string, error) {
	quoted, err := s.value()
	if err != nil || quoted[0] != '"' || !s.take(':') {
		return "", errSyntax
	}
	if bytes.IndexByte(quoted, '\\') >= 0 {
		if text, err := jsontext.AppendUnquote(nil, quoted); err == nil {
			quoted = Quote(string(text))
		}
	}
	inside := quoted[1 : len(quoted)-1]
	for i, known := range guarded {
		if string(inside) == known {
			if *seen&(1<<i) != 0 {
				return "", fmt.Errorf("the member %q is given twice", known)
			}
			*seen |= 1 << i
			return known, nil
		}
	}
	name := intern(inside)
	for _, known := range guarded {
		if strings.EqualFold(name, known) {
			return "", fmt.Errorf("the member %q must be spelt %q", name, known)
		}
	}
	return name, nil
}

// intern returns name as a string, with no allocation for those that most results have.
func intern(name []byte) string {
	for _, common := range [...]string{"content", "structuredContent", "isError", "resultType", "_meta"} {
		if string(name) == common {
			return common
		}
	}
	return string(name)
}

// walk reads the names of the next object, and calls member to consume each one's value.
func (s *scanner) walk(guarded []string, member func(name string) error) error {
	var seen uint
	return s.each('{', '}', func() error {
		name, err := s.name(guarded, &seen)
		if err != nil {
			return err
		}
		return member(name)
	})
}

func (s *scanner) member(into *Object, name string) error {
	value, err := s.value()
	*into = append(*into, Member{name, value})
	return err
}

func (s *scanner) members(into *Object, guarded []string) error {
	return s.walk(guarded, func(name string) error { return s.member(into, name) })
}

// elements reads an array, and gives up at more than most elements.
func (s *scanner) elements(most int) ([]Raw, error) {
	elements := []Raw{}
	err := s.each('[', ']', func() error {
		if len(elements) == most {
			return errTooMany
		}
		element, err := s.value()
		elements = append(elements, element)
		return err
	})
	return elements, err
}

// body reads params or a result.
func (s *scanner) body(m *Message, guarded, guardedMeta []string) (err error) {
	if s.peek() != '{' {
		m.Opaque, err = s.value()
		return err
	}
	keptEmpty := false
	return s.walk(guarded, func(name string) error {
		if name != "_meta" || s.peek() != '{' {
			return s.member(&m.Body, name)
		}
		err := s.members(&m.Meta, guardedMeta)
		if len(m.Meta) == 0 && !keptEmpty { // an empty Meta is not written, so Body keeps it
			keptEmpty = true
			m.Body.Set(name, emptyObject)
		}
		return err
	})
}

var emptyObject = Raw("{}")

// message scans a whole frame into m, reusing m's room.
func (s *scanner) message(frame []byte, m *Message) error {
	s.rest = frame
	*m = Message{Body: m.Body[:0], Meta: m.Meta[:0]}
	if s.peek() != '{' {
		return errNotRPC
	}
	var version, method Raw
	var hasParams, hasResult bool
	err := s.walk(envelopeNames, func(name string) (err error) {
		switch name {
		case "jsonrpc":
			version, err = s.value()
		case "id":
			m.ID, err = s.value()
		case "method":
			method, err = s.value()
		case "error":
			m.Error, err = s.value()
		case "params":
			hasParams, err = true, s.body(m, paramNames, metaNames)
		case "result":
			hasResult, err = true, s.body(m, nil, nil)
		default:
			err = s.member(&m.Extra, name)
		}
		return err
	})
	if err != nil {
		return err
	}
	if !s.atEnd() {
		return errSyntax
	}
	if string(m.Error) == "null" {
		m.Error = nil
	}
	m.Method = methodName(method)
	isReply := hasResult || m.Error != nil
	switch {
	case string(version) != `"2.0"`, isReply == (m.Method != ""), isReply && hasParams, hasResult && m.ID == nil:
		return errNotRPC
	case !isReply && m.ID != nil && !isID(m.ID):
		return errors.New("the id must be a string or a number")
	case !isReply && string(m.Opaque) == "null":
		m.Opaque = nil
	}
	return nil
}

func methodName(quoted Raw) string {
	if string(quoted) == `"`+MethodCallTool+`"` { // spares nearly every request an allocation
		return MethodCallTool
	}
	return Unquote(quoted)
}

func isID(value Raw) bool { return value.Kind() == '"' || value.Kind() == '0' }

// flatten turns the line ends in valid JSON, where they can only be white space, into spaces.
// A bare CR ends a line for Python and for server-sent events, so it could smuggle a second message past the scan.
func flatten(frame []byte, end byte) {
	for i := bytes.IndexByte(frame, end); i >= 0; i = bytes.IndexByte(frame, end) {
		frame[i] = ' '
		frame = frame[i+1:]
	}
}
