package main

import (
	"context"
	"io"
	"net"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router"
)

// newRouter returns a router that has the built-in backend.
func newRouter(cfg *config.Config, options router.Options) *router.Router {
	options.Builtin = func() io.ReadWriteCloser {
		ours, theirs := net.Pipe()
		go func() {
			defer theirs.Close()
			_ = bundled.NewServer("builtin", "").Run(context.Background(), &mcp.IOTransport{Reader: theirs, Writer: theirs}) // the router sees the pipe close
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

// profileFlag gives cmd the --profile flag.
func profileFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("profile", "", "offer only the backends and tools of the profile of this `name`")
}
