package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/router/control"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logs NAME", Short: "Print what a backend has written to stderr, in any session", Args: cobra.ExactArgs(1)}
	source := configFlag(cmd)
	completeBackends(cmd, source)
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing new lines")
	lines := cmd.Flags().IntP("lines", "n", 200, "how many of the last lines to print; 0 for all")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *lines < 0 {
			return errors.New("--lines must not be negative")
		}
		dir, err := home.Dir()
		if err != nil {
			return err
		}
		log := control.LogOf(dir, args[0])
		if !log.Exists() { // one that does may be of another config's backend
			source.SkipKeyring = true
			if _, _, err := findBackend(*source, args[0]); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "%s has logged nothing yet.\n", args[0])
		}
		text, err := log.Tail(*lines)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(cmd.OutOrStdout(), text); err != nil || !*follow {
			return err
		}
		return log.Follow(cmd.Context(), cmd.OutOrStdout())
	}
	return cmd
}
