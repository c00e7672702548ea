//go:build !linux

package wire

// Only Linux lets the writer of a pipe resize it, or ask how much of it is unread.

func widen(any) {}

func unread(any) int64 { return 0 }
