package memory

import (
	"iter"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// Notes and queries are cut into terms here and not by an FTS5 tokenizer, none of which both stems English and finds
// words in text without spaces. A term holds no ASCII but letters and digits, so no query reaches FTS5 as syntax.

// maxWord is how many bytes of a word count. Longer ones are hashes and encoded data.
const maxWord = 64

// noteTerms returns the terms that a note's text is found by, with repeats.
func noteTerms(text string) []string {
	var terms []string
	for word, script := range words(text) {
		if script == spaced {
			terms = append(terms, stem(strings.ToLower(word)))
			for _, part := range humps(word) {
				terms = append(terms, stem(part))
			}
			continue
		}
		if utf8.RuneCountInString(word) > 1 {
			terms = append(terms, pairs(word)...)
		}
		terms = append(terms, strings.Split(word, "")...)
	}
	return terms
}

// substance says how much a word of a query tells about its subject.
type substance int

const (
	grammar substance = iota // "the", "of"
	filler                   // "please", "fix": in any prompt, whatever it is about
	topical
)

// queryTerms returns the distinct terms of those words of text that have the least substance or more.
func queryTerms(text string, least substance) []string {
	var terms []string
	seenWords, seenTerms := map[string]bool{}, map[string]bool{}
	add := func(word string, script script) {
		if seenWords[word] {
			return
		}
		seenWords[word] = true
		if substanceOf(word, script) < least {
			return
		}
		if term := stem(word); !seenTerms[term] {
			seenTerms[term] = true
			terms = append(terms, term)
		}
	}
	for word, script := range words(text) {
		var parts []string
		if script == spaced {
			parts = append(humps(word), strings.ToLower(word))
		} else {
			parts = pairs(word)
		}
		for _, part := range parts {
			add(part, script)
		}
	}
	return terms
}

func substanceOf(word string, script script) substance {
	switch {
	case english.IsStopWord(word), script == hiragana && utf8.RuneCountInString(word) == 1:
		return grammar
	case fillers()[word], fillers()[strings.TrimSuffix(word, "s")] && len(word) > 3,
		script == hiragana, script == symbols, len(word) == 1, len(word) == 2 && word[0] <= '9' && word[1] <= '9':
		return filler
	}
	return topical
}

// fillers are the words of any request, everyday words that two texts share by chance, and the grammar of some other
// languages. A plural in s need not be listed.
var fillers = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		able actually add added ahead already also always another anything aren back better change changed changes check
		code continue could couldn didn doesn done either else even ever every everything explain file files find fine
		first fix get gets getting give go goes going good got great hello help hey hi instead isn keep know last let
		lets like ll look looks made make makes making many may maybe might much must need needs never new next nothing
		ok okay one please put re really right run running say see seems shall shouldn show since something still sure take tell
		thank thanks thing things think today try trying two us use used uses using ve want wants wasn way well without
		won work works would wouldn write yes yet

		answer around ask away bad begin best big bit call called case come coming correct current currently day different
		easy end enough example fact far feel found full function high hour idea important kind large later least left less
		life line little live long lot low main mean minute month morning name night number old open part people person place
		point possible problem question quick quickly read ready real reason second set short side simple small soon start
		started step stop stuff three time tomorrow understand week whole word world wrong year yesterday

		au aux avec ce ces dans de des du elle en est et il je la le les ne nous par pas pour que quel quelle qui se
		sont sur un une vous auch auf aus bei bitte das dem den der die ein eine einen fur ich im ist kann nach nicht oder
		sich sie sind und von warum wie wir wird zu como con cual del el es esta las lo los para pero por una da em nao um uma
		che di per sono в и как на не по с что это

		一下 一个 为什 什么 使用 可以 如何 帮我 怎么 我们 我的 没有 现在 请问 谢谢 这个 那个 需要`) {
		set[word] = true
	}
	return set
})

// script is a way of writing, as far as it decides where words end.
type script int

const (
	none   script = iota // punctuation and space
	spaced               // words stand between spaces
	han
	hiragana
	katakana
	unspaced // Korean, which joins particles to words, and Thai and its neighbours
	symbols
)

func scriptOf(r rune) script {
	switch {
	case r >= utf8.RuneSelf && unicode.Is(unicode.So, r):
		return symbols
	case !unicode.IsLetter(r) && !unicode.IsNumber(r) && (r < utf8.RuneSelf || !unicode.IsMark(r)):
		return none
	case r < 0x0e00:
		return spaced
	case unicode.Is(unicode.Han, r):
		return han
	case unicode.Is(unicode.Hiragana, r):
		return hiragana
	case unicode.Is(unicode.Katakana, r), r == 'ー':
		return katakana
	case unicode.In(r, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
		return unspaced
	}
	return spaced
}

// words yields the runs of one script in text, without their accents.
func words(text string) iter.Seq2[string, script] {
	return func(yield func(string, script) bool) {
		text := unaccented(text) + " "
		start, current := 0, none
		for at, r := range text {
			if next := scriptOf(r); next != current {
				if current != none && !yield(text[start:at], current) {
					return
				}
				start, current = at, next
			}
		}
	}
}

// unaccented drops accents and spells out ligatures and full-width letters. It keeps marks that make another letter,
// such as the Japanese voicing marks.
func unaccented(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	return plainLetters().Replace(norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) && r < 0x0700 || unicode.Is(unicode.Variation_Selector, r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text))))
}

// plainLetters replaces the letters that Unicode does not take apart.
var plainLetters = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(strings.Fields("ß ss ẞ SS æ ae Æ AE œ oe Œ OE ø o Ø O ł l Ł L đ d Đ D ı i ς σ")...)
})

// stem returns the term for a word in lower case.
func stem(word string) string {
	if len(word) > maxWord {
		return strings.ToValidUTF8(word[:maxWord], "")
	}
	if strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	if len(word) > 3 && !strings.ContainsAny(word, "aeiouy") {
		return strings.TrimSuffix(word, "s") // PDFs, SDKs: the stemmer takes no word without a vowel for a plural
	}
	return english.Stem(word, false)
}

// humps returns the parts, in lower case, of a name like parseHTTPHeader, and nil for an ordinary word.
func humps(word string) []string {
	upper := func(i int) bool { return 'A' <= word[i] && word[i] <= 'Z' }
	lower := func(i int) bool { return i < len(word) && 'a' <= word[i] && word[i] <= 'z' }
	var parts []string
	start := 0
	for i := 1; i < len(word) && len(word) <= maxWord; i++ {
		if upper(i) && (lower(i-1) || lower(i+1) && lower(i+2)) {
			parts = append(parts, strings.ToLower(word[start:i]))
			start = i
		}
	}
	if start == 0 {
		return nil
	}
	return append(parts, strings.ToLower(word[start:]))
}

// pairs returns each two neighbouring characters of a run, or the run itself if it has only one.
func pairs(run string) []string {
	characters := strings.Split(run, "")
	for i := range len(characters) - 1 {
		characters[i] += characters[i+1]
	}
	return characters[:max(len(characters)-1, 1)]
}
