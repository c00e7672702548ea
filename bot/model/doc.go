// Package model is the small interface through which the bot talks to a language model,
// and the text protocol that gives tools to a model that has no tool calls of its own.
//
// The vendors' SDKs are behind it, in package providers, so that only the bot's command links them.
package model
