// Package process runs a child that cannot outlive this program, however the program ends.
//
// On Unix the child's parent is a keeper: this same binary, in a session of its own and outside the data path. The
// keeper watches a pipe from the program. When told to stop, or when the pipe closes, it gives the child a second to
// save its data, sends SIGTERM to the whole tree, and two seconds later SIGKILL. On Linux it is a subreaper, so the
// tree includes descendants that start a session of their own or lose their parent; elsewhere the tree is the child's
// process group. Any binary that calls [Start], a test binary too, must call [KeepIfAsked] first thing.
//
// On Windows the tree is a job object, which the system ends when the program does.
package process
