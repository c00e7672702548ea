package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/backends/bundled/connectors"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

func connectorsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "connectors",
		Short: "Serve tools that post as a Slack bot, as an MCP server",
		Long:  "Serve send_slack_bot and list_channels on stdio. Set SLACK_BOT_TOKEN to a bot token; docs/slack.md has the steps to one.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client := slackapi.New(slackapi.Options{
				Token: os.Getenv(connectors.SlackToken), Variable: connectors.SlackToken, URL: os.Getenv(slackapi.URLVariable),
			})
			defer client.Close()
			slack := connectors.Slack{Client: client}
			server := connectors.NewServer(slack)
			slack.AddTools(server)
			return bundled.ServeStdio(cmd.Context(), server)
		},
	}
}
