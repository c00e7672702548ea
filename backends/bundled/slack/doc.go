// Package slack is an MCP server that gives a model one person's Slack workspace.
//
// Its tools follow the order in which a person works: observe (check-unreads, check-my-mentions, list-channels), orient
// (catch-up-on-channel, find-discussion), decide (decide-next-action) and act (write-message, mark-as-read).
// Each result is prose with names in place of IDs. It says what it leaves out, and ends with calls that can be made as they stand.
//
// A scan (scan.go) finds each conversation's backlog, urgency.go ranks those, a view (view.go) picks what to show of one, and a
// report (report.go) writes it.
package slack
