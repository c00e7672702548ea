// Package review turns a change in a git repository, with a model's summary and comments, into one HTML page for a
// person to read. It writes nothing to the repository.
package review
