package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/socratic-shell/socratic-shell/backends/oauth"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/config/clients"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

func setupCommand() *cobra.Command {
	setup := clients.Setup{Name: catalog.Name, List: listForSetup}
	var dryRun, yes, undo bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Move the servers of your AI tools behind one entry, and install the hooks",
		Long: "Find the installed AI tools, show what would change in their files, and ask.\n" +
			"Each tool keeps the servers and the permission rules that it had. Every file is backed up first.",
		Args: cobra.NoArgs,
	}
	source := configFlag(cmd)
	cmd.Flags().StringSliceVar(&setup.Only, "client", nil, "only this `tool`: "+strings.Join(config.AITools(), ", "))
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the plan; start nothing and change nothing")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&undo, "undo", false, "put the servers back, keeping the edits made since")
	_ = cmd.RegisterFlagCompletionFunc("client", cobra.FixedCompletions(config.AITools(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if setup.System, err = clients.ThisSystem(*source); err != nil {
			return err
		}
		muteRouter(cmd.Context())
		debug.SetGCPercent(25) // planning leaves copies of each file behind, and one can have hundreds of megabytes
		setup.Out = cmd.OutOrStdout()
		answers := bufio.NewReader(cmd.InOrStdin())
		setup.Confirm = func() (bool, error) {
			if dryRun || yes || undo && !isTerminal(cmd.InOrStdin()) { // a script that says --undo means it
				return !dryRun, nil
			}
			return confirm(cmd.Context(), answers, setup.Out)
		}
		if undo {
			return setup.Undo()
		}
		return setup.Run(cmd.Context())
	}
	return cmd
}

// muteRouter is for a command that reports each failure itself. With --verbose the router still logs.
func muteRouter(ctx context.Context) {
	if !slog.Default().Enabled(ctx, slog.LevelDebug) {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
}

func isTerminal(in io.Reader) bool {
	file, ok := in.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func confirm(ctx context.Context, in *bufio.Reader, out io.Writer) (bool, error) {
	fmt.Fprint(out, "\nMake these changes? [y/N] ")
	lines := make(chan string, 1)
	go func() {
		line, _ := in.ReadString('\n')
		lines <- line
	}()
	select {
	case <-ctx.Done():
		return false, errors.New("interrupted; nothing was changed")
	case line := <-lines:
		if line == "" {
			return false, errors.New("no answer, so nothing was changed; pass --yes to go ahead unasked")
		}
		answer := strings.ToLower(strings.TrimSpace(line))
		return answer == "y" || answer == "yes", nil
	}
}

func listForSetup(ctx context.Context, cfg *config.Config, def *config.Backend) clients.Listing {
	tools, err := listBackend(ctx, cfg, def)
	if err != nil {
		return clients.Listing{Err: err, NeedsLogin: oauth.NeedsLogin(def, cfg.Home)}
	}
	names := make(map[string]string, len(tools))
	for _, tool := range tools {
		names[tool.Key] = tool.Name
	}
	return clients.Listing{Tools: names}
}
