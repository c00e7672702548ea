// Package syntax tells which bytes of a source file are comments, strings, keywords and the like, for colouring.
//
// It is a small scanner over a table of languages, in time linear in the file. Chroma would do more, but it builds its
// registry when the program starts, and every hook and every router would pay for that.
package syntax
