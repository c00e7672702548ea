// Package config reads socratic.toml: it parses and checks the file, expands its variables, edits it in place and watches it.
//
// [Load] works in three steps. Each file (the user's, then a trusted [Project]'s) is parsed into a tree that knows the line of
// every key. The trees are decoded, one over the other, into the types of file.go, of which [Entry] is a backend as written.
// Those are resolved into a [Config], in which each [Backend] has all that is needed to run it, down to its environment.
//
// The decoder is our own because no TOML library's can give each fault its line and keep one backend's from stopping the rest.
//
// [Edit] changes the user's file and [Watch] follows it. docs/config.md describes the format.
package config
