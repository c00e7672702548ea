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

// completeBackends has the shell offer the config's backends for cmd's one argument.
func completeBackends(cmd *cobra.Command, source *config.Source) {
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		source.SkipKeyring = true
		if cfg, err := config.Load(*source); err == nil && len(args) == 0 {
			for _, def := range cfg.Backends {
				names = append(names, def.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// findBackend loads the config, and returns the backend that a person has named.
func findBackend(source config.Source, name string) (*config.Config, *config.Backend, error) {
	cfg, err := config.Load(source)
	if err != nil {
		return nil, nil, err
	}
	def, err := cfg.Find(name)
	return cfg, def, err
}
