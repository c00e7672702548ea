package search

import "sync"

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
	terms    []term
	postings []posting // those of a term lie together, in the order of the tools

	ids       map[string]int32     // by stem or pluralKey, the place in terms
	stems     map[string]string    // by each word that a tool uses, in lower case
	spellings map[[2]byte][]string // those words that a slip may have meant, by their first two bytes
	names     map[string][]int     // the tools of each name

	rooms sync.Pool // of *[]tally, all zeros
}

// term is something that a query and a tool can have in common.
type term struct {
	rarity     float32 // inverse document frequency
	start, end int32   // of its postings
}

// none is no term.
const none int32 = -1

// posting says that a tool uses a term.
type posting struct {
	document int32
	strength float32 // how much the tool is about the term, from 0 to 1
	name     float32 // the term's share of the tool's name
}

// find returns the term for a stem or pluralKey, if any tool has it.
func (x *Index) find(key string) int32 {
	if id, ok := x.ids[key]; ok && x.terms[id].end > x.terms[id].start {
		return id
	}
	return none
}

// stem is the function of that name, and quicker for a word that some tool uses.
func (x *Index) stem(word string) string {
	if known, ok := x.stems[word]; ok {
		return known
	}
	return stem(word)
}
