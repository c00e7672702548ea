package main

import (
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/backends/bundled/slack"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

func slackCommand() *cobra.Command {
	var transport string
	cmd := &cobra.Command{
		Use:   "slack",
		Short: "Serve your Slack workspace as an MCP server",
		Long: `Serve your Slack workspace as an MCP server: unreads, mentions, search and posting.

Set SLACK_MCP_XOXP_TOKEN to a user token. Over sse and http it listens at SLACK_MCP_SERVER_HOST (127.0.0.1) and
SLACK_MCP_SERVER_PORT (3001), and wants the bearer key in SLACK_MCP_SSE_API_KEY. docs/slack.md has the rest.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if transport != "stdio" && transport != "sse" && transport != "http" {
				return fmt.Errorf("no transport %q; give stdio, sse or http", transport)
			}
			settings, err := slack.ReadSettings(os.Getenv)
			if err != nil {
				return err
			}
			client := slackapi.New(settings.Client)
			defer client.Close()
			server := slack.NewServer(client, settings.AutoMarkRead)
			if transport == "stdio" {
				return bundled.ServeStdio(cmd.Context(), server)
			}
			listener, err := net.Listen("tcp", settings.Address)
			if err != nil {
				return fmt.Errorf("%w; choose another SLACK_MCP_SERVER_HOST or SLACK_MCP_SERVER_PORT", err)
			}
			return slack.ServeHTTP(cmd.Context(), server, listener, transport == "sse")
		},
	}
	cmd.Flags().StringVarP(&transport, "transport", "t", "stdio", "stdio, sse or http")
	return cmd
}
