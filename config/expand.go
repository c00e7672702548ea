package config

import (
	"errors"
	"fmt"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/secret"
)

// ErrUnset is wrapped by the Err of a backend that names a variable which is not set.
var ErrUnset = errors.New("not set")

// maxDefaults bounds the nesting of ${A:-${B:-…}}.
const maxDefaults = 16

// A reference is one ${…} in a value.
type reference struct {
	name       string
	keyring    bool // ${secret:name}
	hasDefault bool
	byDefault  string // not yet expanded
	tooDeep    bool   // its default nests past maxDefaults, and was not read
}

// substitute replaces each reference in text, and $${ by ${. What replace returns is not read again, and any other $ is text.
func substitute(text string, replace func(reference) (string, error)) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		if !found && out.Len() == 0 {
			return text, nil
		}
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		text = after
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			continue
		}
		ref, rest, ok := cutReference(after)
		if !ok {
			out.WriteString("${")
			continue
		}
		value, err := replace(ref)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = rest
	}
}

// cutReference reads a reference from the text that follows ${.
func cutReference(text string) (ref reference, rest string, ok bool) {
	text, ref.keyring = strings.CutPrefix(text, "secret:")
	if ref.keyring && strings.HasPrefix(text, "-") { // a variable called secret, with a default
		text, ref.keyring = "secret:"+text, false
	}
	end := strings.IndexFunc(text, func(r rune) bool { return !isNameRune(r, ref.keyring) })
	if end <= 0 || !ref.keyring && text[0] <= '9' {
		return ref, "", false
	}
	ref.name, text = text[:end], text[end:]
	if text, ref.hasDefault = strings.CutPrefix(text, ":-"); !ref.hasDefault {
		rest, ok = strings.CutPrefix(text, "}")
		return ref, rest, ok
	}
	for i, depth := 0, 1; i < len(text); i++ {
		switch text[i] {
		case '{':
			if depth++; depth > maxDefaults {
				ref.tooDeep = true
				return ref, text, true
			}
		case '}':
			if depth--; depth == 0 {
				ref.byDefault = text[:i]
				return ref, text[i+1:], true
			}
		}
	}
	return ref, "", false
}

func isNameRune(r rune, keyring bool) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || keyring && (r == '-' || r == '.' || r == '/')
}

// Literal returns the value that expands to text, for text that must not reach into the environment or the keyring.
// A leading ~ still expands.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// appendVariables appends the names of the environment variables that text refers to.
func appendVariables(names []string, text string) []string {
	_, _ = substitute(text, func(ref reference) (string, error) { // fails only if this function does
		if !ref.keyring {
			names = append(names, ref.name)
		}
		names = appendVariables(names, ref.byDefault)
		return "", nil
	})
	return names
}

func hasTilde(text string) bool {
	return text == "~" || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, `~\`)
}

// expander expands the values of one entry, and notes the secrets that it puts in.
type expander struct {
	loader  *loader
	own     map[string]string // from env_file; they win over the environment
	secrets secret.List
}

func (l *loader) expander() *expander { return &expander{loader: l} }

func (x *expander) expand(text string) (string, error) {
	if !hasTilde(text) {
		return substitute(text, x.value)
	}
	user, err := x.loader.env.userHome()
	if err != nil {
		return "", err
	}
	rest, err := substitute(text[1:], x.value)
	return user + rest, err
}

func (x *expander) variable(name string) (string, bool) {
	if value, ok := x.own[name]; ok {
		return value, true
	}
	return x.loader.env.lookup(name)
}

func (x *expander) value(ref reference) (string, error) {
	if ref.tooDeep {
		return "", fmt.Errorf("the default of %s nests more than %d deep; move it into a variable", ref.name, maxDefaults)
	}
	if ref.keyring {
		value, err := x.loader.readSecret(ref.name)
		if ref.hasDefault && isMissingSecret(err) {
			return x.expand(ref.byDefault)
		}
		x.secrets.Add(value)
		return value, err
	}
	value, ok := x.variable(ref.name)
	switch {
	case value == "" && ref.hasDefault:
		return x.expand(ref.byDefault)
	case !ok && ref.name == "HOME": // Windows has none, and imported entries rely on it
		return x.loader.env.userHome()
	case !ok:
		return "", fmt.Errorf("the variable %s is %w; set it where socratic-shell is started, or write ${%[1]s:-default}", ref.name, ErrUnset)
	case !IsOrdinary(ref.name):
		x.secrets.AddSetting(ref.name, value)
	}
	return value, nil
}
