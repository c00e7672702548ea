package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

func secretCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "secret", Short: "Keep the values of ${secret:NAME} in the OS keyring", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() } // else `secret delete NAME` would seem to succeed
	cmd.AddCommand(&cobra.Command{
		Use:   "set NAME",
		Short: "Store a secret, typed at a prompt or piped in",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the name alone; the value is asked for, or read from stdin, to keep it out of your shell's history")
			}
			value, err := readSecret(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if err := config.SetSecret(config.Source{}, args[0], value); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Stored. Write ${secret:%s} in the config to use it.\n", args[0])
			return nil
		},
	}, &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a secret",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return config.RemoveSecret(config.Source{}, args[0]) },
	})
	return cmd
}

func readSecret(ctx context.Context, name string) (string, error) {
	const limit = 64 << 10
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, limit+1)) }
	stdin := int(os.Stdin.Fd())
	if state, err := term.GetState(stdin); err == nil {
		fmt.Fprintf(os.Stderr, "Value of %s: ", name)
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(stdin, state) }() // after Ctrl-C, nothing else would
		read = func() ([]byte, error) { return term.ReadPassword(stdin) }
	}
	var value []byte
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if len(value) > limit {
			return "", errors.New("the secret is over 64 KiB; keep it in a file")
		}
		return strings.TrimRight(string(textfile.Decode(value)), "\n"), err
	}
}
