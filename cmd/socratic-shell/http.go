package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/httpguard"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/web"
)

// httpFront is what serve's flags say about HTTP.
type httpFront struct {
	address string
	web.Options
}

func httpFlags(cmd *cobra.Command) *httpFront {
	f, flags := new(httpFront), cmd.Flags()
	flags.StringVar(&f.address, "http", "", "serve over HTTP at this `address`, such as 127.0.0.1:8080, and not on stdio")
	flags.StringSliceVar(&f.Origins, "allow-origin", nil, "with --http, let the pages of this `origin` call")
	flags.StringSliceVar(&f.Hosts, "allow-host", nil, "with --http on loopback, accept this `name` in Host, as a proxy may send it")
	flags.IntVar(&f.MaxSessions, "max-sessions", web.DefaultMaxSessions, "with --http, the most sessions that one token may have")
	flags.DurationVar(&f.SessionTimeout, "session-timeout", web.DefaultSessionTimeout, "with --http, end a session that has been idle for so long")
	flags.DurationVar(&f.DrainTimeout, "drain-timeout", web.DefaultDrainTimeout, "with --http, how long open calls may go on after SIGTERM")
	return f
}

func (f *httpFront) serve(ctx context.Context, r *router.Router, profile string) error {
	if f.MaxSessions <= 0 || f.SessionTimeout <= 0 || f.DrainTimeout <= 0 {
		return errors.New("--max-sessions, --session-timeout and --drain-timeout must be above zero")
	}
	token, source, err := httpguard.Token(config.TokenVariable, "http-token")
	if err != nil {
		return err
	}
	if !strings.Contains(f.address, ":") { // a port alone
		f.address = "127.0.0.1:" + f.address
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return fmt.Errorf("%w; give --http a free address, such as 127.0.0.1:8080", err)
	}
	defer listener.Close()
	f.Token, f.Profile = token, profile
	server, err := web.New(r, listener, f.Options)
	if err != nil {
		return err
	}
	slog.Info("serving MCP", "url", "http://"+listener.Addr().String()+"/mcp", "token_in", source)
	defer context.AfterFunc(ctx, func() {
		signal.Reset(os.Interrupt, syscall.SIGTERM)
		slog.Info("stopping once the open calls have ended; a second signal stops at once")
	})()
	return server.Serve(ctx)
}
