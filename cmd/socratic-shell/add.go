package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/inert"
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
	noTry := cmd.Flags().Bool("no-try", false, "only save the entry")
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
		if *noTry {
			return nil
		}
		if err := tryBackend(cmd.Context(), cmd.OutOrStdout(), *source, name); err != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s does not work yet: %v\nThe entry is kept. `socratic-shell tools` tries it again.\n", name, inert.Log(err.Error()))
		}
		return nil
	}
	return cmd
}

// tryBackend prints one backend's tools, and starts no other.
func tryBackend(ctx context.Context, out io.Writer, source config.Source, name string) error {
	const patience = 30 * time.Second
	muteRouter(ctx)
	source.NoProject = true
	cfg, err := config.Load(source)
	if err != nil {
		return err
	}
	def, err := cfg.Find(name)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %v; a first download may take longer", patience))
	defer cancel()
	tools, err := listBackend(ctx, cfg, def)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "It offers %s.\n", english.Plural(len(tools), "tool", ""))
	return printTools(out, tools)
}
