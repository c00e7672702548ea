package main

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/backends/bundled/project"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/catalog"
	"github.com/socratic-shell/socratic-shell/router/control"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

// newRouter returns a router that has the built-in backend.
func newRouter(cfg *config.Config, options router.Options) *router.Router {
	options.Builtin = func() io.ReadWriteCloser {
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			_ = bundled.Serve(context.Background(), project.NewServer(cfg.Source), theirs, theirs) // the router sees the pipe close
		}()
		return ours
	}
	return router.New(cfg, options)
}

// runRouter returns a router that follows its config, counts its calls, and can be found by the other commands.
func runRouter(ctx context.Context, cfg *config.Config, kind control.Kind, options router.Options) (r *router.Router, calls *usage.Recorder, stop func()) {
	calls = usage.NewRecorder(cfg.Home)
	options.Record = calls.Record
	r = newRouter(cfg, options)
	go r.Watch(ctx)
	unlist := control.Server{Kind: kind, Routers: func() []*router.Router { return []*router.Router{r} }, Usage: calls}.Start(cfg.Home)
	return r, calls, func() {
		unlist()
		r.Close()
		calls.Flush()
	}
}

// withSession runs use with a session of a router of its own, and then stops whatever that has started.
func withSession(cfg *config.Config, profile string, use func(*router.Session) error) error {
	calls := usage.NewRecorder(cfg.Home)
	defer calls.Flush()
	r := newRouter(cfg, router.Options{SearchTools: new(false), Record: calls.Record})
	defer r.Close()
	session, err := r.Open(router.SessionOptions{Profile: profile})
	if err != nil {
		return err
	}
	return use(session)
}

// listBackend returns one backend's tools, which are then in the saved catalog. It starts no other backend.
func listBackend(ctx context.Context, cfg *config.Config, def *config.Backend) (tools []*catalog.Entry, err error) {
	if err = def.Err; err == nil && def.Binary != "" {
		_, err = def.LookPath()
	}
	if err != nil {
		return nil, err
	}
	only := *cfg
	only.Backends, only.Warnings = []*config.Backend{def}, nil
	err = withSession(&only, "", func(session *router.Session) error {
		tools = session.Catalog(ctx).Tools()
		for _, backend := range session.Status().Backends {
			if backend.Error != "" {
				return errors.New(backend.Error)
			}
		}
		return context.Cause(ctx)
	})
	return tools, err
}

// profileFlag gives cmd the --profile flag.
func profileFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("profile", "", "offer only the backends and tools of the profile of this `name`")
}
