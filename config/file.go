package config

import "encoding/json"

// The types here are socratic.toml as written. Their tags drive the decoder, the encoder and the JSON Schema:
// toml names the key, doc describes it, enum lists its values, and unit marks a duration, size or rate.

type file struct {
	Backends map[string]Entry        `toml:"backends" doc:"The MCP servers, by name."`
	Tools    map[string]routeEntry   `toml:"tools" doc:"Tools to list as socratic_shell_NAME, each with the backend that serves it."`
	Router   routerTable             `toml:"router" doc:"Settings of the router itself."`
	Profiles map[string]ProfileEntry `toml:"profiles" doc:"Parts of this config, chosen by --profile or by an HTTP token."`
	Hooks    hooksTable              `toml:"hooks" doc:"What the editor hooks tell a conversation."`
	Bot      BotTable                `toml:"bot" doc:"Settings of socratic-bot."`
}

// Entry is a backend as written: nothing is expanded and no default is filled in.
type Entry struct {
	Binary  string            `toml:"binary" json:"binary,omitempty" doc:"The program to run: a name on PATH, a path, or socratic-shell for the running program."`
	Args    []string          `toml:"args" json:"args,omitempty" doc:"The program's arguments. No shell reads them."`
	Env     map[string]string `toml:"env" json:"env,omitempty" doc:"Variables to set for the program."`
	EnvFile string            `toml:"env_file" json:"env_file,omitempty" doc:"A file of NAME=value lines, for the program and for this entry's other values."`
	Cwd     string            `toml:"cwd" json:"cwd,omitempty" doc:"Where the program runs. By default, the session's directory."`
	Detach  bool              `toml:"detach" json:"detach,omitempty" doc:"Let what the program starts outlive it."`

	URL     string            `toml:"url" json:"url,omitempty" doc:"The address of a remote server, Streamable HTTP or SSE."`
	Headers map[string]string `toml:"headers" json:"headers,omitempty" doc:"Headers for each request to url."`
	OAuth   OAuth             `toml:"oauth" json:"oauth,omitzero" doc:"How to log in to url, where the server's own metadata is not enough."`
	CAFile  string            `toml:"ca_file" json:"ca_file,omitempty" doc:"A PEM file of certificate authorities to trust for url, beside the system's."`

	Enabled  *bool    `toml:"enabled" json:"enabled,omitempty" doc:"false keeps the entry and hides the backend."`
	WhenSet  []string `toml:"when_set" json:"when_set,omitempty" doc:"Hide the backend unless one of these variables has a value."`
	Protocol string   `toml:"protocol" json:"protocol,omitempty" enum:"auto,legacy,modern" doc:"The era of MCP to speak: modern is 2026-07-28, legacy is all before it."`
	Prefix   *string  `toml:"prefix" json:"prefix,omitempty" doc:"What stands before __ in tool and prompt names; empty for nothing. By default, the backend's name."`
	Allow    []string `toml:"allow" json:"allow,omitzero" doc:"Globs on the backend's own tool names. Only these are listed and can be called."`
	Deny     []string `toml:"deny" json:"deny,omitempty" doc:"Globs on the backend's own tool names. These are not listed and cannot be called."`
	Share    string   `toml:"share" json:"share,omitempty" enum:"session,project,user" doc:"Who uses one process together."`
	Pin      bool     `toml:"pin" json:"pin,omitempty" doc:"Hold back a tool whose description or schema changes, until it is approved."`

	Timeout        string `toml:"timeout" json:"timeout,omitempty" unit:"duration" doc:"How long a call may go without progress. By default 30m."`
	StartTimeout   string `toml:"start_timeout" json:"start_timeout,omitempty" unit:"duration" doc:"How long a start may take. By default 2m."`
	HealthInterval string `toml:"health_interval" json:"health_interval,omitempty" unit:"duration" doc:"The time between health checks. By default 30s."`
	IdleTimeout    string `toml:"idle_timeout" json:"idle_timeout,omitempty" unit:"duration" doc:"Stop the backend after this long unused."`
	CacheTTL       string `toml:"cache_ttl" json:"cache_ttl,omitempty" unit:"duration" doc:"How long to reuse the results of read-only tools."`
	MaxConcurrent  int    `toml:"max_concurrent" json:"max_concurrent,omitempty" doc:"The most calls at once. Others queue."`
	RateLimit      string `toml:"rate_limit" json:"rate_limit,omitempty" unit:"rate" doc:"The most calls in a span of time, such as 10/s."`
	MemoryLimit    string `toml:"memory_limit" json:"memory_limit,omitempty" unit:"size" doc:"The most memory for the whole process tree, such as 512MB."`
	MaxResultSize  string `toml:"max_result_size" json:"max_result_size,omitempty" unit:"size" doc:"A larger result is kept on disk, and the model gets its head."`
}

// routeEntry may also be written as a bare string, its Backend.
type routeEntry struct {
	Backend       string `toml:"backend" doc:"The backend that serves the tool."`
	Tool          string `toml:"tool" doc:"The backend's own name for the tool. By default, this entry's name."`
	Timeout       string `toml:"timeout" unit:"duration" doc:"Replaces the backend's timeout."`
	MaxResultSize string `toml:"max_result_size" unit:"size" doc:"Replaces the backend's max_result_size."`
}

type routerTable struct {
	MaxProcesses   int    `toml:"max_processes" doc:"The most backends that run at once."`
	MaxMessageSize string `toml:"max_message_size" unit:"size" doc:"The largest message to pass on. By default 64MB."`
	ToolMode       string `toml:"tool_mode" enum:"all,search" doc:"List every tool, or a few that search for the rest."`
}

// ProfileEntry is a profile as written.
type ProfileEntry struct {
	Backends []string            `toml:"backends" doc:"The backends in the profile. By default, all."`
	Allow    []string            `toml:"allow" doc:"Globs on listed tool names. Only these are listed and can be called."`
	Deny     []string            `toml:"deny" doc:"Globs on listed tool names. These are not listed and cannot be called."`
	Only     map[string][]string `toml:"only" doc:"By backend, globs on its own tool names. Of that backend, the profile has only these."`
	Token    string              `toml:"token" doc:"The bearer token that chooses this profile over HTTP."`
}

type hooksTable struct {
	Guidance          []string    `toml:"guidance" doc:"Files whose text a new conversation is given."`
	Timeout           string      `toml:"timeout" unit:"duration" doc:"How long a hook's tool calls may take together. By default 3s."`
	ConversationStart []hookEntry `toml:"conversation_start" doc:"Tool calls whose results a new conversation is given."`
	PromptSubmit      []hookEntry `toml:"prompt_submit" doc:"Tool calls whose results go with each prompt."`
}

type hookEntry struct {
	Tool      string          `toml:"tool" doc:"The tool, as listed."`
	Arguments json.RawMessage `toml:"arguments" doc:"The tool's arguments."`
}
