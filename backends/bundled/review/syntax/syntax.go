package syntax

import (
	_ "embed" // for the languages
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
)

// Class is what a byte of source is part of. Apart from Plain, it is a letter, fit to name a CSS class.
type Class byte

// The classes.
const (
	Plain    Class = 0
	Comment  Class = 'c'
	String   Class = 's'
	Keyword  Class = 'k'
	Literal  Class = 'l' // a number, or a constant like true
	Type     Class = 't'
	Function Class = 'f'
	Key      Class = 'p'
)

// language is an entry of languages.toml, which describes its fields.
type language struct {
	Files                     wordSet
	Keywords, Types, Literals wordSet
	Comments, Strings         []region
	Headings                  []region
	WordMarks, KeyMarks       string
	IgnoreCase, Code, Tags    bool
}

type region struct {
	Open, Close string
	Lines, Raw  bool
	Apart       bool
	Max         int
}

type wordSet map[string]bool

func (s *wordSet) UnmarshalText(text []byte) error {
	*s = wordSet{}
	for word := range strings.FieldsSeq(string(text)) {
		(*s)[word] = true
	}
	return nil
}

//go:embed languages.toml
var table string

var languages = sync.OnceValue(func() (all map[string]*language) {
	if meta, err := toml.Decode(table, &all); err != nil || len(meta.Undecoded()) > 0 {
		panic("syntax: languages.toml does not fit its type")
	}
	return all
})

// Classify returns a class for each byte of text. The language follows from a file's name, or from an extension alone.
func Classify(name, text string) []Class {
	classes := make([]Class, len(text))
	name = strings.ToLower(path.Base(name))
	for _, l := range languages() {
		if !l.Files[name[strings.LastIndexByte(name, '.')+1:]] {
			continue
		}
		for at := 0; at < len(text); {
			end, class := l.token(text, at)
			for ; at < end; at++ {
				classes[at] = class
			}
		}
	}
	return classes
}

// token returns the end and the class of the token that begins at text[at].
func (l *language) token(text string, at int) (int, Class) {
	if end := firstRegion(l.Comments, text, at); end > at {
		return end, Comment
	}
	if end := firstRegion(l.Headings, text, at); end > at {
		return end, Key
	}
	if end := firstRegion(l.Strings, text, at); end > at {
		if l.isKey(text[end:]) {
			return end, Key
		}
		return end, String
	}
	if text[at] == '\\' { // in a regular expression, say: what follows opens nothing
		return min(at+2, len(text)), Plain
	}
	number := isDigit(text[at]) && l.Literals != nil
	end := at
	for end < len(text) && (l.inWord(text[end]) || number && text[end] == '.' && end+1 < len(text) && isDigit(text[end+1])) {
		end++
	}
	switch {
	case end == at:
		return at + 1, Plain
	case number:
		return end, Literal
	}
	return end, l.classOf(text[:at], text[at:end], text[end:])
}

func (l *language) classOf(before, word, after string) Class {
	if l.IgnoreCase {
		word = strings.ToLower(word)
	}
	member := strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "..")
	switch {
	case l.Tags && (strings.HasSuffix(before, "<") || strings.HasSuffix(before, "</")):
		return Keyword
	case l.isKey(after):
		return Key
	case l.Keywords[word] && !member:
		return Keyword
	case l.Literals[word] && !member:
		return Literal
	case l.Types[word] && !member:
		return Type
	case l.Code && strings.HasPrefix(after, "("):
		return Function
	case l.Code && !member && 'A' <= word[0] && word[0] <= 'Z':
		return Type
	}
	return Plain
}

func (l *language) isKey(after string) bool {
	after = strings.TrimLeft(after, " \t")
	return after != "" && strings.IndexByte(l.KeyMarks, after[0]) >= 0 && !strings.HasPrefix(after, "://")
}

func (l *language) inWord(c byte) bool {
	return c >= 0x80 || c == '_' || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte(l.WordMarks, c) >= 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// firstRegion returns the end of the first of regions that opens at text[at], or at if none does.
func firstRegion(regions []region, text string, at int) int {
	i := slices.IndexFunc(regions, func(r region) bool {
		return strings.HasPrefix(text[at:], r.Open) && (!r.Apart || at == 0 || strings.IndexByte(" \t\n[{(,=", text[at-1]) >= 0)
	})
	if i < 0 {
		return at
	}
	r := regions[i]
	for end := at + len(r.Open); end < len(text); end++ {
		switch {
		case r.Close != "" && strings.HasPrefix(text[end:], r.Close):
			return end + len(r.Close)
		case r.Max > 0 && end-at > r.Max:
			return at
		case text[end] == '\n' && !r.Lines:
			return end
		case text[end] == '\\' && !r.Raw && r.Close != "":
			end++
		}
	}
	return len(text)
}
