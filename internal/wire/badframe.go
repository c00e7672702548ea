package wire

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrTooLarge is the cause of a BadFrame that is over the size limit.
var ErrTooLarge = errors.New("larger than max_message_size")

// BadFrame is a frame that cannot be forwarded, with what could be learnt of it so that only its own call fails.
type BadFrame struct {
	Err     error
	Code    int    // the JSON-RPC error that answers it
	ID      Raw    // nil if none was found
	IsReply bool   // it looks like a JSON-RPC result or error
	Head    string // its first bytes, for a log
}

// Reply returns the error that answers the frame.
func (b *BadFrame) Reply() *Message {
	return Errorf(b.Code, "the message was refused: %v", b.Err).Reply(b.ID)
}

const headSize = 1024

// outline finds the envelope's short members in text that is too long to keep, or is not valid JSON.
// It cannot stop early: some SDKs write the id last.
type outline struct {
	head              []byte
	member            []byte // the current member of the envelope, cut short
	depth             int
	inString, escaped bool
	id                Raw
	isRPC, hasOutcome bool
}

func (o *outline) write(text []byte) {
	o.head = append(o.head, text[:min(len(text), headSize-len(o.head))]...)
	for _, c := range text {
		switch {
		case o.escaped:
			o.escaped = false
		case o.inString:
			o.escaped, o.inString = c == '\\', c != '"'
		case c == '"':
			o.inString = true
		case c == '{' || c == '[':
			o.depth++
			continue
		case c == '}' || c == ']':
			o.depth--
			continue
		case c == ',' && o.depth == 1:
			o.endMember()
			continue
		}
		if o.depth == 1 && len(o.member) < headSize {
			o.member = append(o.member, c)
		}
	}
}

func (o *outline) endMember() {
	name, value, _ := bytes.Cut(o.member, []byte(":"))
	switch value := Raw(bytes.TrimSpace(value)); string(bytes.TrimSpace(name)) {
	case `"jsonrpc"`:
		o.isRPC = true
	case `"result"`, `"error"`:
		o.hasOutcome = true
	case `"id"`:
		if isID(value) && value.IsValid() {
			o.id = value.Clone()
		}
	}
	o.member = o.member[:0]
}

func (o *outline) badFrame(code int, err error) *BadFrame {
	o.endMember()
	isReply := o.isRPC && o.hasOutcome && Raw(o.head).Kind() == '{'
	return &BadFrame{Err: err, Code: code, ID: o.id, IsReply: isReply, Head: string(o.head)}
}

func (o *outline) tooLarge(limit int) *BadFrame {
	return o.badFrame(CodeInvalidRequest, fmt.Errorf("it is %w (%s); ask for less, or raise that limit under [router]",
		ErrTooLarge, humanize.Bytes(uint64(limit))))
}

// malformed describes a frame that the scan refused.
func malformed(frame []byte, err error) *BadFrame {
	var o outline
	o.write(frame)
	fault := UnmarshalInPlace(frame, new(Raw)) // unlike the scan, it says where
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](fault); ok {
		// The error's own text holds the path to the fault, which is as long as the nesting is deep.
		return o.badFrame(CodeParse, fmt.Errorf("not valid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err))
	}
	return o.badFrame(CodeInvalidRequest, err)
}
