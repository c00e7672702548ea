// Package footprint keeps an idle process's resident memory to what it uses.
package footprint
