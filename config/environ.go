package config

import (
	"errors"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/secret"
	"github.com/socratic-shell/socratic-shell/internal/tomledit"
)

// TokenVariable holds the bearer token of the HTTP front. No backend inherits it.
const TokenVariable = "SOCRATIC_SHELL_TOKEN"

// bundledVariables are the variables that each subcommand reads. No other backend inherits them.
var bundledVariables = map[string][]string{
	"slack": {
		"SLACK_API_URL", "SLACK_MCP_XOXP_TOKEN", "SLACK_MCP_XOXC_TOKEN", "SLACK_MCP_XOXD_TOKEN", "SLACK_MCP_SERVER_HOST",
		"SLACK_MCP_SERVER_PORT", "SLACK_MCP_SSE_API_KEY", "SLACK_MCP_PROXY", "SLACK_MCP_SERVER_CA", "SLACK_MCP_SERVER_CA_INSECURE",
		"SLACK_MCP_USERS_CACHE", "SLACK_MCP_AUTO_MARK_READ",
	},
	"connectors": {"SLACK_API_URL", "SLACK_BOT_TOKEN"},
}

// IsOrdinary reports whether every backend gets this variable. None that differs from one terminal to the next is among
// them, or two sessions would never agree on a shared backend.
func IsOrdinary(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "TZ", "LANG", "LANGUAGE", home.Variable,
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
		"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMDATA",
		"PROGRAMFILES", "PROGRAMFILES(X86)", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR":
		return true
	}
	return strings.HasPrefix(name, "LC_") && !strings.HasPrefix(name, "LC_TERMINAL")
}

// canonical returns the spelling that the system compares a variable's name by.
func canonical(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}

// environment is the router's environment, and who inherits what of it.
type environment struct {
	values map[string]string // by canonical name

	// These are set by withhold.
	tokens   map[string]bool // the router's own, which even an entry that names one does not inherit
	common   inheritance     // what a session's backend gets without naming it
	ordinary inheritance     // what a shared one does
}

type inheritance struct {
	environ []string       // NAME=value, sorted
	index   map[string]int // into environ, by canonical name
	secrets secret.List
}

func newEnvironment(environ []string) *environment {
	if environ == nil {
		environ = os.Environ()
	}
	env := &environment{values: make(map[string]string, len(environ))}
	for _, pair := range environ {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			env.values[canonical(name)] = value
		}
	}
	return env
}

func (e *environment) lookup(name string) (string, bool) {
	value, ok := e.values[canonical(name)]
	return value, ok
}

func (e *environment) userHome() (string, error) {
	name := "HOME"
	if runtime.GOOS == "windows" {
		name = "USERPROFILE"
	}
	if dir := e.values[name]; dir != "" {
		return dir, nil
	}
	return "", errors.New("the user's home folder is unknown; set " + name)
}

// withhold decides what backends inherit: all but the router's tokens and the variables that some entry names.
func (e *environment) withhold(f *file, layers []*layer) {
	e.tokens = map[string]bool{TokenVariable: true}
	for _, profile := range f.Profiles {
		for _, name := range appendVariables(nil, profile.Token) {
			e.tokens[canonical(name)] = !IsOrdinary(name)
		}
	}
	named := map[string]bool{"SLACK_APP_TOKEN": true} // the bot's
	for _, names := range bundledVariables {
		for _, name := range names {
			named[name] = true
		}
	}
	var names []string
	for _, entry := range f.Backends {
		names = append(names, entry.WhenSet...)
	}
	// From the trees, so that a misspelt key or a replaced entry does not hand its token to every other backend.
	for _, layer := range layers {
		for _, table := range layer.root.Items {
			if strings.EqualFold(table.Key, "backends") {
				names = appendVariablesBelow(names, table)
			}
		}
	}
	for _, name := range names {
		named[canonical(name)] = true
	}
	e.common.index, e.ordinary.index = make(map[string]int, len(e.values)), map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(e.values)) {
		ordinary := IsOrdinary(name)
		if ordinary {
			e.ordinary.add(name, e.values[name])
		}
		if ordinary || !named[name] && !e.tokens[name] {
			e.common.add(name, e.values[name])
		}
	}
}

func appendVariablesBelow(names []string, node *tomledit.Node) []string {
	for _, item := range node.Items {
		names = appendVariablesBelow(appendVariables(names, item.Text), item)
	}
	return names
}

func (h *inheritance) add(name, value string) {
	h.index[name] = len(h.environ)
	h.environ = append(h.environ, name+"="+value)
	h.secrets.AddInherited(name, value)
}

// of returns a backend's whole environment, and the secrets that it inherits. Backends that add nothing share one slice.
func (e *environment) of(b *Backend, named []string) (environ, secrets []string) {
	base := &e.common
	if b.Share != ShareSession {
		base = &e.ordinary
	}
	own, hidden := map[string]string{}, slices.Clip(base.secrets)
	for _, name := range named {
		if value, ok := e.lookup(name); ok && !e.tokens[canonical(name)] {
			own[canonical(name)] = value
			hidden.AddInherited(name, value)
		}
	}
	if _, ok := base.index["PWD"]; ok && e.values["PWD"] != b.Dir {
		own["PWD"] = b.Dir
	}
	for name, value := range b.Env {
		own[canonical(name)] = value
	}
	if len(own) == 0 && base.environ != nil {
		return slices.Clip(base.environ), hidden
	}
	environ = append(make([]string, 0, len(base.environ)+len(own)), base.environ...) // never nil, which would inherit all
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if i, ok := base.index[name]; ok {
			environ[i] = name + "=" + own[name]
		} else {
			environ = append(environ, name+"="+own[name])
		}
	}
	return slices.Clip(environ), hidden
}
