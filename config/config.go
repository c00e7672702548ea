package config

import (
	"time"

	"golang.org/x/time/rate"
)

// Source says where a config comes from. The zero value is the user's own, as seen from this process.
type Source struct {
	Path    string   // the file; "" is socratic.toml in Home, else the embedded default
	Dir     string   // the session's directory; "" is the working directory
	Home    string   // "" is home.Dir
	Environ []string // nil is os.Environ

	// NoProject leaves out a project's own socratic.toml, trusted or not.
	NoProject bool

	// SkipKeyring keeps a load away from the OS keyring, which can be slow or prompt. A backend that needs it gets ErrKeyringSkipped.
	SkipKeyring bool

	// SkipBackends gives each backend its name and its defaults, and nothing to run. That halves the time of a load.
	SkipBackends bool

	// ParseJSON reads the backends of a config that is another program's JSON. text is as textfile.Decode returns it.
	ParseJSON func(path string, text []byte) (backends map[string]Entry, warnings []error, err error)

	// In Config.Source, these tell Watch where that load left off.
	seen        inputs
	keyringLate bool // the keyring did not answer in time
}

// Config is a checked config with its defaults filled in and its variables expanded. It is never changed once loaded.
type Config struct {
	Source  Source // loads this config again; give it to Watch
	Path    string // the file that was read, or "" for the embedded default
	Project string // the trusted project's file that was laid over it, or ""
	Dir     string // the session's directory, absolute
	Home    string // the home folder, absolute

	Backends []*Backend // sorted by name, with the disabled ones
	Tools    []Route    // sorted by name
	Router   Router
	Profiles map[string]*Profile
	Hooks    Hooks
	Bot      Bot

	Warnings []error // what was passed over, such as a project's file that is not trusted

	newcomer []string // the backends of an AI tool that has no profile; nil for all
}

// Builtin is the name of the backend that runs inside the router.
const Builtin = "builtin"

// Backend is one MCP server. It survives a trip through JSON, and two that are reflect.DeepEqual behave alike.
type Backend struct {
	Name    string
	Enabled bool     // false hides it without complaint
	Err     error    `json:"-"` // why an enabled entry cannot be used
	Awaits  []string `json:"-"` // the variables of when_set, while it is hidden for want of them

	// A local process. With neither Binary nor URL, the backend is Builtin.
	Binary     string // as written; see LookPath
	Args       []string
	Env        map[string]string // the variables that the entry sets, by env and env_file
	Environ    []string          // the process's whole environment
	Dir        string            // where it runs, absolute
	DirMatters bool              // the entry names Dir or holds a path relative to it, so its tools may depend on it
	Detach     bool              // what it starts may outlive it

	// A remote server.
	URL     string
	Headers map[string]string
	OAuth   OAuth
	CAFile  string // certificates to trust beside the system's, absolute; "" for none

	Secrets []string // values that must never be shown, longest first; see Mask

	Protocol       Protocol
	Prefix         string // "" for none
	Filter         Filter // on the backend's own tool names
	Share          Share
	Pin            bool
	Timeout        time.Duration
	StartTimeout   time.Duration
	HealthInterval time.Duration

	// Each of these is off when zero.
	IdleTimeout   time.Duration
	CacheTTL      time.Duration
	MaxConcurrent int
	RateLimit     Rate
	MemoryLimit   int64
	MaxResultSize int64
}

// OAuth says how to log in to a remote server. Every field is optional.
type OAuth struct {
	ClientID          string   `toml:"client_id" json:"client_id,omitempty" doc:"The ID of a client that was registered beforehand."`
	ClientSecret      string   `toml:"client_secret" json:"client_secret,omitempty" doc:"That client's secret."`
	ClientMetadataURL string   `toml:"client_metadata_url" json:"client_metadata_url,omitempty" doc:"The address of a client ID metadata document."`
	Scopes            []string `toml:"scopes" json:"scopes,omitempty" doc:"The scopes to ask for."`
}

// Protocol is the era of MCP that a backend is spoken to in.
type Protocol string

// The values of a backend's protocol key.
const (
	ProtocolAuto   Protocol = "auto"
	ProtocolLegacy Protocol = "legacy"
	ProtocolModern Protocol = "modern"
)

// Share says who uses one process together.
type Share string

// The values of a backend's share key.
const (
	ShareSession Share = "session"
	ShareProject Share = "project"
	ShareUser    Share = "user"
)

// Rate is a number of calls in a span of time.
type Rate struct {
	Calls int
	Per   time.Duration
}

// Limit returns the rate in calls a second.
func (r Rate) Limit() rate.Limit { return rate.Limit(float64(r.Calls) / r.Per.Seconds()) }

// Filter holds globs on tool names.
type Filter struct {
	Allow []string // nil allows all
	Deny  []string // wins over Allow
}

// Route is an entry of [tools]: a backend's tool, listed as socratic_shell_Name.
type Route struct {
	Name          string
	Backend       string
	Tool          string        // the backend's own name for it
	Timeout       time.Duration // zero for the backend's
	MaxResultSize int64         // zero for the backend's
}

// Router is the [router] table.
type Router struct {
	MaxProcesses   int // zero for no limit
	MaxMessageSize int
	SearchTools    bool // tool_mode = "search"
}

// Profile is a part of the config's backends and tools.
type Profile struct {
	Name     string
	Backends []string            // nil for all
	Filter   Filter              // on listed names
	Only     map[string][]string // by backend: allows only these of its own names
	Token    string              // chooses this profile over HTTP
}

// Hooks is the [hooks] table.
type Hooks struct {
	Guidance          []string      // files that a new conversation is told, absolute
	Timeout           time.Duration // for a hook's tool calls together
	ConversationStart []HookCall
	PromptSubmit      []HookCall
}

// HookCall is a tool call whose result a hook passes on.
type HookCall struct {
	Tool      string // as listed
	Arguments []byte // a JSON object, not expanded
}
