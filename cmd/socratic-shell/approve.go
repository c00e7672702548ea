package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/router/control"
)

func approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve NAME",
		Short: "Show how a backend's tools have changed, and accept that",
		Long:  "Show how a backend's tools have changed, and accept exactly that. On a terminal it asks first.",
		Args:  cobra.ExactArgs(1),
	}
	source := configFlag(cmd)
	completeBackends(cmd, source)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, def, err := findBackend(*source, args[0])
		if err != nil {
			return err
		}
		out, changes := cmd.OutOrStdout(), control.ChangesOf(cfg, def)
		if len(changes) == 0 {
			_, err := fmt.Fprintf(out, "No tool of %s has been seen to change.\n", def.Name)
			return err
		}
		if _, err := io.WriteString(out, control.FormatChanges(changes)); err != nil {
			return err
		}
		if !*yes && isTerminal(cmd.InOrStdin()) {
			if agreed, err := confirm(cmd.Context(), bufio.NewReader(cmd.InOrStdin()), out); err != nil {
				return err
			} else if !agreed {
				return errors.New("nothing was approved")
			}
		}
		ids := make([]string, len(changes))
		for i, change := range changes {
			ids[i] = change.ID
		}
		missed, err := control.Approve(cmd.Context(), cfg, def, ids)
		if err != nil {
			return err
		}
		if missed != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "Some sessions may not have heard of it: %v\n", missed)
		}
		_, err = fmt.Fprintf(out, "\nApproved %s of %s.\n", english.Plural(len(ids), "tool", ""), def.Name)
		return err
	}
	return cmd
}
