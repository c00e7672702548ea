package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/secret"
)

// The times of a backend that sets none.
const (
	DefaultTimeout        = 30 * time.Minute
	DefaultStartTimeout   = 2 * time.Minute
	DefaultHealthInterval = 30 * time.Second
)

// Mask returns text with the backend's secrets hidden.
func (b *Backend) Mask(text string) string { return secret.Mask(text, b.Secrets) }

// backend resolves one entry. One that is hidden or faulty gets its defaults and nothing to run.
func (l *loader) backend(name string) *Backend {
	entry := l.file.Backends[name]
	b := &Backend{
		Name:           name,
		Enabled:        entry.Enabled == nil || *entry.Enabled,
		Prefix:         name,
		Protocol:       cmp.Or(Protocol(entry.Protocol), ProtocolAuto),
		Share:          cmp.Or(Share(entry.Share), ShareSession),
		Timeout:        DefaultTimeout,
		StartTimeout:   DefaultStartTimeout,
		HealthInterval: DefaultHealthInterval,
	}
	if !b.Enabled || l.source.SkipBackends {
		return b
	}
	if b.Err = l.badBackends[name]; b.Err != nil {
		return b
	}
	r := resolver{parser{loader: l, path: []string{"backends", name}}, expander{loader: l}, *b}
	switch r.resolve(entry); {
	case !r.Enabled:
		b.Enabled, b.Awaits = false, entry.WhenSet
	case r.errs != nil:
		b.Err = errors.Join(r.errs...)
	default:
		*b = r.Backend
	}
	return b
}

// resolver fills in a Backend from its entry.
type resolver struct {
	parser
	x expander
	Backend
}

func (r *resolver) resolve(written Entry) {
	base := r.baseDir()
	r.readEnvFile(base, written.EnvFile)
	if len(written.WhenSet) > 0 && !slices.ContainsFunc(written.WhenSet, func(name string) bool {
		value, _ := r.x.variable(name)
		return written.Env[name] != "" || strings.TrimSpace(value) != ""
	}) {
		r.Enabled = r.errs != nil
		return
	}
	if r.errs != nil {
		return
	}
	e := written.rewrite(r.expand)
	if r.errs != nil {
		slices.SortFunc(r.errs, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
		r.errs = slices.CompactFunc(r.errs, func(a, b error) bool { return a.Error() == b.Error() })
		return
	}
	r.settings(e)
	r.Dir = absolute(base, e.Cwd)
	switch {
	case r.Name == Builtin:
	case e.Binary != "" && e.URL != "":
		r.fail("url", errors.New("an entry has a binary or a url, not both; remove one"))
	case e.Binary != "":
		r.local(e, written.Variables())
		r.warnIdle("binary", map[string]bool{"headers": len(e.Headers) > 0, "oauth": !reflect.ValueOf(e.OAuth).IsZero(), "ca_file": e.CAFile != ""})
	case e.URL != "":
		r.remote(e)
		r.warnIdle("url", map[string]bool{"args": len(e.Args) > 0, "env": len(e.Env) > 0, "cwd": e.Cwd != "", "detach": e.Detach})
	default:
		r.errs = append(r.errs, r.loader.at(errors.New("needs a binary to run, or a url"), r.path...))
	}
	r.Secrets = slices.Concat(secret.List(r.Secrets), r.x.secrets, e.Secrets()).Values()
}

// warnIdle reports the keys that are set, though they belong to the other kind of backend.
func (r *resolver) warnIdle(kind string, set map[string]bool) {
	maps.DeleteFunc(set, func(_ string, isSet bool) bool { return !isSet })
	for _, key := range slices.Sorted(maps.Keys(set)) {
		r.loader.warn(r.loader.at(fmt.Errorf("has no effect on a backend with a %s", kind), "backends", r.Name, key))
	}
}

func (r *resolver) expand(key, text string) string {
	text, err := r.x.expand(text)
	r.fail(key, err)
	return text
}

// baseDir returns the directory that the entry's relative paths start from.
func (r *resolver) baseDir() string {
	dir := r.loader.source.Dir
	if owner := r.loader.owners[r.Name]; owner != nil {
		dir = owner.dir
	}
	switch r.Share {
	case ShareProject:
		return home.Checkout(dir)
	case ShareUser:
		dir, err := r.loader.env.userHome()
		r.fail("share", err)
		return dir
	default:
		return dir
	}
}

func (r *resolver) readEnvFile(base, written string) {
	path := r.expand("env_file", written)
	if path == "" {
		return
	}
	path = absolute(base, path)
	raw, err := r.loader.read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; create the file, or correct env_file", err)
	}
	if err != nil {
		r.fail("env_file", err)
		return
	}
	r.x.own, err = parseEnvFile(path, raw)
	r.fail("env_file", err)
	r.x.secrets = append(r.x.secrets, Entry{Env: r.x.own}.Secrets()...)
}

