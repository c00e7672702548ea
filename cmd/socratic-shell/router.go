package main

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/bundled/project"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// newRouter returns a router that has the built-in backend.
func newRouter(cfg *config.Config, options router.Options) *router.Router {
	options.Builtin = func() io.ReadWriteCloser {
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			_ = project.NewServer(cfg.Source).Run(context.Background(), &mcp.IOTransport{Reader: theirs, Writer: theirs}) // the router sees the pipe close
		}()
		return ours
	}
	return router.New(cfg, options)
}

// withSession runs use with a session of a router of its own, and then stops whatever that has started.
func withSession(cfg *config.Config, profile string, use func(*router.Session) error) error {
	r := newRouter(cfg, router.Options{SearchTools: new(false)})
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
