// Package linediff compares and merges texts by their lines. Its diffs are anchored on unique lines, so they stay small
// and quick however many places of a large file change.
package linediff