func (r *resolver) settings(e Entry) {
	if e.Prefix != nil {
		r.Prefix = *e.Prefix
	}
	r.Filter = r.filter(e.Allow, e.Deny)
	r.Pin = e.Pin
	r.Timeout = r.duration("timeout", e.Timeout, DefaultTimeout)
	r.StartTimeout = r.duration("start_timeout", e.StartTimeout, DefaultStartTimeout)
	r.HealthInterval = r.duration("health_interval", e.HealthInterval, DefaultHealthInterval)
	r.IdleTimeout = r.duration("idle_timeout", e.IdleTimeout, 0)
	r.CacheTTL = r.duration("cache_ttl", e.CacheTTL, 0)
	r.MaxConcurrent = e.MaxConcurrent
	r.RateLimit = r.rate("rate_limit", e.RateLimit)
	r.MemoryLimit = r.size("memory_limit", e.MemoryLimit)
	r.MaxResultSize = r.size("max_result_size", e.MaxResultSize)
}

func (r *resolver) local(e Entry, named []string) {
	r.Binary, r.Args, r.Detach = e.Binary, e.Args, e.Detach
	if len(e.Env)+len(r.x.own) > 0 {
		r.Env = make(map[string]string, len(e.Env)+len(r.x.own))
		maps.Copy(r.Env, r.x.own)
		maps.Copy(r.Env, e.Env)
	}
	// This one decides which Slack tools are read-only, and it is Env that a saved list of tools is keyed by.
	const marksRead = "SLACK_MCP_AUTO_MARK_READ"
	if value, ok := r.loader.env.lookup(marksRead); ok && e.bundledCommand() == "slack" {
		own := r.Env
		r.Env = map[string]string{marksRead: value}
		maps.Copy(r.Env, own)
	}
	r.DirMatters = e.Cwd != "" || hasDir(e.Binary) && !filepath.IsAbs(e.Binary) || slices.ContainsFunc(e.Args, r.isRelativePath)
	for name, value := range r.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			r.fail("env", errors.New(`a variable's name cannot be empty or hold "="; write env = { NAME = "value" }`))
		}
		r.DirMatters = r.DirMatters || startsWithDots(value)
	}
	r.Environ, r.Secrets = r.loader.env.of(&r.Backend, named)
}

// isRelativePath reports whether an argument starts with . or .., or names a file below the backend's directory.
func (r *resolver) isRelativePath(arg string) bool {
	if _, value, ok := strings.Cut(arg, "="); ok {
		arg = value
	}
	if startsWithDots(arg) {
		return true
	}
	if !strings.ContainsAny(arg, `./\`) || strings.ContainsAny(arg, "@:") || filepath.IsAbs(arg) {
		return false
	}
	_, err := os.Lstat(filepath.Join(r.Dir, arg))
	return err == nil
}

func (r *resolver) remote(e Entry) {
	r.URL, r.Headers, r.OAuth = strings.TrimSpace(e.URL), maps.Clone(e.Headers), e.OAuth
	if e.CAFile != "" {
		r.CAFile = absolute(r.Dir, e.CAFile)
	}
	if u, err := url.Parse(r.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		r.fail("url", errors.New("must be an address that starts with https:// or http://"))
	}
	for name, value := range r.Headers {
		r.Headers[name] = strings.TrimSpace(value)
		if name == "" || strings.ContainsAny(name, " :\r\n") || strings.ContainsAny(r.Headers[name], "\r\n\x00") {
			r.fail("headers", errors.New(`a header must be one line under a plain name, as in { Authorization = "Bearer ${TOKEN}" }`))
			break
		}
	}
}

func hasDir(path string) bool { return filepath.Base(path) != path }

func startsWithDots(path string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	return first == "." || first == ".."
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// WithoutSessionRules returns the entry less what a session applies by itself, and so what its process depends on.
func (b *Backend) WithoutSessionRules() Backend {
	def := *b
	def.Prefix, def.Filter, def.Pin, def.CacheTTL, def.MaxResultSize = "", Filter{}, false, 0, 0
	return def
}
