package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// maxWord is the length past which a run of letters is a hash or a blob, and no word.
const maxWord = 48

// eachRun calls use with each run of letters and digits in text. Scripts that are written without spaces are cut into
// overlapping pairs of characters, which is about the length of their words.
func eachRun(text string, use func(run string)) {
	start, previous := -1, -1 // of the current run, and of the last character if it was of such a script
	end := func(at int) {
		if start >= 0 && at-start <= maxWord {
			use(text[start:at])
		}
		start = -1
	}
	for i, r := range text {
		switch {
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
			end(i)
			next := i + utf8.RuneLen(r)
			if use(text[i:next]); previous >= 0 {
				use(text[previous:next])
			}
			previous = i
			continue
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r):
			if start < 0 {
				start = i
			}
		default:
			end(i)
		}
		previous = -1
	}
	end(len(text))
}

// camelParts cuts a run where its case changes: "getHTMLPage" gives get, HTML and Page, and "URLs" stays whole.
func camelParts(run string) (parts []string) {
	isUpper := func(i int) bool { return i < len(run) && 'A' <= run[i] && run[i] <= 'Z' }
	isLower := func(i int) bool { return i < len(run) && 'a' <= run[i] && run[i] <= 'z' }
	start := 0
	for i := 1; i < len(run); i++ {
		if isUpper(i) && (!isUpper(i-1) || isLower(i+1) && isLower(i+2)) {
			parts, start = append(parts, run[start:i]), i
		}
	}
	return append(parts, run[start:])
}

// pluralKey returns the term that a word in lower case has beside its stem if it looks like a plural, or "".
func pluralKey(word string) string {
	if rest, ok := strings.CutSuffix(word, "s"); ok && len(rest) > 2 && !strings.ContainsRune("sui", rune(rest[len(rest)-1])) {
		return word + "+"
	}
	return ""
}

// stem returns the form under which a word in lower case is indexed.
func stem(word string) string {
	switch word {
	case "setting", "settings": // or they would be the verb
		return "setting"
	case "dbs", "nfts", "pdfs", "prs", "vms": // the stemmer leaves a word with no vowel alone
		return word[:len(word)-1]
	}
	return english.Stem(word, true)
}

// firstSentence cuts a description after its opening, which says what the tool does. The rest tends to say how, or what it does not.
func firstSentence(text string) (first, rest string) {
	text = strings.TrimSpace(text)
	for _, end := range [...]string{". ", ".\n", "\n\n", "。"} {
		if i := strings.Index(text[:len(text)-len(rest)], end); i >= 0 {
			rest = text[i:]
		}
	}
	return text[:len(text)-len(rest)], rest
}
