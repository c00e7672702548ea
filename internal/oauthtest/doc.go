// Package oauthtest is a strict OAuth authorization server for tests, with a user who always consents.
package oauthtest
