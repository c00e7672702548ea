// Package jsonedit edits JSON that may hold comments and trailing commas, and keeps every byte that an edit does not concern.
// What it adds follows the file's own indentation and line ends.
package jsonedit
