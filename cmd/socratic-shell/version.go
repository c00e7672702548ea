package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), buildinfo.Name, buildinfo.Version())
			return err
		},
	}
}
