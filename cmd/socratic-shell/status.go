package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/control"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show the backends, every running session, changed tools and usage", Args: cobra.NoArgs}
	source := configFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print it all as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		silenceLog(cmd)
		report, err := takeStatus(cmd, *source)
		if err != nil {
			return err
		}
		if !*asJSON {
			_, err = io.WriteString(cmd.OutOrStdout(), report.String())
			return err
		}
		report.Usage.Steps = nil
		text, err := json.MarshalIndent(report, "", "  ")
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), inert.Text(string(text)))
		}
		return err
	}
	return cmd
}

// takeStatus works with a config that does not load, too: the sessions that run have kept their last good one.
func takeStatus(cmd *cobra.Command, source config.Source) (report *control.Report, err error) {
	dir, err := home.Dir()
	if err != nil {
		return nil, err
	}
	observer, query := control.NewObserver(dir), control.Query{Span: usage.Month, OtherConfigs: true}
	cfg, broken := config.Load(source)
	if broken != nil {
		if report, err = observer.Report(cmd.Context(), query); err == nil {
			report.ConfigError = broken.Error()
			report.Config, err = source.File()
		}
		return report, err
	}
	err = withSession(cfg, "", func(own *router.Session) error {
		query.Own = own
		report, err = observer.Report(cmd.Context(), query)
		return err
	})
	return report, err
}

// silenceLog is for a command whose own output has all that its router would warn of.
func silenceLog(cmd *cobra.Command) {
	if !cmd.Flags().Changed("verbose") {
		slog.SetDefault(slog.New(slog.DiscardHandler))
	}
}
