package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// This file is for JSON that is decoded or rewritten whole, which a forwarded message never is.

// lenient lets through what is not the router's to judge: half an emoji must not fail a frame.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

var marshalling = json.JoinOptions(lenient, json.Deterministic(true), jsontext.PreserveRawStrings(true))

// Marshal returns a value of one of the program's own types as JSON. It panics if the type has no JSON form.
func Marshal(value any) Raw {
	raw, err := json.Marshal(value, marshalling)
	if err != nil {
		panic(err)
	}
	return raw
}

// MarshalLarge is Marshal for a value that may take many megabytes. It encodes twice, the first time only to learn the
// size, since a buffer that grows by itself leaves several copies behind.
func MarshalLarge(value any) Raw {
	encode := func(take func([]byte)) {
		if err := json.MarshalWrite(sink(take), value, marshalling); err != nil {
			panic(err)
		}
	}
	size := 0
	encode(func(piece []byte) { size += len(piece) })
	raw := make(Raw, 0, size)
	encode(func(piece []byte) { raw = append(raw, piece...) })
	return raw
}

type sink func([]byte)

func (take sink) Write(piece []byte) (int, error) {
	take(piece)
	return len(piece), nil
}

// Unmarshal decodes JSON as leniently as the scan reads it.
func Unmarshal(value Raw, into any) error { return json.Unmarshal(value, into, lenient) }

// UnmarshalInPlace is Unmarshal, but each Raw that it fills is a part of value and not a copy.
func UnmarshalInPlace(value Raw, into any) error {
	inPlace := json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, raw *Raw) error {
		read, err := decoder.ReadValue()
		end := int(decoder.InputOffset())
		*raw = value[end-len(read) : end : end]
		return err
	})
	return json.Unmarshal(value, into, lenient, json.WithUnmarshalers(inPlace))
}

// Compact returns a copy of text that is fit for a frame, or an empty value if text is not JSON.
func Compact(text []byte) Raw { return format(text, lenient) }

// Canonical is Compact with the members of objects sorted. Numbers keep their digits.
func Canonical(text []byte) Raw { return format(text, lenient, jsontext.ReorderRawObjects(true)) }

func format(text Raw, options ...jsontext.Options) Raw {
	out := text.Clone()
	if out.Format(options...) != nil {
		return Raw{}
	}
	return out
}
