package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/oauth"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/browser"
)

func loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login NAME",
		Short: "Log in to a remote backend",
		Long: "Log in to a remote backend with OAuth, in the browser that $BROWSER names or else the system's own.\n" +
			"The login serves every AI tool and window, also those that are already open.",
		Args: cobra.ExactArgs(1),
	}
	source := configFlag(cmd)
	completeBackends(cmd, source)
	var options oauth.LoginOptions
	cmd.Flags().StringVar(&options.Redirect, "redirect", "", "the `address` that the OAuth app was registered with (default "+oauth.DefaultRedirect+")")
	cmd.Flags().BoolVar(&options.NoKeyring, "no-keyring", false, "keep the tokens in a private file, without the OS keyring")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, out := args[0], cmd.OutOrStdout()
		account, err := openAccount(*source, name)
		if err != nil {
			return err
		}
		options.Pasted = cmd.InOrStdin()
		options.Mispasted = func(start string) {
			fmt.Fprintf(out, "That is not the answer to this login. Paste the whole address, which begins with %s.\n", start)
		}
		options.Show = func(page string) {
			fmt.Fprintf(out, "Log in to %s on this page:\n\n  %s\n\n", name, page)
			if browser.Open(page) != nil {
				fmt.Fprintln(out, "No browser could be started, so open it yourself.")
			}
			fmt.Fprintln(out, "If the browser is on another machine, paste here the address that it ends at.")
		}
		file, err := account.Login(cmd.Context(), options)
		if err != nil {
			return fmt.Errorf("backend %q: %w", name, err)
		}
		fmt.Fprintf(out, "Logged in to %s.\n", name)
		if file != "" {
			fmt.Fprintf(out, "The OS keyring is not used: the tokens are in %s, which only you can read.\n", file)
		}
		return nil
	}
	return cmd
}

// openAccount returns the login of the backend that the user has named.
func openAccount(source config.Source, name string) (*oauth.Account, error) {
	switch cfg, def, err := findBackend(source, name); {
	case err != nil:
		return nil, err
	case def.Err != nil:
		return nil, def.Err
	case !def.Enabled:
		return nil, fmt.Errorf("backend %q is switched off by its entry; switch it on first", name)
	default:
		return oauth.Open(def, cfg.Home)
	}
}
