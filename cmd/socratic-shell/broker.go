package main

import (
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/shared"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/router/broker"
	"github.com/socratic-shell/socratic-shell/router/control"
)

func brokerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    shared.Command,
		Short:  "Hold the shared backends; a session starts this when it needs it",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := home.Dir()
			if err != nil {
				return err
			}
			b, err := broker.Listen(dir)
			if err != nil {
				return err
			}
			defer control.Server{Kind: control.Broker, Routers: b.Routers}.Start(dir)()
			threadsForPipes()
			b.Serve(cmd.Context())
			return nil
		},
	}
}
