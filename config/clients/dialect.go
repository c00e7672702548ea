package clients

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/socratic-shell/socratic-shell/config"
)

// A dialect is how an AI tool reads the values of an entry. The zero value suits a file of unknown origin.
type dialect struct {
	literal      bool // ${X} is text
	dollar       bool // $X is a variable
	milliseconds bool // timeout counts them, however small it is
	noWorkspace  bool // servers do not start in ${workspaceFolder}
}

var (
	geminiDialect   = dialect{dollar: true, milliseconds: true}
	opencodeDialect = dialect{literal: true, milliseconds: true}
	literalDialect  = dialect{literal: true}
)

var placeholder = lazyRegexp(`\$\{[^{}]*\}|\$\{|\{(?:env|file):[^{}]+\}|\$[A-Za-z_]\w*`)

// wordKeeping returns text with _ for each character that is neither in A-Za-z0-9 nor in keep.
func wordKeeping(text, keep string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune(keep, r) {
			return r
		}
		return '_'
	}, text)
}

func word(text string) string { return wordKeeping(text, "") }

func wordWithHyphens(text string) string { return wordKeeping(text, "-") }

// translate rewrites a value's placeholders into those of socratic.toml.
func (s *server) translate(text string) string {
	var out strings.Builder
	done := 0
	for _, span := range placeholder().FindAllStringIndex(text, -1) {
		out.WriteString(text[done:span[0]])
		out.WriteString(s.translateOne(text[span[0]:span[1]], span[0] == 0))
		done = span[1]
	}
	return out.String() + text[done:]
}

func (s *server) translateOne(found string, first bool) string {
	if !strings.Contains(found, "{") {
		if s.dialect.dollar {
			return "${" + found[1:] + "}"
		}
		return found
	}
	if s.dialect == literalDialect || s.dialect.literal && found[0] == '$' { // opencode has {env:X} instead
		return config.Literal(found)
	}
	inside := strings.Trim(found, "${}")
	kind, argument, _ := strings.Cut(inside, ":")
	switch {
	case strings.HasPrefix(argument, "-"): // a variable with a default
		return found
	case kind == "env" && argument != "":
		return "${" + argument + "}"
	case kind == "input" && argument != "":
		variable := strings.ToUpper(word(argument))
		s.hold("the AI tool asks for "+argument+" and keeps the answer", "set "+variable+" instead")
		return "${" + variable + "}"
	case inside == "userHome" && first:
		return "~"
	case inside == "userHome":
		return "${HOME}"
	case inside == "pathSeparator" || inside == "/":
		return "/"
	case inside == "workspaceFolder" || inside == "workspaceRoot":
		if s.dialect.noWorkspace {
			s.hold("only the AI tool knows "+found, "")
		}
		return "."
	case argument != "" || inside == "workspaceFolderBasename":
		s.hold("only the AI tool can fill in "+found, "write its value in")
		return config.Literal(found)
	}
	return found
}
