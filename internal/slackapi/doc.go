// Package slackapi is the one Slack client of the workspace server, the connectors and the bot.
//
// Every request, whether made by slack-go or by [Client.Call], passes through one exchange (exchange.go), which waits out rate limits,
// repeats only what does no harm twice, and turns each failure into an [Error] that names its cure. A client sends nothing until it is
// asked for something, and looks a name up only when it is needed.
//
// Three things that slack-go offers are done here instead:
//   - Retries. Its handlers would repeat a post, and a 429 holds only the call that met it.
//   - Messages. It fails a whole page, or a post that has landed, over one block that it does not know.
//   - Socket Mode. It hands over an event that it cannot decode without the means to acknowledge it, connects again without a pause
//     after every drop, and tries a token of the wrong kind for ever.
//
// Markdown is not converted, since Slack takes it as it is. It is only cut to size and kept from notifying groups (markdown.go).
package slackapi
