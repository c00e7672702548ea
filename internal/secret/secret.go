package secret

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// hidden stands in for a secret.
const hidden = "***"

// Below these lengths a value is too likely to turn up in other text by chance.
const (
	minKnown    = 4 // for one that is known to be a secret
	minPossible = 8 // for one that only might be
)

// Mask returns text with each of the values hidden. Where one value holds another, the longer must come first, as in List.Values.
func Mask(text string, values []string) string {
	for _, value := range values {
		if value != "" {
			text = strings.ReplaceAll(text, value, hidden)
		}
	}
	return text
}

// List gathers the values to hide. Its methods pass over what is plainly harmless, such as "true" or a path.
type List []string

// Values returns the list without repeats, longest first.
func (l List) Values() []string {
	values := slices.Clone(l)
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(values)
}

// Mask returns text with the list's values hidden.
func (l List) Mask(text string) string { return Mask(text, l.Values()) }

// Add adds a value that is known to be a secret, in the spellings that a program might print it in.
func (l *List) Add(value string) {
	value = strings.TrimSpace(value)
	if len(value) < minKnown || isCommonWord(value) {
		return
	}
	*l = append(*l, value)
	if escaped := url.QueryEscape(value); escaped != value {
		quoted := strconv.Quote(value)
		*l = append(*l, escaped, quoted[1:len(quoted)-1])
	}
	if scheme, token, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		l.Add(token)
	}
	if strings.Contains(value, "\n") { // logs are masked a line at a time
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minPossible {
				*l = append(*l, line)
			}
		}
	}
}

// AddSetting adds the value of a variable or header that was set for one server. Whatever its name, it may be a secret.
func (l *List) AddSetting(name, value string) {
	switch {
	case isURL(value) || looksSecret(name):
		l.AddInherited(name, value)
	case len(value) >= minPossible && !isPath(value):
		l.Add(value)
	}
}

// AddInherited adds a variable's value only if its name or its form gives it away.
func (l *List) AddInherited(name, value string) {
	if isURL(value) {
		l.AddURL(value)
	}
	if looksSecret(name) || isToken(value) {
		l.Add(value)
	}
}

// AddURL adds a URL's credentials, the values of its query, and parts of its path that look like tokens.
func (l *List) AddURL(address string) {
	_, rest, _ := strings.Cut(address, "://") // by hand, since a URL that does not parse has a password all the same
	rest, query, _ := strings.Cut(rest, "?")
	host, path, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		l.addUserinfo(host[:at])
	}
	for part := range strings.SplitSeq(path, "/") {
		if isToken(part) {
			l.Add(part)
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		l.AddSetting(name, value)
		if plain, err := url.QueryUnescape(value); err == nil && plain != value {
			l.AddSetting(name, plain)
		}
	}
}

// addUserinfo adds a password, or a user that has none, also as an Authorization header would carry it.
func (l *List) addUserinfo(userinfo string) {
	user, credential, ok := strings.Cut(userinfo, ":")
	if !ok {
		credential, userinfo = user, user+":"
	}
	l.Add(credential)
	if plain, err := url.PathUnescape(credential); err == nil {
		l.Add(plain)
	}
	if plain, err := url.PathUnescape(userinfo); err == nil && len(credential) >= minKnown {
		*l = append(*l, base64.StdEncoding.EncodeToString([]byte(plain)))
	}
}

// AddArgs adds the secrets of a command line: --token X, --api-key=X, KEY=X, "Authorization: X", -u user:X, URLs and bare tokens.
func (l *List) AddArgs(args []string) {
	flag := ""
	for _, arg := range args {
		if strings.HasPrefix(arg, "-") {
			flag = ""
		}
		l.AddInherited(flag, arg)
		if _, password, ok := strings.Cut(arg, ":"); ok && (flag == "-u" || flag == "--user") {
			l.Add(password)
		}
		flag = ""
		if strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			flag = arg
		}
		// A pair may hold another, as in --env=KEY=X.
		for rest, depth := arg, 0; depth < 2; depth++ {
			at := strings.IndexAny(rest, "=:")
			if at <= 0 || strings.Contains(rest[:at], " ") || strings.HasPrefix(rest[at:], "://") {
				break
			}
			l.AddInherited(rest[:at], rest[at+1:])
			rest = rest[at+1:]
		}
		if strings.ContainsFunc(arg, endsWord) { // a script for sh -c
			l.AddArgs(strings.FieldsFunc(arg, endsWord))
		}
	}
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' }
