package search

import (
	"strings"
	"unicode"
)

// eachWord calls use with each word of text, in lower case. A word in camel case is given in parts and also whole,
// so that both "pull request" and "pullrequest" find "PullRequest".
func eachWord(text string, use func(word string)) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, previous := 0, rune(0)
		for i, r := range word {
			if unicode.IsUpper(r) && unicode.IsLower(previous) {
				use(strings.ToLower(word[start:i]))
				start = i
			}
			previous = r
		}
		if start > 0 {
			use(strings.ToLower(word[start:]))
		}
		use(strings.ToLower(word))
	}
}
