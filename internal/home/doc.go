// Package home names the folder that holds all that the program stores, and the project that a directory belongs to.
package home
