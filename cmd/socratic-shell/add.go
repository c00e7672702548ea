package main

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
)

func addCommand() *cobra.Command {
	var (
		line     config.CommandLine
		profiles []string
	)
	cmd := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND [ARG...])",
		Short: "Add a backend to the config, and try it",
		Example: "  socratic-shell add files -- npx -y @modelcontextprotocol/server-filesystem ~/notes\n" +
			"  socratic-shell add tracker https://tracker.example.com/mcp --header 'Authorization: Bearer ${TRACKER_TOKEN}'",
		Args: cobra.MinimumNArgs(1),
	}
	source := configFlag(cmd)
	cmd.Flags().StringArrayVarP(&line.Env, "env", "e", nil, "set `NAME=value` for the program; NAME alone passes on that variable")
	cmd.Flags().StringArrayVarP(&line.Headers, "header", "H", nil, "send `'Name: value'` with each request to the URL")
	cmd.Flags().StringArrayVar(&profiles, "profile", nil, "join this `profile` (default: those of your own AI tools)")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; a server's own flags go after --, as in: add NAME -- COMMAND -y", err)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := source.File()
		if err != nil {
			return err
		}
		if cmd.ArgsLenAtDash() == 0 {
			return fmt.Errorf("the name goes before --: %s", cmd.Use)
		}
		name := args[0]
		line.Words = args[1:]
		entry, err := line.Entry(filepath.Dir(path))
		if err != nil {
			return err
		}
		err = config.Edit(*source, func(e *config.Editor) error {
			if profiles == nil {
				profiles = e.OwnProfiles()
			}
			return e.AddBackend(name, entry, profiles...)
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Added %s to %s.\n", name, path)
		return nil
	}
	return cmd
}
