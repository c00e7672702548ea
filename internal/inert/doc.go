// Package inert makes other programs' text safe to show: nothing in it steers a terminal, and nothing is hidden from the reader.
package inert
