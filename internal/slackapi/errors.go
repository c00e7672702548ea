package slackapi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"
)

// Codes that callers act on.
const (
	RateLimited  = "ratelimited"
	MissingScope = "missing_scope"

	noAnswer = "no answer"
	notSlack = "not a Web API reply"
)

// An Error is a call that failed.
type Error struct {
	Code string // Slack's own, where it gave one

	method, cure string
	cause        error
	needed       string        // the scope, with MissingScope
	retryAfter   time.Duration // with RateLimited
	maybeDone    bool          // the call has an effect, and may have had it
	passing      bool          // another try may succeed
}

func (e *Error) Error() string {
	text := fmt.Sprintf("Slack's %s failed: %s", e.method, e.Code)
	if e.cause != nil {
		text += fmt.Sprintf(" (%v)", e.cause)
	}
	if e.cure != "" {
		text += "; " + e.cure
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

// Code returns the code of the [Error] in err, or "".
func Code(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return ""
}

// DeadToken reports whether err means that no call with this token can succeed.
func DeadToken(err error) bool {
	switch Code(err) {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive":
		return true
	}
	return false
}

func rateLimitError(method string, wait time.Duration) *Error {
	cure := fmt.Sprintf("it is rate limited, so ask again in %.0f seconds", math.Ceil(wait.Seconds()))
	return &Error{method: method, Code: RateLimited, retryAfter: wait, cure: cure}
}

func (c *Client) cureFor(e *Error) string {
	variable := c.options.Variable
	switch {
	case e.maybeDone:
		return "it may have been posted all the same, so it was not sent again: look at the conversation before repeating it"
	case DeadToken(e) && c.Browser():
		return "the browser session has ended: copy " + variable + " and its cookie again, or better, set a user token (xoxp-…) in SLACK_MCP_XOXP_TOKEN"
	case DeadToken(e):
		return "the token is no longer valid: install the Slack app again, and put its new token in " + variable
	}
	switch e.Code {
	case MissingScope:
		return fmt.Sprintf("add the scope %s under OAuth & Permissions in the Slack app's settings, and reinstall the app", cmp.Or(e.needed, "for this method"))
	case "not_allowed_token_type":
		return variable + " holds the wrong kind of token for this; docs/slack.md lists the kinds"
	case "not_in_channel":
		return "join the channel first; a bot is invited with /invite"
	case "channel_not_found":
		return "check the name or ID; a private channel is seen only by its members, and a bot is invited with /invite"
	case "is_archived":
		return "the channel is archived: unarchive it, or choose another"
	case "thread_not_found", "cannot_reply_to_message":
		return "give the ts of a message in that conversation"
	case "restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_locked", "ekm_access_denied":
		return "the workspace does not let this account post there; choose another conversation"
	case "restricted_action_thread_only_channel":
		return "that channel takes only replies; give a threadTs"
	case "restricted_action_non_threadable_channel":
		return "that channel has no threads; leave out threadTs"
	case "messages_tab_disabled":
		return "turn on the Messages Tab under App Home in the Slack app's settings"
	case "users_not_found", "user_not_found", "user_disabled":
		return "no active member has that address or ID; check it, or give a username"
	case "accesslimited":
		return "the workspace does not take requests from this network; use an allowed one, or a proxy on it"
	case "two_factor_setup_required":
		return "sign in to Slack and set up two-factor authentication"
	case "team_added_to_org", "org_login_required":
		return "the workspace is moving into an Enterprise organisation; try again when that is done"
	case noAnswer:
		return "check the network, the proxy and certificate settings, and " + URLVariable + " if it is set"
	case notSlack:
		return "check the proxy, and that " + URLVariable + ", if set, ends in /api/"
	}
	if e.passing {
		return "Slack is having trouble; try again shortly"
	}
	return ""
}
