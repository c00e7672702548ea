// Package buildinfo says which release of the program is running.
package buildinfo
