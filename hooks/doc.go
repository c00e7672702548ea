// Package hooks answers an AI tool's hooks: it decides what a conversation is told when it starts and with each
// prompt, and puts that in the shape and the size that the tool takes.
//
// A hook stands between the user and the model, so it never fails and never waits long. Each source of text runs by
// itself under a deadline, and one that breaks costs only its own part.
package hooks
