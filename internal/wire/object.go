package wire

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Raw is one valid JSON value.
type Raw = jsontext.Value

// Member is a member of a JSON object. Name is as it stands between the quotes, escaped only where JSON demands it.
type Member struct {
	Name  string
	Value Raw
}

// Object is a JSON object whose members keep their order and their bytes.
type Object []Member

// ParseObject returns the members of value, or nil if it is not an object. They share its bytes.
func ParseObject(value Raw) Object {
	if value.Kind() != '{' {
		return nil
	}
	s, object := scanner{rest: value}, Object{}
	if s.members(&object, nil) != nil {
		return nil
	}
	return object
}

// ParseArray returns the elements of value, or nil if it is not an array. They share its bytes.
func ParseArray(value Raw) []Raw {
	if value.Kind() != '[' {
		return nil
	}
	s := scanner{rest: value}
	elements, err := s.elements(len(value))
	if err != nil {
		return nil
	}
	return elements
}

// Path returns the value that the names lead to through nested objects, or nil.
func Path(value Raw, names ...string) Raw {
	for _, name := range names {
		value = ParseObject(value).Get(name)
	}
	return value
}

func (o Object) index(name string) int {
	for i := range o {
		if o[i].Name == name {
			return i
		}
	}
	return -1
}

// Get returns a member's value, or nil.
func (o Object) Get(name string) Raw {
	if i := o.index(name); i >= 0 {
		return o[i].Value
	}
	return nil
}

// Text returns a member's value if it is a string.
func (o Object) Text(name string) string { return Unquote(o.Get(name)) }

// Set replaces a member's value, or adds the member.
func (o *Object) Set(name string, value Raw) {
	if i := o.index(name); i >= 0 {
		(*o)[i].Value = value
	} else {
		*o = append(*o, Member{name, value})
	}
}

// Take removes a member and returns its value, or nil.
func (o *Object) Take(name string) Raw {
	i := o.index(name)
	if i < 0 {
		return nil
	}
	value := (*o)[i].Value
	*o = slices.Delete(*o, i, i+1)
	return value
}

// Raw returns the object as JSON.
func (o Object) Raw() Raw {
	out := Raw{'{'}
	for i, member := range o {
		out = append(appendName(out, i > 0, member.Name), member.Value...)
	}
	return append(out, '}')
}

func appendName(out []byte, comma bool, name string) []byte {
	if comma {
		out = append(out, ',')
	}
	return append(append(append(out, '"'), name...), '"', ':')
}

// Array returns the elements as a JSON array.
func Array(elements ...Raw) Raw {
	out := Raw{'['}
	for i, element := range elements {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, element...)
	}
	return append(out, ']')
}

// Quote returns text as a JSON string.
func Quote(text string) Raw {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}

// Unquote returns the text of a JSON string, or "" for any other value.
func Unquote(value Raw) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	if bytes.IndexByte(value, '\\') < 0 && utf8.Valid(value) {
		return string(value[1 : len(value)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, value) // invalid UTF-8 is replaced
	return string(text)
}

// IsTrue reports whether value is the JSON literal true.
func IsTrue(value Raw) bool { return string(value) == "true" }
