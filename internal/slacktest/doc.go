// Package slacktest is a fake Slack for tests: a small workspace behind the Web API, on loopback.
//
// It has Slack's awkward habits. It pages, answers errors with HTTP 200, repeats a thread's root on every page, gives unread counts
// for DMs only, and fails a whole listing over one missing scope. It shares no types with the client, and fails the test on a
// request that lacks a required argument or has an unknown one.
package slacktest
