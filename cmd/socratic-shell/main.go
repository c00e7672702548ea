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
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", buildinfo.Name, inert.Log(err.Error())) // it may quote a backend
		return 1
	}
	return 0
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
	root.AddCommand(
		serveCommand(),
		setupCommand(),
		toolsCommand(),
		callCommand(),
		statusCommand(), logsCommand(), restartCommand(), approveCommand(), doctorCommand(), uiCommand(),
		brokerCommand(),
		slackCommand(), connectorsCommand(),
		hookCommand(),
		importCommand(),
		memoryCommand(),
		reviewCommand(),
		addCommand(),
		removeCommand(),
		secretCommand(),
		trustCommand(),
		loginCommand(), logoutCommand(),
		versionCommand(),
	)
	return root
}

func logToStderr(verbose bool) {
	options := &tint.Options{TimeFormat: time.TimeOnly, NoColor: !term.IsTerminal(int(os.Stderr.Fd()))}
	if verbose {
		options.Level = slog.LevelDebug
	}
	slog.SetDefault(slog.New(tint.NewTextHandler(&lossy.Writer{To: os.Stderr}, options)))
}
