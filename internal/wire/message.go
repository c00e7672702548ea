package wire

import (
	"slices"
	"strconv"
)

// Message is a request, a notification or a reply, cut into the pieces that a router may want to change.
//
// One that is handed to a function is valid until that function returns: Clone it to keep it.
// Its values are replaced, never changed in place, since a Queue holds on to large ones without copying.
type Message struct {
	ID     Raw    // nil in a notification, and in an error about a request whose id cannot be read
	Method string // "" in a reply
	Body   Object // the members of params or result, but for those of _meta
	Meta   Object // the members of the body's _meta
	Error  Raw    // set in a reply that has no result
	Opaque Raw    // params or a result that is not an object; it stands for Body
	Extra  Object // members of the envelope that JSON-RPC does not know

	// Cause is the id of the request on whose response stream the message came, or 0 where the transport cannot tell.
	Cause int64
	// Burst is set when more frames have been read with this one: a Writer then waits for the last before it writes.
	Burst *Burst

	buffer *buffer // holds the large values, if they are on loan
}

// Request returns a request, or with a nil id a notification.
func Request(id Raw, method string, params ...Member) *Message {
	return &Message{ID: id, Method: method, Body: params}
}

// Notification returns a notification.
func Notification(method string, params ...Member) *Message { return Request(nil, method, params...) }

// Result returns a successful reply.
func Result(id Raw, result ...Member) *Message { return &Message{ID: id, Body: result} }

// Field returns a member, for the functions above.
func Field(name string, value Raw) Member { return Member{name, value} }

// IsRequest reports whether the message wants a reply.
func (m *Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsReply reports whether the message is a result or an error.
func (m *Message) IsReply() bool { return m.Method == "" }

// Size returns about how many bytes the message takes.
func (m *Message) Size() int {
	size := len(m.ID) + len(m.Method) + len(m.Error) + len(m.Opaque)
	for _, object := range [...]Object{m.Body, m.Meta, m.Extra} {
		for i := range object {
			size += len(object[i].Name) + len(object[i].Value)
		}
	}
	return size
}

// Clone returns a message that shares nothing with m.
func (m *Message) Clone() *Message {
	slab := make([]byte, 0, m.Size())
	keep := func(value Raw) Raw {
		if value == nil {
			return nil
		}
		slab = append(slab, value...)
		return slab[len(slab)-len(value) : len(slab) : len(slab)]
	}
	clone := new(struct {
		Message
		room [2]Member // enough for most, which spares them an allocation
	})
	members := slices.Grow(clone.room[:0], len(m.Body)+len(m.Meta)+len(m.Extra))
	keepAll := func(object Object) Object {
		for _, member := range object {
			members = append(members, Member{member.Name, keep(member.Value)})
		}
		return members[len(members)-len(object) : len(members) : len(members)]
	}
	clone.Message = Message{
		ID: keep(m.ID), Method: m.Method, Error: keep(m.Error), Opaque: keep(m.Opaque),
		Body: keepAll(m.Body), Meta: keepAll(m.Meta), Extra: keepAll(m.Extra), Cause: m.Cause,
	}
	return &clone.Message
}

// Borrow makes m a copy of from whose members can be replaced without touching it. The values are shared.
func (m *Message) Borrow(from *Message) {
	body, meta := m.Body[:0], m.Meta[:0]
	body, meta = append(body, from.Body...), append(meta, from.Meta...)
	*m = *from
	m.Body, m.Meta = body, meta
}

// Content returns the params or the result as one JSON value.
func (m *Message) Content() Raw {
	if m.Opaque != nil {
		return m.Opaque
	}
	if len(m.Meta) == 0 {
		return m.Body.Raw()
	}
	body := append(Object{}, m.Body...)
	body.Set("_meta", m.Meta.Raw())
	return body.Raw()
}

// SetContent replaces the params or the result by an object.
func (m *Message) SetContent(object Raw) {
	m.Body = ParseObject(object)
	m.Meta = ParseObject(m.Body.Get("_meta"))
	if len(m.Meta) > 0 {
		m.Body.Take("_meta")
	}
}

// Number returns n as JSON.
func Number(n int64) Raw { return strconv.AppendInt(nil, n, 10) }

// ParseNumber returns the value of one of our own ids or progress tokens, or 0 for any other JSON.
// It is lenient about a peer that gives a number back as a string.
func ParseNumber(value Raw) int64 {
	if len(value) > 2 && value[0] == '"' {
		value = value[1 : len(value)-1]
	}
	n, _ := strconv.ParseInt(string(value), 10, 64)
	return n
}

// TextBlock returns a content block that holds text.
func TextBlock(text string) Raw {
	return Object{{"type", Raw(`"text"`)}, {"text", Quote(text)}}.Raw()
}

// ToolFailure returns a tool's result that tells the model what went wrong.
func ToolFailure(id Raw, text string) *Message {
	return Result(id, Field("content", Array(TextBlock(text))), Field("isError", Raw("true")))
}

// AddText appends a text block to a tool's result.
func (m *Message) AddText(text string) {
	m.Body.Set("content", Array(append(ParseArray(m.Body.Get("content")), TextBlock(text))...))
}

// Target returns the tool, prompt or resource that a request is for, and whether its method has one.
// The request is routed by it, and the Mcp-Name header repeats it.
func (m *Message) Target() (string, bool) {
	switch m.Method {
	case MethodCallTool, MethodGetPrompt:
		return m.Body.Text("name"), true
	case MethodRead:
		return m.Body.Text("uri"), true
	}
	return "", false
}
