package config

import (
	"slices"
	"strings"
	"sync"

	"github.com/gobwas/glob"
)

// Allows reports whether a tool of that name passes the filter.
func (f Filter) Allows(name string) bool {
	matches := func(pattern string) bool {
		if pattern == name || !strings.ContainsAny(pattern, `*?[{\`) {
			return pattern == name
		}
		compiled, err := compile(pattern)
		return err == nil && compiled.Match(name)
	}
	return (f.Allow == nil || slices.ContainsFunc(f.Allow, matches)) && !slices.ContainsFunc(f.Deny, matches)
}

// globs holds compiled patterns by their text, which leaves Filter plain data that can be compared and sent.
var globs sync.Map

func compile(pattern string) (*glob.Pattern, error) {
	if compiled, ok := globs.Load(pattern); ok {
		return compiled.(*glob.Pattern), nil
	}
	compiled, err := glob.Compile(pattern)
	if err == nil {
		globs.Store(pattern, compiled)
	}
	return compiled, err
}
