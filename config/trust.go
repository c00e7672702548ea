package config

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	socraticshell "github.com/socratic-shell/socratic-shell"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/secret"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// ErrUntrusted is wrapped by the warning that a project's own file was passed over.
var ErrUntrusted = errors.New("not trusted")

// Project is a project's own socratic.toml, as it was when read.
type Project struct {
	Path    string
	Text    []byte // decoded
	Trusted bool   // the user has allowed this text at this path

	changed bool   // the user had allowed another text there
	record  string // the file that says so
	source  Source
}

// FindProject reads the socratic.toml in the session's directory, or else the one at the top of its git checkout.
func FindProject(source Source) (*Project, error) {
	l, err := newLoader(source)
	if err != nil {
		return nil, err
	}
	project, err := l.findProject()
	if project == nil && err == nil {
		err = fmt.Errorf("%s has no %s of its own", l.source.Dir, FileName)
	}
	return project, err
}

func (l *loader) findProject() (*Project, error) {
	for _, dir := range slices.Compact([]string{l.source.Dir, home.Checkout(l.source.Dir)}) {
		path := filepath.Join(dir, FileName)
		in := l.note(path)
		if errors.Is(in.err, fs.ErrNotExist) {
			continue
		}
		if in.err != nil {
			return nil, in.err
		}
		if home.SameFile(path, l.source.file()) || home.SameFile(path, filepath.Join(l.source.Home, FileName)) {
			break
		}
		// The folder's links are resolved and the file's are not, so that a link to a trusted file gains nothing by it.
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
		p := &Project{Path: path, Text: textfile.Decode(in.raw), source: l.source}
		p.record = filepath.Join(l.source.Home, "trust", fmt.Sprintf("%x", sha256.Sum256([]byte(dir))))
		if record := l.note(p.record); record.err == nil {
			p.Trusted = bytes.HasPrefix(record.raw, p.digest())
			p.changed = !p.Trusted
		}
		return p, nil
	}
	return nil, nil
}

func (p *Project) digest() []byte { return fmt.Appendf(nil, "sha256:%x ", sha256.Sum256(p.Text)) }

// Show returns the file's text for a person to judge, or what would keep it from loading. It hides less than Mask would:
// only single words that are plainly credentials, so that no command can pass unseen as a secret.
func (p *Project) Show() (string, error) {
	l, err := newLoader(p.source.alone())
	if err != nil {
		return "", err
	}
	if _, err := l.loadText(p.Path, p.Text); err != nil {
		return "", err
	}
	var hidden secret.List
	for _, entry := range l.file.Backends {
		hidden = append(hidden, Entry{Args: entry.Args, URL: entry.URL, OAuth: entry.OAuth}.Secrets()...)
		for _, settings := range []map[string]string{entry.Env, entry.Headers} {
			for name, value := range settings {
				hidden.AddInherited(name, value)
			}
		}
	}
	for _, profile := range l.file.Profiles {
		hidden.Add(profile.Token)
	}
	hidden = slices.DeleteFunc(hidden, func(value string) bool { return strings.ContainsAny(value, " \t\n") || strings.Contains(value, "${") })
	return hidden.Mask(string(p.Text)), nil
}

// Trust allows Text at Path, and nothing that was written there since it was read.
func (p *Project) Trust() error {
	return home.WriteFile(p.record, append(p.digest(), p.Path+"\n"...))
}

// Revoke takes trust back.
func (p *Project) Revoke() error {
	if err := os.Remove(p.record); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// addProject lays a trusted project's file over the config, whose text is base. One that is not trusted is not even parsed.
func (l *loader) addProject(base []byte) error {
	if l.source.NoProject {
		return nil
	}
	p, err := l.findProject()
	switch {
	case p == nil:
		l.warn(err)
	case p.Trusted:
		l.config.Project = p.Path
		return l.addLayer(p.Path, filepath.Dir(p.Path), p.Text)
	case onlyComments(p.Text): // as project_setup leaves it; trust would add nothing
	case !p.changed && string(p.Text) == socraticshell.DefaultConfig: // as in a clone of this program
	case p.changed:
		l.warn(fmt.Errorf("%s has changed and is %w, so it is not used; read it, then run `%s trust` there", p.Path, ErrUntrusted, buildinfo.Name))
	case !bytes.Equal(p.Text, textfile.Decode(base)): // a copy of the config would add nothing
		l.warn(fmt.Errorf("%s is %w, so it is not used; read it, then run `%s trust` there", p.Path, ErrUntrusted, buildinfo.Name))
	}
	return nil
}

func onlyComments(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return false
		}
	}
	return true
}
