package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
)

func removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a backend from the config",
		Long:  "Remove a backend from the config, with the [tools] entries that route to it and its name in profiles. Comments stay.",
		Args:  cobra.ExactArgs(1),
	}
	source := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := source.File()
		if err != nil {
			return err
		}
		if err := config.Edit(*source, func(e *config.Editor) error { return e.RemoveBackend(args[0]) }); err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Removed %s from %s.\n", args[0], path)
		return nil
	}
	return cmd
}
