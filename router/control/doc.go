// Package control lets the user see and mend the routers that run.
//
// Each router process answers on a socket of its own, in a folder that only the user can enter: one line of JSON in, one
// out. The commands and the page ask all of them side by side, and wait only briefly for one that hangs. An Observer
// joins their answers with what is on disk, which is all there is when nothing runs.
package control
