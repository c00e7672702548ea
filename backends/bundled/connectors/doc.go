// Package connectors is an MCP server with tools for a bot: it lists where messages can be sent, and sends them.
// Each service is a [Connector]. Slack is the one that is built in.
package connectors
