package main

import (
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
)

// configFlag gives cmd the --config flag, and returns where its config is to be read from.
func configFlag(cmd *cobra.Command) *config.Source {
	source := new(config.Source)
	cmd.Flags().StringVar(&source.Path, "config", "", "read this `file` instead of socratic.toml in the home folder")
	return source
}
