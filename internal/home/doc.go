// Package home names the folder that holds all that the program stores, and the project that a directory belongs to.
// It also has the few ways of locking, replacing and comparing files that the rest of the program shares.
package home
