package main

import (
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/browser"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/control"
	"github.com/socratic-shell/socratic-shell/router/web/dashboard"
)

func uiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ui", Short: "See and mend what runs, on a page in your browser", Args: cobra.NoArgs}
	source := configFlag(cmd)
	port := cmd.Flags().Int("port", 0, "the port on loopback (default: any that is free)")
	noOpen := cmd.Flags().Bool("no-open", false, "only print the address")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := config.Load(*source)
		if err != nil {
			return err
		}
		r, _, stop := runRouter(cmd.Context(), cfg, control.Page, router.Options{SearchTools: new(false)})
		defer stop()
		server, err := dashboard.Listen(r, *port)
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), server.URL())
		fmt.Fprintln(cmd.ErrOrStderr(), "Whoever has that address can run programs as you. Ctrl-C ends the page.")
		if !*noOpen {
			if err := browser.Open(server.OnceURL()); err != nil {
				slog.Info("no browser could be started; open the address yourself")
			}
		}
		return server.Serve(cmd.Context())
	}
	return cmd
}
