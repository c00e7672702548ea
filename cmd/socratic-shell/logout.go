package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/oauth"
)

func logoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logout NAME",
		Short: "Forget the login of a remote backend",
		Long:  "Forget the login of a remote backend, in every window, and ask its server to revoke it.",
		Args:  cobra.ExactArgs(1),
	}
	source := configFlag(cmd)
	completeBackends(cmd, source)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, out := args[0], cmd.OutOrStdout()
		account, err := openAccount(*source, name)
		if err != nil {
			return err
		}
		switch had, err := account.Logout(cmd.Context()); {
		case errors.Is(err, oauth.ErrNotRevoked):
			fmt.Fprintf(out, "Logged out of %s, but %v. You can revoke it in the provider's settings.\n", name, err)
		case err != nil:
			return fmt.Errorf("backend %q: %w", name, err)
		case had:
			fmt.Fprintf(out, "Logged out of %s.\n", name)
		default:
			fmt.Fprintf(out, "%s has no login.\n", name)
		}
		return nil
	}
	return cmd
}
