package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/config/clients"
)

func importCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Print the servers in an AI tool's config file as backends",
		Long: "Print the servers in an AI tool's config file as backends for socratic.toml, secrets included.\n" +
			"It starts nothing and changes nothing. What it cannot carry over, it names on stderr.",
		Example: "  socratic-shell import ~/.cursor/mcp.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			backends, left, err := clients.ImportFile(args[0], ".")
			if err != nil {
				return err
			}
			for _, line := range left {
				fmt.Fprintln(cmd.ErrOrStderr(), line)
			}
			if !asJSON {
				_, err = fmt.Fprint(cmd.OutOrStdout(), config.FormatBackends(backends))
				return err
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(map[string]any{"backends": backends})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of TOML")
	return cmd
}
