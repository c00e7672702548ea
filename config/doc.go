// Package config reads socratic.toml: it parses and checks the file, expands its variables, edits it in place and watches it.
package config
