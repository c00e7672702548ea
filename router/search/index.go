package search

import (
	"cmp"
	"math"
	"slices"
)

// Document is one tool.
type Document struct {
	Server      string
	Name        string // the tool's own full name
	Title       string
	Description string
	Schema      []byte // its inputSchema, as JSON
}

// Index is a set of tools that can be searched. It is never changed, so it is safe for concurrent use.
type Index struct {
	size     int
	postings map[string]map[int]float64
}

// NewIndex indexes the documents. It keeps none of them.
func NewIndex(documents []Document) *Index {
	x := &Index{size: len(documents), postings: map[string]map[int]float64{}}
	for i, d := range documents {
		eachWord(d.Server+" "+d.Name+" "+d.Title+" "+d.Description, func(word string) {
			if x.postings[word] == nil {
				x.postings[word] = map[int]float64{}
			}
			x.postings[word][i]++
		})
	}
	return x
}

// Search returns the indexes of at most limit documents that fit the query, best first.
func (x *Index) Search(query string, limit int) []int {
	scores := make([]float64, x.size)
	var found []int
	eachWord(query, func(word string) {
		rarity := math.Log(1 + float64(x.size)/float64(len(x.postings[word])+1))
		for i, count := range x.postings[word] {
			if scores[i] == 0 {
				found = append(found, i)
			}
			scores[i] += rarity * count / (count + 1.2)
		}
	})
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found[:max(0, min(limit, len(found)))]
}
