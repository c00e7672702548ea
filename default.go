package socraticshell

import _ "embed"

// DefaultConfig is the text of socratic.toml.
//
//go:embed socratic.toml
var DefaultConfig string
