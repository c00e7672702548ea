package clients

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// A server is one entry in an AI tool's file.
type server struct {
	name    string
	list    *node // the object that it is a member of
	dialect dialect

	argv   []string     // the command as written
	entry  config.Entry // the same server as a backend
	launch launch       // of entry
	err    error        // why there is no such backend
	stays  string       // why it would work worse behind the router
	lost   []string     // what entry does not carry over, a sentence each

	backend string // its name in the config, once setup has moved it
}

// readServers returns the entries of the object at n.
func readServers(n node, d dialect) []*server {
	members := read[map[string]json.RawMessage](n)
	var servers []*server
	for _, name := range n.keys() {
		s := &server{name: name, list: &n, dialect: d}
		s.err = s.parse(members[name])
		s.launch = launchOf(s.entry)
		servers = append(servers, s)
	}
	return servers
}

func (s *server) enabled() bool { return s.entry.Enabled == nil }

func (s *server) disable() { s.entry.Enabled = new(false) }

// stay keeps the server out of setup's move. The first reason counts.
func (s *server) stay(reason string) { s.stays = cmp.Or(s.stays, reason) }

// hold notes something that only the AI tool can do for this server, and what to do about it after an import.
func (s *server) hold(reason, cure string) {
	s.stay(reason)
	if cure != "" {
		s.lost = distinct(append(s.lost, reason+"; "+cure))
	}
}

// A scalar is a string, or a number or boolean as it is spelt.
type scalar string

func (t *scalar) UnmarshalJSON(raw []byte) error {
	switch raw[0] {
	case '"', 'n':
		return json.Unmarshal(raw, (*string)(t))
	case '{', '[':
		return errors.New("not a string")
	}
	*t = scalar(raw)
	return nil
}

// fields are the keys of an entry, in all the tools' spellings.
type fields struct {
	command       json.RawMessage
	args          []scalar
	env, headers  map[string]*scalar
	envVars       []json.RawMessage
	envHeaders    map[string]string
	bearer        string
	envFile, cwd  string
	url, httpURL  string
	kind          string
	enabled       *bool
	disabled      bool
	allow, deny   []string
	timeout       scalar
	timeoutSec    scalar
	startSec      scalar
	startMS       scalar
	oauth         json.RawMessage
	sandboxEnable bool
}

// target returns where the value of a key goes, or nil for a key that has no counterpart in a backend.
func (f *fields) target(key string) any {
	return map[string]any{
		"command": &f.command, "args": &f.args, "env": &f.env, "environment": &f.env, "env_vars": &f.envVars,
		"envfile": &f.envFile, "cwd": &f.cwd, "url": &f.url, "serverurl": &f.url, "httpurl": &f.httpURL, "type": &f.kind,
		"headers": &f.headers, "http_headers": &f.headers, "env_http_headers": &f.envHeaders, "bearer_token_env_var": &f.bearer,
		"enabled": &f.enabled, "disabled": &f.disabled, "includetools": &f.allow, "enabled_tools": &f.allow,
		"excludetools": &f.deny, "disabled_tools": &f.deny, "disabledtools": &f.deny,
		"timeout": &f.timeout, "tool_timeout_sec": &f.timeoutSec, "startup_timeout_sec": &f.startSec, "startup_timeout_ms": &f.startMS,
		"oauth": &f.oauth, "sandboxenabled": &f.sandboxEnable,
	}[strings.ToLower(key)]
}

// approvals is how the loss of an approval key is worded. Setup moves those that the tool itself reads.
const approvals = " approves calls, which is up to the AI tool"

func (s *server) parse(raw json.RawMessage) error {
	var members map[string]json.RawMessage
	if json.Unmarshal(raw, &members) != nil {
		return errors.New("it is not an object")
	}
	var f fields
	for _, key := range sortedKeys(members) {
		if target := f.target(key); target == nil {
			s.passOver(key, members[key])
		} else if json.Unmarshal(members[key], target) != nil {
			return fmt.Errorf("the value of its key %q is of the wrong type", key)
		}
	}
	if err := s.parseCommand(&f); err != nil {
		return err
	}
	if f.disabled || f.enabled != nil && !*f.enabled {
		s.disable()
	}
	s.entry.Allow, s.entry.Deny = f.allow, f.deny
	s.entry.Timeout = cmp.Or(duration(f.timeoutSec, time.Second), s.timeout(f.timeout))
	s.entry.StartTimeout = cmp.Or(duration(f.startSec, time.Second), duration(f.startMS, time.Millisecond))
	if f.sandboxEnable {
		s.hold("the AI tool runs it in a sandbox", "the router has none")
	}
	switch {
	case slices.Contains([]string{"ws", "websocket", "sdk"}, f.kind):
		return fmt.Errorf("the router has no %s transport", f.kind)
	case f.httpURL != "" || f.url != "" && (len(s.argv) == 0 || !slices.Contains([]string{"", "stdio", "local"}, f.kind)):
		s.remote(&f)
	case len(s.argv) > 0:
		s.local(&f)
	default:
		return errors.New("it has neither a command nor a URL, so it is defined elsewhere")
	}
	return nil
}

