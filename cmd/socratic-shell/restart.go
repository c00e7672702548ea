package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/router/control"
)

func restartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart NAME",
		Short: "Restart a backend in every running session",
		Long:  "Replace a backend's process and clear its failures. Its open calls fail, unless they are safe to repeat.\nWith --config, only the sessions of that config are touched.",
		Args:  cobra.ExactArgs(1),
	}
	source := configFlag(cmd)
	completeBackends(cmd, source)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := home.Dir()
		only := ""
		if err == nil && source.Path != "" {
			only, err = source.File()
		}
		if err != nil {
			return err
		}
		done, err := control.Restart(cmd.Context(), dir, only, args[0])
		if err != nil {
			return err
		}
		if done.Sessions == 0 {
			source.SkipKeyring = true
			if _, def, err := findBackend(*source, args[0]); err != nil {
				return err
			} else if !def.Enabled {
				return fmt.Errorf("backend %q is switched off by its entry", def.Name)
			} else if def.Err != nil && !errors.Is(def.Err, config.ErrKeyringSkipped) {
				return def.Err
			}
		}
		for _, missed := range done.Missed {
			fmt.Fprintf(cmd.ErrOrStderr(), "Passed over %v.\n", missed)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), done)
		return err
	}
	return cmd
}
