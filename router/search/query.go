package search

import (
	"cmp"
	"slices"
	"strings"
)

// maxWords is how much of a query is read.
const maxWords = 64

// What a term is worth, against a word as it stands in the query.
const (
	fillerWeight = 0.15 // a word like "up", which only a tool's name can match
	guessWeight  = 0.7  // two words joined, one cut in two, or one respelt
	pluralWeight = 0.25 // added where a word is a plural in the tool too: "keys" wants the list, not one key
)

const (
	// fade is how much less each word counts than the one before. A request begins with what is wanted, and ends with where.
	fade = 0.04
	// blend is how far a word's rarity moves toward that of its commonest synonym. Few tools say "display", but it means no more than "get".
	blend = 0.3
)

// probe is a term to look for.
type probe struct {
	term   int32
	word   int32   // the place of the query's word that it stands for
	bonus  bool    // it adds to that word's match, where others compete to be it
	weight float32 // how well it stands for the word
	rarity float32
}

// reading is a query on its way to being probes.
type reading struct {
	*Index
	lexicon  *lexicon
	probes   []probe
	word     int32   // the place of the current word
	emphasis float32 // of the current word
}

// probes returns the terms that a query asks for, each once, in the order of their words.
func (x *Index) probes(query string) []probe {
	r := reading{Index: x, lexicon: loadLexicon(), probes: make([]probe, 0, 64)}
	words := r.words(query)
	var said float32
	for i, word := range words {
		r.word, r.emphasis = int32(i), 1/(1+fade*said)
		if i+1 < len(words) { // "key vault" finds keyvault, and "look up" is lookup
			r.look(x.stem(word+words[i+1]), guessWeight)
		}
		own := x.stem(word)
		if r.lexicon.fillers[word] {
			r.look(own, fillerWeight)
			continue
		}
		if !r.look(own, 1) {
			for _, guess := range x.guess(word) {
				r.look(guess, guessWeight)
			}
		}
		if plural := x.find(pluralKey(word)); plural != none {
			r.probes = append(r.probes, probe{term: plural, word: r.word, bonus: true, weight: pluralWeight, rarity: x.terms[plural].rarity * r.emphasis})
		}
		said++
	}
	// A term counts once, for the word that it fits best.
	slices.SortFunc(r.probes, func(a, b probe) int {
		return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(b.weight, a.weight), cmp.Compare(a.word, b.word))
	})
	r.probes = slices.CompactFunc(r.probes, func(a, b probe) bool { return a.term == b.term })
	slices.SortFunc(r.probes, func(a, b probe) int { return cmp.Or(cmp.Compare(a.word, b.word), cmp.Compare(a.term, b.term)) })
	return r.probes
}

// words returns a query's words in lower case, with camel case cut and each abbreviation followed by what it stands for.
func (r *reading) words(query string) (words []string) {
	eachRun(query[:min(len(query), maxText)], func(run string) {
		for _, part := range camelParts(run) {
			part = strings.ToLower(part)
			words = append(append(words, part), r.lexicon.short[strings.TrimSuffix(part, "s")]...)
		}
	})
	return words[:min(len(words), maxWords)]
}

// look adds probes for a stem and for those related to it, and reports whether it knows the stem at all.
func (r *reading) look(stem string, weight float32) bool {
	start, own := len(r.probes), r.find(stem)
	if own != none {
		r.probes = append(r.probes, probe{term: own, word: r.word, weight: weight, rarity: r.terms[own].rarity})
	}
	for _, other := range r.lexicon.related[stem] {
		if id := r.find(other.stem); id != none {
			r.probes = append(r.probes, probe{term: id, word: r.word, weight: weight * other.weight, rarity: r.terms[id].rarity})
		}
	}
	added := r.probes[start:]
	if len(added) == 0 {
		return r.lexicon.related[stem] != nil
	}
	commonest := slices.MinFunc(added, func(a, b probe) int { return cmp.Compare(a.rarity, b.rarity) }).rarity
	for i := range added {
		rarity := added[i].rarity
		if own != none { // a rare synonym must not outweigh the word that was said
			rarity = min(rarity, r.terms[own].rarity)
		}
		added[i].rarity = (rarity - blend*(rarity-commonest)) * r.emphasis
	}
	return true
}

// minGuessed is the length of the shortest word that is guessed at. A shorter one is a slip away from too many others.
const minGuessed = 6

// guess returns the stems that an unknown word may have meant: one that it misspells, or two that it runs together.
func (x *Index) guess(word string) []string {
	if len(word) < minGuessed {
		return nil
	}
	for _, known := range x.spellings[[2]byte{word[0], word[1]}] {
		if isSlip(word, known) {
			return []string{x.stem(known)}
		}
	}
	for i := len(word) - 2; i >= 3; i-- {
		if first, second := x.stems[word[:i]], x.stems[word[i:]]; first != "" && second != "" {
			return []string{first, second}
		}
	}
	return nil
}

// isSlip reports whether two words differ by one letter, or by the order of two neighbours.
func isSlip(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	i := 0
	for i < len(a) && a[i] == b[i] {
		i++
	}
	if i == len(a) {
		return len(b) == i+1
	}
	swapped := i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
	return swapped || a[i+1:] == b[i+1:] || a[i:] == b[i+1:]
}
