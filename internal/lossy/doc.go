// Package lossy keeps a log's reader from holding up the program. A client may give its server a pipe for stderr and never read it.
package lossy
