package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/inert"
)

func trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Allow this project's own socratic.toml, as it is now",
		Long: "A project's own socratic.toml can run any program, so it is used only after this command, and only while it is unchanged.\n" +
			"Read the file first.",
		Args: cobra.NoArgs,
	}
	source := configFlag(cmd)
	cmd.Flags().BoolVar(&revoke, "revoke", false, "stop using the file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project, err := config.FindProject(*source)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		if revoke {
			if err := project.Revoke(); err != nil {
				return err
			}
			fmt.Fprintf(out, "%s is not trusted.\n", project.Path)
			return nil
		}
		text, err := project.Show()
		if err != nil {
			return err
		}
		if err := project.Trust(); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\nTrusted %s until it changes. `trust --revoke` takes that back.\n", inert.Text(text), project.Path)
		return nil
	}
	return cmd
}
