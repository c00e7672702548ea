package wire

import "fmt"

// The error codes of JSON-RPC and MCP.
const (
	CodeParse             = -32700
	CodeInvalidRequest    = -32600
	CodeNoMethod          = -32601
	CodeInvalidParams     = -32602
	CodeInternal          = -32603
	CodeNoResource        = -32002 // legacy only
	CodeHeaderMismatch    = -32020
	CodeMissingCapability = -32021
	CodeBadRevision       = -32022
	CodeNeedsURL          = -32042 // legacy only
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    Raw    `json:"data,omitzero"`
}

// Errorf returns an error with no data.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Reply returns the error as a reply to a request.
func (e *Error) Reply(id Raw) *Message { return &Message{ID: id, Error: Marshal(e)} }

// Err returns the error of a reply, or nil.
func (m *Message) Err() *Error {
	if m.Error == nil {
		return nil
	}
	e := new(Error)
	if Unmarshal(m.Error, e) != nil {
		return Errorf(CodeInternal, "%s", m.Error)
	}
	return e
}
