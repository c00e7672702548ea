// Socratic-shell is one MCP entry in front of many MCP servers. It also runs editor hooks and the bundled backends.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/socratic-shell/socratic-shell/backends/process"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/footprint"
	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/internal/lossy"
)

// startUpTime is when a process that lives on has usually done its starting up.
const startUpTime = 250 * time.Millisecond

func main() {
	time.AfterFunc(startUpTime, footprint.Trim)
	process.KeepIfAsked()
	err := run(os.Args[1:])
	process.Linger()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", buildinfo.Name, inert.Log(err.Error())) // it may quote a backend
		os.Exit(1)
	}
}

// run builds only the command that an AI tool waits for, or else all of them.
func run(args []string) error {
	root := rootCommand()
	root.SetArgs(args)
	switch {
	case len(args) > 0 && args[0] == "hook":
		root.AddCommand(hookCommand())
	case len(args) > 0 && args[0] == "serve":
		root.AddCommand(serveCommand())
	default:
		root.AddCommand(
			serveCommand(), hookCommand(), brokerCommand(),
			setupCommand(), importCommand(), addCommand(), removeCommand(), secretCommand(), trustCommand(),
			toolsCommand(), callCommand(), loginCommand(), logoutCommand(), approveCommand(),
			statusCommand(), logsCommand(), restartCommand(), doctorCommand(), uiCommand(),
			memoryCommand(), reviewCommand(), slackCommand(), connectorsCommand(),
			versionCommand(),
		)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return root.ExecuteContext(ctx)
}

func rootCommand() *cobra.Command {
	var verbose bool
	root := &cobra.Command{
		Use:              buildinfo.Name,
		Short:            "One MCP entry for all your MCP servers",
		Version:          buildinfo.Version(),
		SilenceUsage:     true,
		SilenceErrors:    true,
		PersistentPreRun: func(*cobra.Command, []string) { logToStderr(verbose) },
	}
	root.PersistentFlags().BoolVar(&verbose, "verbose", false, "log more on stderr")
	return root
}

func logToStderr(verbose bool) {
	options := &tint.Options{TimeFormat: time.TimeOnly, NoColor: !term.IsTerminal(int(os.Stderr.Fd()))}
	if verbose {
		options.Level = slog.LevelDebug
	}
	slog.SetDefault(slog.New(tint.NewTextHandler(&lossy.Writer{To: os.Stderr}, options)))
}
