// Package tomledit reads TOML into a tree that remembers where each key stands, and changes single keys and tables of a
// document while leaving every other byte alone.
//
// It works on UTF-8 with either line end; package textfile converts from and to the rest.
package tomledit
