// Socratic-bot answers questions in Slack with a model that uses the tools of socratic-shell's router.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/socratic-shell/socratic-shell/bot"
	"github.com/socratic-shell/socratic-shell/bot/model/providers"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

const name = "socratic-bot"

func main() {
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := command().ExecuteContext(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		return 1
	}
	return 0
}

func command() *cobra.Command {
	var envFile string
	var verbose bool
	source := config.Source{NoProject: true, SkipKeyring: true}
	cmd := &cobra.Command{
		Use:   name,
		Short: "Answer in Slack with a model that uses your MCP servers",
		Long: `Answer in Slack with a model that uses your MCP servers.

It needs SLACK_BOT_TOKEN, SLACK_APP_TOKEN, and one of ANTHROPIC_API_KEY, OPENAI_API_KEY and OLLAMA_HOST.
Its settings are the config's [bot] table. docs/bot.md leads from the app manifest to a first answer.`,
		Version:       buildinfo.Version(),
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := loadEnvFile(envFile); err != nil {
				return err
			}
			return serve(cmd.Context(), source, logger(verbose))
		},
	}
	cmd.Flags().StringVar(&source.Path, "config", "", "take the settings from this `file`, and offer its backends to the workspace")
	cmd.Flags().StringVar(&envFile, "env-file", "", "read the variables that are not already set from this `file` of NAME=value lines")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "log more on stderr")
	return cmd
}

func loadEnvFile(path string) error {
	if path == "" {
		return nil
	}
	values, err := config.ReadEnvFile(path)
	if err != nil {
		return fmt.Errorf("--env-file: %w", err)
	}
	for name, value := range values {
		if os.Getenv(name) != "" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("--env-file: %q: %w", name, err)
		}
	}
	return nil
}

func logger(verbose bool) *slog.Logger {
	options := &tint.Options{TimeFormat: time.DateTime, NoColor: !term.IsTerminal(int(os.Stderr.Fd()))}
	if verbose {
		options.Level = slog.LevelDebug
	}
	return slog.New(tint.NewTextHandler(os.Stderr, options))
}

func serve(ctx context.Context, source config.Source, log *slog.Logger) error {
	c, err := config.Load(source)
	if err != nil {
		return err
	}
	model, err := providers.New(providers.Settings{Provider: c.Bot.Provider, Model: c.Bot.Model, MaxReplyTokens: c.Bot.MaxReplyTokens, Getenv: os.Getenv})
	if err != nil {
		return err
	}
	log.Info("model", "provider", model.Provider, "name", model.Name)
	tracer, flush, err := startTracing(ctx, log)
	if err != nil {
		return err
	}
	defer flush()
	metrics, stop, err := serveMetrics(c.Bot.Metrics, log)
	if err != nil {
		return err
	}
	defer stop()
	return bot.Run(ctx, bot.Options{
		Config: c, Environ: os.Environ(), Router: findRouter(), Model: model, MaxTools: model.MaxTools,
		Log: log, Metrics: metrics, Tracer: tracer,
	})
}

// findRouter prefers the router that was installed with the bot. It returns "" if there is none.
func findRouter() string {
	self, _ := os.Executable()
	for _, name := range []string{filepath.Join(filepath.Dir(self), buildinfo.Name), buildinfo.Name} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
