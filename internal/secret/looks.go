package secret

import (
	"slices"
	"strings"
	"unicode"
)

// looksSecret reports whether a variable, header, flag or key of this name would hold a credential.
func looksSecret(name string) bool {
	name = strings.ToLower(name)
	if name == "pwd" {
		return false
	}
	found := false
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch word {
		case "file", "path", "dir", "sock", "type", "mode", "method", "var":
			found = false // TOKEN_FILE only says where one is
		case "pass", "pwd", "pat", "auth", "authorization", "dsn", "bearer", "jwt", "sig", "signature", "keys":
			found = true
		default:
			found = found || strings.HasSuffix(word, "key") || strings.HasSuffix(word, "token") || hasSecretWord(word)
		}
	}
	return found
}

func hasSecretWord(lower string) bool {
	return slices.ContainsFunc([]string{"secret", "passw", "passphrase", "credential", "cookie"},
		func(word string) bool { return strings.Contains(lower, word) })
}

// isToken reports whether a value looks like a credential by itself: it has a well-known prefix, or a long run of letters and digits.
func isToken(value string) bool {
	const minLength, minRun = 12, 16
	if len(value) < minLength || value[0] == '-' || strings.ContainsAny(value, `/\@: `) || strings.Contains(strings.TrimRight(value, "="), "=") {
		return false
	}
	for _, prefix := range []string{"sk-", "sk_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xox", "xapp-", "AKIA", "AIza", "eyJ"} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	if lower := strings.ToLower(value); (hasSecretWord(lower) || strings.Contains(lower, "token")) && strings.ContainsFunc(value, unicode.IsDigit) {
		return true
	}
	if len(value) == 36 && strings.Count(value, "-") == 4 && strings.Trim(value, "0123456789abcdefABCDEF-") == "" { // a UUID
		return true
	}
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(run) >= minRun && strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter) {
			return true
		}
	}
	return false
}

func isURL(value string) bool {
	scheme, _, ok := strings.Cut(value, "://")
	return ok && !strings.ContainsAny(scheme, ` ="`)
}

func isPath(value string) bool {
	for _, prefix := range []string{"/", "~/", "./", "../", `~\`, `.\`, `\\`} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	return len(value) > 2 && value[1] == ':' && (value[2] == '\\' || value[2] == '/')
}

func isCommonWord(value string) bool {
	switch strings.ToLower(value) {
	case "true", "false", "none", "null", "auto", "default", "enabled", "disabled", "required", "optional", "bearer", "basic", "oauth",
		"production", "development", "localhost", "127.0.0.1", "readonly", "application/json":
		return true
	}
	return false
}
