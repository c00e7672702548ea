// Package footprint keeps an idle router's resident memory to what it uses.
package footprint
