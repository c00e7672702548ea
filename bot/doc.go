// Package bot answers questions in Slack with a model that uses the router's tools.
//
// An event becomes a question (events.go), which waits its turn in its thread (threads.go). A turn (turn.go) gives the
// thread's history to the model, runs the calls that it asks for (call.go) and always ends with a message (reply.go).
// The bot is an ordinary MCP client of the router (router.go), so it supervises no backend itself. What it adds is
// knowing who asks: permissions (policy.go), approvals and backends' questions (prompt.go, elicit.go).
package bot
