// Package socraticshell holds the default config, so that the file at the top of the repository is the one in the program.
package socraticshell
