package wire

import (
	"bytes"
	"strings"
)

// Client is what a client has said about itself: in initialize, or with each modern request. It is never changed.
type Client struct {
	Revision Revision
	Info     Raw    // nil if it gave none
	Name     string // from Info
	LogLevel string // "" if it has set none

	// Capabilities holds those that the router can serve, as the client wrote them.
	Capabilities Raw
	// Kind is equal for clients that a backend should list the same things to.
	Kind string
	// Apps says that it shows the pages of MCP Apps.
	Apps bool

	declared Raw // the capabilities as they came
}

const appsExtension = "io.modelcontextprotocol/ui"

// NewClient describes a client. It copies what it keeps.
func NewClient(revision Revision, capabilities, info Raw) *Client {
	c := &Client{Revision: revision, Info: info.Clone(), Name: Unquote(Path(info, "name")), declared: capabilities.Clone()}
	served := ParseObject(c.declared)
	served.Take("tasks")
	served.Take("experimental")
	if apps := Path(served.Take("extensions"), appsExtension); apps != nil {
		c.Apps = true
		served.Set("extensions", Object{{appsExtension, apps}}.Raw())
	}
	c.Capabilities = served.Raw()

	var kind []string
	for _, path := range [...]string{"roots", "sampling", "sampling.tools", "elicitation", "elicitation.form", "elicitation.url", "extensions"} {
		if Path(c.Capabilities, strings.Split(path, ".")...) != nil {
			kind = append(kind, path)
		}
	}
	c.Kind = strings.Join(kind, ",")
	return c
}

// AnyClient stands in where the real client is not known, or there are several. It declares every capability,
// since servers hide the tools that need one from a client that lacks it.
func AnyClient(revision Revision) *Client {
	roots := `{"listChanged":true}`
	if revision.IsModern() {
		roots = `{}`
	}
	return NewClient(revision, Raw(`{"roots":`+roots+`,"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},`+
		`"extensions":{"`+appsExtension+`":{"mimeTypes":["text/html;profile=mcp-app"]}}}`), Identity())
}

// WithLogLevel returns the client with another log level.
func (c Client) WithLogLevel(level string) *Client {
	c.LogLevel = level
	return &c
}

// Wants reports whether the client is to get a log message of this level.
func (c *Client) Wants(level string) bool {
	if c.LogLevel == "" {
		return !c.Revision.IsModern()
	}
	return Severity(level) >= Severity(c.LogLevel)
}

// CanAnswer reports whether the client has declared that it answers this request from a backend.
func (c *Client) CanAnswer(question *Message) bool {
	switch question.Method {
	case MethodRoots:
		return Path(c.Capabilities, "roots") != nil
	case MethodSample:
		sampling := Path(c.Capabilities, "sampling")
		return sampling != nil && (question.Body.Get("tools") == nil || Path(sampling, "tools") != nil)
	case MethodElicit:
		modes := ParseObject(Path(c.Capabilities, "elicitation"))
		if question.Body.Text("mode") == "url" {
			return modes.Get("url") != nil
		}
		return modes != nil && (modes.Get("form") != nil || modes.Get("url") == nil)
	}
	return false
}

// Unanswered returns the reply to a backend's request that no client can be asked, for the given reason.
func Unanswered(question *Message, reason string) *Message {
	id := question.ID.Clone()
	switch question.Method {
	case MethodRoots: // never invent one: a server may take roots in place of the folders that it was given
		return Result(id, Field("roots", Raw("[]")))
	case MethodElicit:
		return Result(id, Field("action", Raw(`"cancel"`)))
	}
	return Errorf(CodeNoMethod, "%s cannot be answered: %s", question.Method, reason).Reply(id)
}

// IsModern reports whether a request is of the modern era.
func (m *Message) IsModern() bool { return m.Meta.Get(KeyRevision) != nil }

// ModernClient returns the client that a modern request describes. If that is last, it returns last.
func ModernClient(request *Message, last *Client) (*Client, *Error) {
	revision, capabilities := request.Meta.Get(KeyRevision), request.Meta.Get(KeyCapabilities)
	info, level := request.Meta.Get(KeyClientInfo), request.Meta.Text(KeyLogLevel)
	if last != nil && last.Revision == Modern && string(revision) == `"`+string(Modern)+`"` &&
		bytes.Equal(capabilities, last.declared) && bytes.Equal(info, last.Info) && level == last.LogLevel {
		return last, nil
	}
	switch name := Revision(Unquote(revision)); {
	case name == "" || capabilities.Kind() != '{':
		return nil, Errorf(CodeInvalidParams, "_meta must hold %s and %s", KeyRevision, KeyCapabilities)
	case name != Modern:
		return nil, name.Unsupported()
	case level != "" && Severity(level) < 0:
		return nil, Errorf(CodeInvalidParams, "%q is not a log level", level)
	}
	return NewClient(Modern, capabilities, info).WithLogLevel(level), nil
}
