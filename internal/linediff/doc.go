// Package linediff compares and merges texts by their lines. The diffs are the Go toolchain's, which are anchored on unique
// lines and so stay small and quick however many places of a large file change. The merge is built on them.
package linediff
