package main

import (
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/config/clients"
)

// configFlag gives cmd the --config flag, and returns where its config is to be read from.
func configFlag(cmd *cobra.Command) *config.Source {
	source := new(config.Source)
	source.ParseJSON = func(path string, text []byte) (map[string]config.Entry, []error, error) {
		return clients.Import(path, text, source.Dir)
	}
	cmd.Flags().StringVar(&source.Path, "config", "", "read this `file` (TOML, or an AI tool's JSON) instead of socratic.toml in the home folder")
	return source
}
