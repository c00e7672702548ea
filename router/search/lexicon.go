package search

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed lexicon.txt
var lexiconText string

// lexicon is what the ranking knows of English. Its file describes its form.
type lexicon struct {
	fillers map[string]bool      // by word
	related map[string][]related // by stem
	short   map[string][]string  // the words that each abbreviation stands for
}

// related is a stem that a tool might use where a query has another.
type related struct {
	stem   string
	weight float32
}

// What a match by another word is worth, against one by the query's own.
const (
	sameWeight = 0.7
	nearWeight = 0.5
)

var loadLexicon = sync.OnceValue(readLexicon)

func readLexicon() *lexicon {
	l := &lexicon{fillers: map[string]bool{}, related: map[string][]related{}, short: map[string][]string{}}
	for line := range strings.Lines(lexiconText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if words, ok := strings.CutPrefix(line, "-"); ok {
			for word := range strings.FieldsSeq(words) {
				l.fillers[word] = true
			}
		} else if short, long, ok := strings.Cut(line, "="); ok {
			l.short[strings.TrimSpace(short)] = strings.Fields(long)
		} else if from, to, ok := strings.Cut(line, ">"); ok {
			l.relate(stems(from), stems(to), nearWeight)
		} else {
			all := stems(line)
			l.relate(all, all, sameWeight)
		}
	}
	return l
}

func (l *lexicon) relate(from, to []string, weight float32) {
	for _, a := range from {
		for _, b := range to {
			if a != b {
				l.related[a] = append(l.related[a], related{b, weight})
			}
		}
	}
}

func stems(words string) (all []string) {
	for word := range strings.FieldsSeq(words) {
		all = append(all, stem(word))
	}
	return all
}
