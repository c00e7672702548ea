package config

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/secret"
	"github.com/socratic-shell/socratic-shell/internal/tomledit"
)

// TOML returns the entry as the table [backends.name].
func (e Entry) TOML(name string) string { return tomledit.Format([]string{"backends", name}, e) }

// FormatBackends returns the entries as TOML, sorted by name.
func FormatBackends(entries map[string]Entry) string {
	var tables []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		tables = append(tables, entries[name].TOML(name))
	}
	return strings.Join(tables, "\n")
}

// Variables returns the environment variables that the entry names, sorted. A bundled Slack backend names those that it reads.
func (e Entry) Variables() []string {
	names := slices.Concat(e.WhenSet, bundledVariables[e.bundledCommand()])
	e.rewrite(func(_, text string) string {
		names = appendVariables(names, text)
		return text
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// Secrets returns the values in the entry that may be credentials.
func (e Entry) Secrets() secret.List {
	var list secret.List
	if strings.Contains(e.Binary, " ") {
		list.AddArgs([]string{e.Binary})
	}
	list.AddArgs(e.Args)
	list.AddURL(e.URL)
	list.Add(e.OAuth.ClientSecret)
	for name, value := range e.Headers {
		list.AddSetting(name, value)
	}
	for name, value := range e.Env {
		if IsOrdinary(name) {
			list.AddInherited(name, value)
		} else {
			list.AddSetting(name, value)
		}
	}
	return list
}

// bundledCommand returns the subcommand if the entry runs this program, by any path or through a launcher such as npx.
func (e Entry) bundledCommand() string {
	program := e.Binary
	for _, arg := range e.Args {
		if ProgramName(program) == buildinfo.Name {
			return arg
		}
		program = arg
	}
	return ""
}

// ProgramName returns the program that a word of a command line names, whatever its path, version or extension.
func ProgramName(word string) string {
	name, _, _ := strings.Cut(path.Base(strings.ReplaceAll(strings.ToLower(word), `\`, "/")), "@")
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// rewrite returns the entry with change applied to each value that expands. It leaves e's own lists and tables alone.
func (e Entry) rewrite(change func(key, text string) string) Entry {
	one := func(key string, text *string) {
		if *text != "" {
			*text = change(key, *text)
		}
	}
	list := func(key string, items *[]string) {
		*items = slices.Clone(*items)
		for i := range *items {
			one(key, &(*items)[i])
		}
	}
	table := func(key string, values *map[string]string) {
		cloned := false
		for name, text := range *values {
			if changed := change(key, text); changed != text {
				if !cloned {
					*values, cloned = maps.Clone(*values), true
				}
				(*values)[name] = changed
			}
		}
	}
	one("binary", &e.Binary)
	list("args", &e.Args)
	table("env", &e.Env)
	one("env_file", &e.EnvFile)
	one("cwd", &e.Cwd)
	one("url", &e.URL)
	one("ca_file", &e.CAFile)
	table("headers", &e.Headers)
	one("oauth", &e.OAuth.ClientID)
	one("oauth", &e.OAuth.ClientSecret)
	one("oauth", &e.OAuth.ClientMetadataURL)
	list("oauth", &e.OAuth.Scopes)
	if e.Prefix != nil {
		e.Prefix = new(change("prefix", *e.Prefix))
	}
	list("allow", &e.Allow)
	list("deny", &e.Deny)
	one("timeout", &e.Timeout)
	one("start_timeout", &e.StartTimeout)
	one("health_interval", &e.HealthInterval)
	one("idle_timeout", &e.IdleTimeout)
	one("cache_ttl", &e.CacheTTL)
	one("rate_limit", &e.RateLimit)
	one("memory_limit", &e.MemoryLimit)
	one("max_result_size", &e.MaxResultSize)
	return e
}
