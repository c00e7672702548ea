// Package bundledtest talks to a bundled server as an AI tool would, in memory.
package bundledtest
