package main

import (
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/socratic-shell/socratic-shell/hooks"
)

// hookCommand and the commands below it return no error: an AI tool takes a failed hook badly.
func hookCommand() *cobra.Command {
	complain := func(cmd *cobra.Command, err error) error {
		hooks.Complain(cmd.ErrOrStderr(), fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath()))
		return nil
	}
	hook := &cobra.Command{
		Use:                "hook",
		Short:              "Tell an AI tool's conversation what it should know",
		Args:               cobra.ArbitraryArgs,
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}, // an unknown hook is the better complaint
		RunE: func(cmd *cobra.Command, args []string) error {
			return complain(cmd, fmt.Errorf("the hooks are %s and %s, not %q", hooks.ConversationStart, hooks.PromptSubmit, args))
		},
	}
	hook.SetFlagErrorFunc(complain)

	add := func(event hooks.Event, short string) {
		request := hooks.Request{Event: event, WithSession: withSession}
		cmd := &cobra.Command{Use: string(event), Short: short}
		cmd.Flags().StringVar(&request.ContextFile, "context", "", "read the AI tool's JSON from this `file` instead of stdin")
		cmd.Flags().StringVar(&request.Client, "client", "", "answer in the shape that this `tool` takes: claude, codex, gemini or cursor")
		source := configFlag(cmd)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return complain(cmd, fmt.Errorf("a hook takes no arguments, but got %q", args))
			}
			// What cannot be recovered from ends a Go program with status 2, on which AI tools drop the prompt.
			debug.SetTraceback("crash")
			signal.Ignore(syscall.SIGPIPE)
			if request.Config = *source; !term.IsTerminal(int(os.Stdin.Fd())) {
				request.Stdin = os.Stdin
			}
			hooks.Run(cmd.Context(), request, cmd.OutOrStdout(), cmd.ErrOrStderr())
			return nil
		}
		hook.AddCommand(cmd)
	}
	add(hooks.ConversationStart, "Print the most useful notes, the guidance files, and backends that need you")
	add(hooks.PromptSubmit, "Print the few notes that fit a prompt")
	return hook
}
