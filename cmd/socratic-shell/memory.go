package main

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/backends/bundled/memory"
	"github.com/socratic-shell/socratic-shell/internal/inert"
)

func memoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "memory",
		Short: "Serve the notes that outlast a conversation, over MCP on stdio",
		Args:  cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, store *memory.Store) error {
			return bundled.ServeStdio(cmd.Context(), memory.NewServer(store))
		}),
	}
	cmd.AddCommand(
		memoryPrintCommand("list", "Print this project's notes and your own, oldest first", listNotes),
		memoryPrintCommand("export", "Print this project's notes and your own as JSON Lines, for import", memory.Encode),
		&cobra.Command{
			Use:   "import [FILE]",
			Short: "Add exported notes, from a file or stdin, to this project",
			Args:  cobra.MaximumNArgs(1),
			RunE:  withStore(importNotes),
		},
	)
	return cmd
}

func withStore(run func(*cobra.Command, []string, *memory.Store) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		home, dir, err := homeAndWorkingDir()
		if err != nil {
			return err
		}
		store := memory.Open(home, dir)
		defer store.Close()
		return run(cmd, args, store)
	}
}

func memoryPrintCommand(name, short string, write func(io.Writer, []memory.Note) error) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: withStore(func(cmd *cobra.Command, _ []string, store *memory.Store) error {
			notes, err := store.List(cmd.Context(), all)
			if err != nil {
				return err
			}
			total, err := store.Count(cmd.Context())
			if err != nil {
				return err
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			if err := write(out, notes); err != nil {
				return err
			}
			if err := out.Flush(); err != nil {
				return err
			}
			if others := total - len(notes); others > 0 && !all {
				cmd.PrintErrf("Left out: %d of other projects. Add --all for those.\n", others)
			} else if total == 0 {
				cmd.PrintErrln("There are no notes yet.")
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "include every project, each note with its project's path")
	return cmd
}

func listNotes(w io.Writer, notes []memory.Note) error {
	for _, note := range notes {
		if _, err := fmt.Fprintln(w, inert.Log(note.String())); err != nil {
			return err
		}
	}
	return nil
}

func importNotes(cmd *cobra.Command, args []string, store *memory.Store) error {
	name, from := "stdin", cmd.InOrStdin()
	if len(args) > 0 && args[0] != "-" {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		name, from = args[0], file
	}
	notes, err := memory.Decode(from)
	if err != nil {
		return fmt.Errorf("nothing was imported: %s, %w", name, err)
	}
	added, err := store.Import(cmd.Context(), notes)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Imported %d new, %d known already.\n", added, len(notes)-added)
	return err
}
