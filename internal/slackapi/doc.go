// Package slackapi is the one Slack client of the workspace server, the connectors and the bot.
//
// Every request, whether made by slack-go or by [Client.Call], passes through one exchange, which waits out rate limits, repeats only
// what does no harm twice, and turns each failure into an [Error] that names its cure. Replies that hold messages are decoded into
// this package's own types, because slack-go fails a whole page over one block that it does not know.
//
// A client sends nothing until it is asked for something, and looks a name up only when it is needed.
package slackapi
