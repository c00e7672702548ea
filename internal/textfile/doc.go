// Package textfile reads and rewrites text as people save it: UTF-8 or UTF-16 behind a byte order mark, with any line end.
package textfile
