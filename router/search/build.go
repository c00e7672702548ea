package search

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// field is a part of a tool. A word counts by its field's weight, and less where the field is longer than usual.
type field uint8

const (
	inName field = iota
	inTitle
	inServer
	inSummary   // the description's first sentence
	inDetails   // the rest of the description
	inParameter // the names of parameters, and the values that they may take
	inNotes     // the descriptions of parameters
	fields
)

var weights = [fields]float32{inName: 2.5, inTitle: 1.5, inServer: 1.5, inSummary: 1.7, inDetails: 0.6, inParameter: 0.3, inNotes: 0.12}

const (
	// saturation and lengthEffect are BM25's k1 and b: how soon repeating a word stops helping, and how much a field's length counts.
	saturation   = 1.5
	lengthEffect = 0.6
	// inPassing is the strength under which a use makes a term less common than a whole one would.
	inPassing = 0.4
)

// maxText is how much of a query, a description or a schema is read.
const maxText = 16 << 10

// NewIndex indexes the documents.
func NewIndex(documents []Document) *Index {
	b := builder{lexicon: loadLexicon(), runs: map[string][]use{}, Index: &Index{
		size: len(documents), ids: map[string]int32{}, stems: map[string]string{},
		spellings: map[[2]byte][]string{}, names: map[string][]int{},
	}}
	tools := make([]tool, len(documents))
	for i, d := range documents {
		tools[i], b.names[d.Name] = b.read(d), append(b.names[d.Name], i)
	}
	b.allot(tools)
	usual, counts := usualLengths(tools), make([]float32, len(b.terms))
	for i, t := range tools {
		b.post(int32(i), t, &usual, counts)
	}
	for i, t := range b.terms {
		var n float64
		for _, p := range b.postings[t.start:t.end] {
			n += float64(min(1, p.strength/inPassing))
		}
		b.terms[i].rarity = float32(math.Log(1 + (float64(b.size)-n+0.5)/(n+0.5)))
	}
	return b.Index
}

// builder holds what is needed only while an index is made.
type builder struct {
	*Index
	lexicon *lexicon
	runs    map[string][]use // what each run of letters has given; cutting and stemming are the slow part
	uses    []use            // of the current tool
	decoder jsontext.Decoder
}

// use is one occurrence of a term.
type use struct {
	term    int32
	field   field
	filler  bool // a word like "the"
	derived bool // no word of its own: a plural, or two parts of camel case
}

type tool struct {
	uses    []use
	lengths [fields]float32 // in words
}

func (b *builder) read(d Document) (t tool) {
	b.uses = b.uses[:0]
	add := func(f field, text string) {
		eachRun(text[:min(len(text), maxText)], func(run string) {
			for _, u := range b.cut(run) {
				if u.filler && f != inName { // in a name it may be all that tells scroll_up from scroll_down
					continue
				}
				u.field = f
				if b.uses = append(b.uses, u); !u.derived {
					t.lengths[f]++
				}
			}
		})
	}
	summary, details := firstSentence(d.Description)
	add(inName, d.Name)
	add(inTitle, d.Title)
	add(inServer, d.Server)
	add(inSummary, summary)
	add(inDetails, details)
	b.readSchema(d.Schema, add)
	t.uses = slices.Clone(b.uses)
	return t
}

// cut returns the terms of a run. One in camel case also gives its neighbours joined, so that "mysql" finds startMySQL.
func (b *builder) cut(run string) []use {
	uses, known := b.runs[run]
	if known {
		return uses
	}
	parts := camelParts(run)
	for _, part := range parts {
		word := strings.ToLower(part)
		filler := b.lexicon.fillers[word]
		uses = append(uses, use{term: b.word(word), filler: filler})
		if key := pluralKey(word); key != "" && !filler {
			uses = append(uses, use{term: b.intern(key), derived: true})
		}
	}
	for i := 1; i < len(parts); i++ {
		uses = append(uses, use{term: b.word(strings.ToLower(parts[i-1] + parts[i])), derived: true})
	}
	b.runs[run] = uses
	return uses
}

