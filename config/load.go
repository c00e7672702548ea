package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	socraticshell "github.com/socratic-shell/socratic-shell"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
	"github.com/socratic-shell/socratic-shell/internal/tomledit"
)

// FileName is the name of the config in the home folder and in a project.
const FileName = "socratic.toml"

// Load reads, checks and expands a config. A fault in one backend's entry is that Backend's Err, and no error of Load.
func Load(source Source) (*Config, error) {
	l, err := newLoader(source)
	if err != nil {
		return nil, err
	}
	return l.load()
}

// LoadText loads the config that source would give if its file held text.
func LoadText(source Source, text []byte) (*Config, error) {
	l, err := newLoader(source)
	if err != nil {
		return nil, err
	}
	l.config.Path = l.source.file()
	return l.loadText(l.config.Path, text)
}

// alone returns the source for checking one TOML text by itself, with no project's file and no keyring.
func (s Source) alone() Source {
	s.NoProject, s.SkipKeyring, s.ParseJSON = true, true, nil
	return s
}

// File returns the absolute path of the file that the config is read from and edited in. It may not exist.
func (s Source) File() (string, error) {
	s, err := s.absolute()
	return s.file(), err
}

func (s Source) file() string { return cmp.Or(s.Path, filepath.Join(s.Home, FileName)) }

func (s Source) absolute() (Source, error) {
	var err error
	if s.Home == "" {
		if s.Home, err = home.Dir(); err != nil {
			return s, err
		}
	}
	s.Dir = cmp.Or(s.Dir, ".")
	if user, err := os.UserHomeDir(); err == nil && hasTilde(s.Path) { // an AI tool passes --config ~/x through no shell
		s.Path = user + s.Path[1:]
	}
	for _, path := range []*string{&s.Path, &s.Dir, &s.Home} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return s, fmt.Errorf("finding the working directory: %w", err)
			}
		}
	}
	return s, nil
}

// loader holds the state of one load.
type loader struct {
	decoder
	source  Source // with absolute paths
	inputs  inputs
	earlier inputs // of the load before, if any
	layers  []*layer
	file    file
	env     *environment
	keyring keyringReader
	config  *Config
}

func newLoader(source Source) (*loader, error) {
	source, err := source.absolute()
	if err != nil {
		return nil, err
	}
	earlier := source.seen
	source.seen, source.keyringLate = inputs{}, false
	return &loader{
		decoder: newDecoder(),
		source:  source,
		inputs:  source.seen,
		earlier: earlier,
		keyring: keyringReader{wait: keyringWait},
		env:     newEnvironment(source.Environ),
		config:  &Config{Source: source, Dir: source.Dir, Home: source.Home},
	}, nil
}

func (l *loader) load() (*Config, error) {
	path := l.source.file()
	raw, err := l.read(path)
	switch {
	case err == nil:
		l.config.Path = path
	case errors.Is(err, fs.ErrNotExist) && l.source.Path == "":
		path, raw = "the default config", []byte(socraticshell.DefaultConfig)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("the config %s does not exist; check the path given to --config: %w", path, fs.ErrNotExist)
	default:
		return nil, fmt.Errorf("reading the config: %w", err)
	}
	return l.loadText(path, raw)
}

func (l *loader) loadText(name string, raw []byte) (*Config, error) {
	if err := l.addLayer(name, l.source.Dir, textfile.Decode(raw)); err != nil {
		return nil, err
	}
	if err := l.addProject(raw); err != nil {
		return nil, err
	}
	return l.resolve()
}

func (l *loader) addLayer(name, dir string, text []byte) error {
	parse := parseTOML
	if isJSON(text) && l.source.ParseJSON != nil {
		parse = l.parseJSON
	}
	root, err := parse(name, text)
	if err != nil {
		return err
	}
	l.layer = &layer{name, dir, root}
	l.layers = append(l.layers, l.layer)
	return l.decode(root, reflect.ValueOf(&l.file).Elem())
}

func isJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '/')
}

func parseTOML(name string, text []byte) (*tomledit.Node, error) {
	root, err := tomledit.Parse(text)
	if syntax, ok := errors.AsType[*tomledit.SyntaxError](err); ok {
		reason := "not valid TOML: " + syntax.Reason
		if strings.Contains(reason, "escape") {
			reason += `; write a Windows path in 'single quotes'`
		}
		return nil, &Error{File: name, Line: syntax.Line, Err: errors.New(reason)}
	}
	return root, err
}

// parseJSON returns the tree that the same backends would have in TOML, less the line numbers.
func (l *loader) parseJSON(name string, text []byte) (*tomledit.Node, error) {
	entries, warnings, err := l.source.ParseJSON(name, text)
	if err != nil {
		return nil, err
	}
	l.config.Warnings = append(l.config.Warnings, warnings...)
	root, err := parseTOML(name, []byte(FormatBackends(entries)))
	if err == nil {
		forgetLines(root)
	}
	return root, err
}

func forgetLines(node *tomledit.Node) {
	node.Line = 0
	for _, item := range node.Items {
		forgetLines(item)
	}
}

// locate returns the last layer that holds a path of keys, and the line there. Failing that, it locates the path's table.
func (l *loader) locate(path []string) (*layer, int) {
	for i := len(l.layers) - 1; i >= 0; i-- {
		if node := find(l.layers[i].root, path...); node != nil {
			return l.layers[i], node.Line
		}
	}
	return l.locate(path[:len(path)-1])
}

// at gives err, which may be nil, the place of a path of keys.
func (l *loader) at(err error, path ...string) error {
	if err == nil {
		return nil
	}
	layer, line := l.locate(path)
	return &Error{layer.name, line, strings.Join(path, "."), err}
}

func (l *loader) warn(err error) {
	if err != nil {
		l.config.Warnings = append(l.config.Warnings, err)
	}
}
