// Package doctor checks everything between an AI tool and a backend, and gives the cure for each finding.
// It starts each backend once to see that it works, calls no tool, and edits nothing.
package doctor
