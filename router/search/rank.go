package search

import (
	"math/bits"
	"slices"
	"strings"
)

const (
	// nameBonus is how much more a tool gets when the query covers all of its name. It tells siblings apart.
	nameBonus = 0.5
	// novelty is how much a tool gains, with each place further down, from words that no tool above it has matched.
	// Without it, five siblings that fit one reading of a query would crowd out the tool that fits another.
	novelty = 0.08
	// clearly is the strength from which a tool counts as having matched a word.
	clearly = 0.3
)

// The first places are chosen for novelty too, from among the best candidates.
const (
	firstPlaces = 5
	candidates  = 20
)

// tally is how one tool fits a query so far.
type tally struct {
	score   float32
	name    float32 // the share of its name that the query covers
	best    float32 // what the last word that it matched has added to score
	word    int32   // that word's place, from 1
	matched uint64  // a bit for each word that it clearly matches
}

// Search returns the indexes of at most limit documents that fit the query, best first.
// A query that is a tool's name finds that tool first. A smaller limit only cuts the same list shorter.
func (x *Index) Search(query string, limit int) []int {
	if limit <= 0 {
		return nil
	}
	room, _ := x.rooms.Get().(*[]tally)
	if room == nil {
		room = new(make([]tally, x.size))
	}
	tallies := *room
	defer x.rooms.Put(room)
	defer clear(tallies)

	var worths [maxWords]float32
	for _, probe := range x.probes(query) {
		x.count(probe, tallies)
		worths[probe.word] = max(worths[probe.word], probe.weight*probe.rarity)
	}
	named := x.names[strings.TrimSpace(query)]
	found := best(tallies, max(limit, candidates))
	vary(found[:min(len(found), candidates)], tallies, &worths)
	found = append(slices.Clone(named), slices.DeleteFunc(found, func(i int) bool { return slices.Contains(named, i) })...)
	return found[:min(len(found), limit)]
}

// count adds a probe to the tallies. Each word adds only its best match in a tool, so a pile of synonyms is worth no more than one.
func (x *Index) count(probe probe, tallies []tally) {
	worth, word := probe.weight*probe.rarity, probe.word+1
	for _, p := range x.postings[x.terms[probe.term].start:x.terms[probe.term].end] {
		t, gain := &tallies[p.document], worth*p.strength
		if probe.bonus {
			t.score += gain
			continue
		}
		if t.word != word {
			t.word, t.best = word, 0
		}
		if gain > t.best {
			t.score, t.best = t.score+gain-t.best, gain
		}
		if probe.weight*p.strength >= clearly {
			t.matched |= 1 << probe.word
		}
		t.name += probe.weight * p.name
	}
}

// best completes the scores, and returns the indexes of the limit highest. Equal ones keep their order.
func best(tallies []tally, limit int) []int {
	found := make([]int, 0, min(limit, len(tallies)))
	var lowest float32 // a score must be above this
	for i := range tallies {
		t := &tallies[i]
		if t.score *= 1 + nameBonus*t.name; t.score <= lowest {
			continue
		}
		place, _ := slices.BinarySearchFunc(found, t.score, func(other int, score float32) int {
			if tallies[other].score >= score {
				return -1
			}
			return 1
		})
		if found = slices.Insert(found[:min(len(found), limit-1)], place, i); len(found) == limit {
			lowest = tallies[found[limit-1]].score
		}
	}
	return found
}

// vary moves into the first places the tools that match words which those above them do not.
func vary(found []int, tallies []tally, worths *[maxWords]float32) {
	var covered uint64
	for place := range min(len(found), firstPlaces) {
		choice, highest := place, float32(0)
		for i := place; i < len(found); i++ {
			t := tallies[found[i]]
			for fresh := t.matched &^ covered; fresh != 0; fresh &= fresh - 1 {
				t.score += novelty * float32(place) * worths[bits.TrailingZeros64(fresh)]
			}
			if t.score > highest {
				choice, highest = i, t.score
			}
		}
		chosen := found[choice]
		copy(found[place+1:], found[place:choice])
		found[place] = chosen
		covered |= tallies[chosen].matched
	}
}
