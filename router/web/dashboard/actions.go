package dashboard

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/control"
)

// Each action but call returns a sentence for the user.

// edit changes the config's file, which every session follows. This router takes it at once, so that the next state shows it.
func (s *Server) edit(change func(*config.Editor) error) (*config.Config, error) {
	source := s.router.Config().Source
	if err := config.Edit(source, change); err != nil {
		return nil, err
	}
	cfg, err := config.Load(source)
	if err == nil {
		s.router.Apply(cfg)
	}
	return cfg, err
}

type enableRequest struct {
	Backend string
	Enabled bool
}

func (s *Server) enable(_ context.Context, in enableRequest) (string, error) {
	value, state := any(false), "off"
	if in.Enabled {
		value, state = nil, "on"
	}
	cfg, err := s.edit(func(e *config.Editor) error {
		if _, ok := e.Backends()[in.Backend]; !ok && s.router.Config().Project != "" {
			return fmt.Errorf("%s is not in your own config; edit %s, and trust it again", in.Backend, s.router.Config().Project)
		}
		return e.SetKey(in.Backend, "enabled", value)
	})
	if err != nil {
		return "", err
	}
	if def := cfg.Backend(in.Backend); def != nil && def.Enabled != in.Enabled {
		return "", fmt.Errorf("%s is still not %s: its when_set names variables that are not set, or the project's config overrides it", in.Backend, state)
	}
	return fmt.Sprintf("%s is %s.", in.Backend, state), nil
}

func (s *Server) restart(ctx context.Context, in struct{ Backend string }) (string, error) {
	done, err := control.Restart(ctx, s.router.Config().Home, "", in.Backend)
	return done.String(), errors.Join(err, errors.Join(done.Missed...))
}

type addRequest struct {
	Name string
	config.CommandLine
}

func (s *Server) add(_ context.Context, in addRequest) (string, error) {
	path, err := s.router.Config().Source.File()
	if err != nil {
		return "", err
	}
	entry, err := in.Entry(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	_, err = s.edit(func(e *config.Editor) error { return e.AddBackend(in.Name, entry, e.OwnProfiles()...) })
	return fmt.Sprintf("Added %s.", in.Name), err
}

type approveRequest struct {
	Backend string
	IDs     []string // of the changes that the page showed
}

func (s *Server) approve(ctx context.Context, in approveRequest) (string, error) {
	cfg := s.router.Config()
	def, err := cfg.Find(in.Backend)
	if err != nil {
		return "", err
	}
	missed, err := control.Approve(ctx, cfg, def, in.IDs)
	text := fmt.Sprintf("Approved %s of %s.", english.Plural(len(in.IDs), "tool", ""), def.Name)
	if missed != nil {
		text += fmt.Sprint(" Some sessions may not have heard of it: ", missed)
	}
	return text, err
}

type callRequest struct {
	Tool      string
	Arguments string // JSON text, so that large numbers keep their digits
}

type callResult struct {
	Text   string `json:"text"`
	Failed bool   `json:"failed"`
}

func (s *Server) call(ctx context.Context, in callRequest) (callResult, error) {
	result, err := s.session.Call(ctx, in.Tool, wire.Raw(in.Arguments))
	if err != nil {
		return callResult{}, err
	}
	text := strings.Join(result.Texts, "\n")
	if !result.AllText {
		_ = result.JSON.Indent(jsontext.WithIndent("  ")) // else it stays on one line
		text = string(result.JSON)
	}
	const shown = 200_000
	if len(text) > shown {
		text = text[:shown] + "\n… `socratic-shell call` prints the whole result."
	}
	return callResult{inert.Log(strings.ReplaceAll(text, "\r\n", "\n")), result.IsError}, nil
}