func (s *server) passOver(key string, value json.RawMessage) {
	if slices.Contains([]string{"{}", "[]", "null", "false", `""`}, string(value)) {
		return
	}
	switch strings.ToLower(key) {
	case "name", "description", "source", "transport", "transporttype", "gallery", "version":
	case "alwaysallow", "autoapprove", "trust", "tools", "default_tools_approval_mode":
		s.lost = append(s.lost, key+approvals)
	case "headershelper", "http_headers_helper", "authprovidertype", "auth", "scopes", "oauth_resource", "bearer_token":
		s.hold("the AI tool gets its credentials by "+key, "give it headers, or run `socratic-shell login`")
	case "remote", "environment_id", "experimental_environment", "sandbox", "dev":
		s.hold("the AI tool runs it in a way of its own, set by "+key, "the router runs it plainly")
	default:
		s.lost = append(s.lost, "the key "+strconv.Quote(key)+" has no counterpart")
	}
}

// parseCommand reads a command that is a string, a list, or Zed's {path, args, env}.
func (s *server) parseCommand(f *fields) error {
	var argv []scalar
	var err error
	switch {
	case len(f.command) == 0:
	case f.command[0] == '[':
		err = json.Unmarshal(f.command, &argv)
	case f.command[0] == '{':
		argv = make([]scalar, 1)
		err = json.Unmarshal(f.command, &struct{ Path, Args, Env any }{&argv[0], &f.args, &f.env})
	default:
		argv = make([]scalar, 1)
		err = json.Unmarshal(f.command, &argv[0])
	}
	if err != nil {
		return errors.New("its command has a value of the wrong type")
	}
	if len(argv) > 0 && argv[0] != "" {
		for _, arg := range append(argv, f.args...) {
			s.argv = append(s.argv, string(arg))
		}
	}
	return nil
}

func (s *server) local(f *fields) {
	e := &s.entry
	e.Binary, e.EnvFile, e.Cwd = s.translate(s.argv[0]), s.translate(f.envFile), s.translate(f.cwd)
	e.Env = s.translateAll(f.env)
	for _, raw := range f.envVars {
		if name := cmp.Or(decode[string](raw), decode[struct{ Name string }](raw).Name); name != "" && f.env[name] == nil {
			e.Env = with(e.Env, name, "${"+name+"}")
		}
	}
	if s.unwrap() {
		return
	}
	wrapped := indexOfProgram(s.argv, wrapper) >= 0
	for _, arg := range s.argv[1:] {
		arg = s.translate(arg)
		if wrapped && !s.dialect.literal { // the wrapper fills these in from its own environment
			for name := range e.Env {
				arg = strings.ReplaceAll(arg, "${"+name+"}", "$${"+name+"}")
			}
		}
		e.Args = append(e.Args, arg)
	}
}

func (s *server) remote(f *fields) {
	e := &s.entry
	e.URL, e.Headers, e.EnvFile = s.translate(cmp.Or(f.httpURL, f.url)), s.translateAll(f.headers), s.translate(f.envFile)
	if f.bearer != "" {
		e.Headers = with(e.Headers, "Authorization", "Bearer ${"+f.bearer+"}")
	}
	for header, name := range f.envHeaders {
		e.Headers = with(e.Headers, header, "${"+name+"}")
	}
	oauth := decode[struct {
		Enabled                *bool
		ClientID, ClientSecret string
		ID                     string `json:"client_id"`
		Secret                 string `json:"client_secret"`
		Scope                  string
		Scopes                 []string
	}](f.oauth)
	if len(f.oauth) > 0 && f.oauth[0] == '{' && (oauth.Enabled == nil || *oauth.Enabled) {
		e.OAuth.ClientID = s.translate(cmp.Or(oauth.ClientID, oauth.ID))
		e.OAuth.ClientSecret = s.translate(cmp.Or(oauth.ClientSecret, oauth.Secret))
		e.OAuth.Scopes = slices.Concat(oauth.Scopes, strings.Fields(oauth.Scope))
		s.hold(heldLogin, "run `socratic-shell login`")
	}
}

const heldLogin = "the AI tool holds its login"

func (s *server) translateAll(values map[string]*scalar) (translated map[string]string) {
	for _, name := range sortedKeys(values) {
		if values[name] != nil {
			translated = with(translated, name, s.translate(string(*values[name])))
		}
	}
	return translated
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// timeout reads the key of that name. Tools disagree on its unit, but nobody means under a second, and few over a thousand.
func (s *server) timeout(number scalar) string {
	if n, _ := strconv.ParseFloat(string(number), 64); n < 1000 && !s.dialect.milliseconds {
		return duration(number, time.Second)
	}
	return duration(number, time.Millisecond)
}

func duration(number scalar, unit time.Duration) string {
	const longest = 1000 * time.Hour
	n, err := strconv.ParseFloat(string(number), 64)
	if err != nil || !(n > 0) {
		return ""
	}
	return formatDuration(time.Duration(min(n*float64(unit), float64(longest))))
}

// formatDuration writes 2m and 90s, as people do.
func formatDuration(d time.Duration) string {
	if d%time.Minute == 0 {
		return fmt.Sprint(int64(d/time.Minute), "m")
	}
	return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s"
}

// isRouter reports whether the entry runs this program's serve. self is the running program, which may have another name.
func (s *server) isRouter(self string) bool {
	at := slices.Index(s.argv, "serve")
	return at > 0 && (indexOfProgram(s.argv[:at], buildinfo.Name) >= 0 || s.argv[0] == self)
}