// word returns the term of a word in lower case.
func (b *builder) word(word string) int32 {
	if _, known := b.stems[word]; !known {
		word = strings.Clone(word) // or the index would keep the whole description
		if b.stems[word] = stem(word); len(word) >= minGuessed-1 {
			start := [2]byte{word[0], word[1]}
			b.spellings[start] = append(b.spellings[start], word)
		}
	}
	return b.intern(b.stems[word])
}

func (b *builder) intern(key string) int32 {
	id, known := b.ids[key]
	if !known {
		id = int32(len(b.terms))
		b.ids[key], b.terms = id, append(b.terms, term{})
	}
	return id
}

// readSchema adds the words of a schema in one pass, up to its first fault.
func (b *builder) readSchema(schema []byte, add func(field, string)) {
	d := &b.decoder
	d.Reset(bytes.NewBuffer(schema), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	under := []string{""} // for each open object or array, the keyword that it is the value of
	keyword := ""         // the last one in the open object
	for d.InputOffset() < maxText {
		within, count := d.StackIndex(d.StackDepth())
		token, err := d.ReadToken()
		if err != nil {
			return
		}
		switch kind, isName := token.Kind(), within == '{' && count%2 == 0; {
		case kind == '{' || kind == '[':
			under, keyword = append(under, keyword), ""
		case kind == '}' || kind == ']':
			under, keyword = under[:len(under)-1], ""
		case isName && under[len(under)-1] == "properties", kind == '"' && under[len(under)-1] == "enum":
			add(inParameter, token.String())
		case isName:
			keyword = token.String()
		case kind == '"' && keyword == "description":
			add(inNotes, token.String())
		}
	}
}

// usualLengths returns the mean length of each field, among the tools that have it.
func usualLengths(tools []tool) (usual [fields]float32) {
	var having [fields]float32
	for _, t := range tools {
		for f, length := range t.lengths {
			usual[f] += length
			having[f] += min(length, 1)
		}
	}
	for f := range usual {
		usual[f] = max(usual[f]/max(having[f], 1), 1)
	}
	return usual
}

// allot gives each term room for its postings, and leaves it empty.
func (b *builder) allot(tools []tool) {
	for i, t := range tools {
		for _, u := range t.uses {
			if term := &b.terms[u.term]; term.start <= int32(i) { // for now start is the next tool, and end a count
				term.start, term.end = int32(i)+1, term.end+1
			}
		}
	}
	var total int32
	for i, t := range b.terms {
		b.terms[i] = term{start: total, end: total}
		total += t.end
	}
	b.postings = make([]posting, total)
}

// post adds a tool to the postings of its terms. counts is all zeros, before and after.
func (b *builder) post(document int32, t tool, usual *[fields]float32, counts []float32) {
	var worth [fields]float32
	for f := range worth {
		worth[f] = weights[f] / (1 - lengthEffect + lengthEffect*t.lengths[f]/usual[f])
	}
	// name holds the terms of the tool's name, less those of its server's: nobody need say the "git" of git_commit.
	var name []int32
	for _, u := range t.uses {
		counts[u.term] += worth[u.field]
		if i := slices.Index(name, u.term); u.field == inName && i < 0 && !u.derived && !u.filler {
			name = append(name, u.term)
		} else if u.field == inServer && i >= 0 {
			name = slices.Delete(name, i, i+1)
		}
	}
	for _, u := range t.uses {
		if count, term := counts[u.term], &b.terms[u.term]; count > 0 {
			p := posting{document: document, strength: count / (count + saturation)}
			if slices.Contains(name, u.term) {
				p.name = 1 / float32(len(name))
			}
			b.postings[term.end], counts[u.term] = p, 0
			term.end++
		}
	}
}
