package wire

import (
	"slices"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// The methods that the router acts on.
const (
	MethodInitialize      = "initialize"
	MethodInitialized     = "notifications/initialized"
	MethodDiscover        = "server/discover"
	MethodPing            = "ping"
	MethodCallTool        = "tools/call"
	MethodGetPrompt       = "prompts/get"
	MethodRead            = "resources/read"
	MethodComplete        = "completion/complete"
	MethodSetLevel        = "logging/setLevel"
	MethodSubscribe       = "resources/subscribe"
	MethodUnsubscribe     = "resources/unsubscribe"
	MethodListen          = "subscriptions/listen"
	MethodListening       = "notifications/subscriptions/acknowledged"
	MethodUpdated         = "notifications/resources/updated"
	MethodCancelled       = "notifications/cancelled"
	MethodProgress        = "notifications/progress"
	MethodLog             = "notifications/message"
	MethodRootsChanged    = "notifications/roots/list_changed"
	MethodElicitationDone = "notifications/elicitation/complete"
	MethodElicit          = "elicitation/create"
	MethodSample          = "sampling/createMessage"
	MethodRoots           = "roots/list"
)

// The keys of _meta that the modern era adds.
const (
	KeyRevision     = "io.modelcontextprotocol/protocolVersion"
	KeyCapabilities = "io.modelcontextprotocol/clientCapabilities"
	KeyClientInfo   = "io.modelcontextprotocol/clientInfo"
	KeyLogLevel     = "io.modelcontextprotocol/logLevel"
	KeyServerInfo   = "io.modelcontextprotocol/serverInfo"
	KeySubscription = "io.modelcontextprotocol/subscriptionId"
)

// Revision is a version of MCP. Later ones compare greater.
type Revision string

// Legacy is the newest revision that has sessions, and Modern the one that has none.
const (
	Legacy Revision = "2025-11-25"
	Modern Revision = "2026-07-28"

	withAudio         Revision = "2025-03-26"
	withResourceLinks Revision = "2025-06-18"
)

// Revisions lists those that the router speaks, newest first.
var Revisions = []Revision{Modern, Legacy, withResourceLinks, withAudio, "2024-11-05"}

// IsModern reports whether the revision is of the era without sessions.
func (r Revision) IsModern() bool { return r >= Modern }

// IsKnown reports whether the router speaks the revision.
func (r Revision) IsKnown() bool { return slices.Contains(Revisions, r) }

// Unsupported returns the error for a request in a revision that the router does not speak.
func (r Revision) Unsupported() *Error {
	err := Errorf(CodeBadRevision, "protocol version %q is not supported", r)
	err.Data = Object{{"supported", Marshal(Revisions)}, {"requested", Quote(string(r))}}.Raw()
	return err
}

// Identity returns how the router introduces itself, as a server and as a client.
func Identity() Raw {
	return Object{{"name", Quote(buildinfo.Name)}, {"version", Quote(buildinfo.Version())}}.Raw()
}

// List is one of the lists that a server offers.
type List int

// The lists, in the order of Lists.
const (
	Tools List = iota
	Prompts
	Resources
	Templates
)

// ListInfo is how MCP names the parts of a list.
type ListInfo struct {
	Method     string // reads it
	Member     string // holds it in the result
	Key        string // tells its items apart
	Capability string // declares it
	Changed    string // announces a change
	Filter     string // asks for that announcement in subscriptions/listen
}

// Lists describes each List.
var Lists = [...]ListInfo{
	Tools:     {"tools/list", "tools", "name", "tools", "notifications/tools/list_changed", "toolsListChanged"},
	Prompts:   {"prompts/list", "prompts", "name", "prompts", "notifications/prompts/list_changed", "promptsListChanged"},
	Resources: {"resources/list", "resources", "uri", "resources", "notifications/resources/list_changed", "resourcesListChanged"},
	Templates: {"resources/templates/list", "resourceTemplates", "uriTemplate", "resources", "notifications/resources/list_changed", "resourcesListChanged"},
}

var levels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Severity orders log levels from 0 up. It is -1 for what is no level.
func Severity(level string) int { return slices.Index(levels, level) }
