package config

import (
	"fmt"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// ReadEnvFile returns the variables in a file of NAME=value lines.
func ReadEnvFile(path string) (map[string]string, error) {
	raw, err := textfile.ReadRaw(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	return parseEnvFile(path, raw)
}

// parseEnvFile reads NAME=value lines. Unlike the usual libraries it expands nothing, since a password may hold a $.
func parseEnvFile(path string, raw []byte) (map[string]string, error) {
	values := map[string]string{}
	text := string(textfile.Decode(raw))
	for rest := strings.TrimSpace(text); rest != ""; rest = strings.TrimSpace(rest) {
		line, next, _ := strings.Cut(rest, "\n")
		if line[0] == '#' {
			rest = next
			continue
		}
		fault := func(reason string) error {
			before := strings.TrimSuffix(strings.TrimRight(text, " \t\r\n"), rest)
			return fmt.Errorf("line %d of %s %s", 1+strings.Count(before, "\n"), path, reason)
		}
		name, value, ok := strings.Cut(line, "=")
		name = strings.TrimSpace(strings.TrimPrefix(name, "export "))
		if !ok || name == "" || strings.ContainsAny(name, " \t") {
			return nil, fault("is not NAME=value")
		}
		if quoted := strings.TrimLeft(value, " \t"); strings.HasPrefix(quoted, `"`) || strings.HasPrefix(quoted, "'") {
			if value, next, ok = cutQuoted(rest[len(line)-len(quoted):]); !ok {
				return nil, fault("has a quote that does not close at the end of the value")
			}
		} else {
			value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t#", " #"), " #")
			value = strings.TrimSpace(value)
		}
		values[name], rest = value, next
	}
	return values, nil
}

// cutQuoted returns the quoted value that text starts with, and the lines after it. Double quotes know \n, \" and \\.
func cutQuoted(text string) (value, next string, ok bool) {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '"':
			i++
		case text[i] == quote:
			if value = text[1:i]; quote == '"' {
				value = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`).Replace(value)
			}
			tail, next, _ := strings.Cut(text[i+1:], "\n")
			tail = strings.TrimSpace(tail)
			return value, next, tail == "" || tail[0] == '#'
		}
	}
	return "", "", false
}
