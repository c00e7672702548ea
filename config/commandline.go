package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

// CommandLine is a backend as a person types it.
type CommandLine struct {
	Words   []string // a URL, or a program and its arguments
	Env     []string // NAME=value, or NAME for that variable's value
	Headers []string // Name: value
}

// Entry returns the entry for a config in configDir. Unless that is the working directory, files that the words name
// relative to it get their full paths, since sessions start in other directories.
func (c CommandLine) Entry(configDir string) (Entry, error) {
	switch {
	case len(c.Words) == 0:
		return Entry{}, errors.New("give a URL, or a command after --")
	case strings.Contains(c.Words[0], "://") && !strings.Contains(c.Words[0], " "):
		return c.remote()
	case len(c.Headers) > 0:
		return Entry{}, errors.New("headers are for a URL; a program takes --env")
	}
	words := slices.Clone(c.Words)
	if dir, err := os.Getwd(); err == nil && !home.SameFile(dir, configDir) {
		for i, word := range words {
			isPath := hasDir(word) || i > 0 && filepath.Ext(word) != ""
			if info, err := os.Stat(word); isPath && err == nil && info.Mode().IsRegular() && !filepath.IsAbs(word) {
				words[i] = Literal(filepath.Join(dir, word))
			}
		}
	}
	entry := Entry{Binary: words[0], Args: append([]string(nil), words[1:]...)}
	if len(c.Env) > 0 {
		entry.Env = map[string]string{}
	}
	for _, pair := range c.Env {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			value = "${" + name + "}"
		}
		entry.Env[name] = value
	}
	return entry, nil
}

func (c CommandLine) remote() (Entry, error) {
	if len(c.Words) > 1 || len(c.Env) > 0 {
		return Entry{}, errors.New("a URL takes no arguments or variables; send a token with --header")
	}
	entry := Entry{URL: c.Words[0]}
	if len(c.Headers) > 0 {
		entry.Headers = map[string]string{}
	}
	for _, header := range c.Headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return Entry{}, errors.New("write a header as 'Name: value'")
		}
		entry.Headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return entry, nil
}
