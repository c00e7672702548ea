package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/backends/bundled/review"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

func reviewCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "review",
		Short: "Serve the tool that writes code reviews as HTML pages, over MCP on stdio",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			home, dir, err := homeAndWorkingDir()
			if err != nil {
				return err
			}
			return bundled.ServeStdio(cmd.Context(), review.NewServer(home, dir))
		},
	}
}

func homeAndWorkingDir() (homeDir, dir string, err error) {
	if homeDir, err = home.Dir(); err == nil {
		dir, err = os.Getwd()
	}
	return homeDir, dir, err
}
