package search

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// catalogsVariable names a folder whose subfolders each hold a tools.json, {"servers": {NAME: [tools]}},
// and maybe a queries.jsonl, with one {"query", "relevant": ["server/tool"]} a line.
const catalogsVariable = "TOOL_CATALOGS_DIR"

type labelled struct {
	Query    string
	Relevant []string
}

type testSet struct {
	name      string
	documents []Document
	queries   []labelled
}

func readSets(t testing.TB) (sets []testSet) {
	if os.Getenv(catalogsVariable) == "" {
		t.Skip(catalogsVariable + " is not set")
	}
	files, _ := filepath.Glob(filepath.Join(os.Getenv(catalogsVariable), "*", "tools.json"))
	for _, file := range files {
		var catalog struct {
			Servers map[string][]struct {
				Name, Title, Description string
				InputSchema              json.RawMessage
				Annotations              struct{ Title string }
			}
		}
		if text, err := os.ReadFile(file); err != nil || json.Unmarshal(text, &catalog) != nil {
			t.Fatalf("%s cannot be read: %v", file, err)
		}
		set := testSet{name: filepath.Base(filepath.Dir(file))}
		for _, server := range slices.Sorted(maps.Keys(catalog.Servers)) {
			for _, tool := range catalog.Servers[server] {
				set.documents = append(set.documents, Document{server, tool.Name, cmp.Or(tool.Title, tool.Annotations.Title), tool.Description, tool.InputSchema})
			}
		}
		text, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "queries.jsonl"))
		for line := range bytes.Lines(text) {
			var query labelled
			if err := json.Unmarshal(line, &query); err != nil {
				t.Fatal(err)
			}
			set.queries = append(set.queries, query)
		}
		sets = append(sets, set)
	}
	if sets == nil {
		t.Fatalf("%s holds no catalog", os.Getenv(catalogsVariable))
	}
	return sets
}

// score returns the mean share of a query's relevant tools among the first five, and how often the first is relevant.
func (s testSet) score(search func(query string, limit int) []int) (recall, top float64) {
	for _, q := range s.queries {
		for rank, i := range search(q.Query, 5) {
			if slices.Contains(q.Relevant, s.documents[i].Server+"/"+s.documents[i].Name) {
				if recall += 1 / float64(len(q.Relevant)); rank == 0 {
					top++
				}
			}
		}
	}
	return recall / float64(len(s.queries)), top / float64(len(s.queries))
}

// plainBM25 is the baseline: k1 1.2 and b 0.75, over the words of server, name and description.
func plainBM25(documents []Document) func(query string, limit int) []int {
	counts, lengths, total := map[string]map[int]float64{}, make([]float64, len(documents)), 0.0
	for i, d := range documents {
		eachRun(strings.ToLower(d.Server+" "+d.Name+" "+d.Description), func(word string) {
			if counts[word] == nil {
				counts[word] = map[int]float64{}
			}
			counts[word][i]++
			lengths[i]++
			total++
		})
	}
	return func(query string, limit int) []int {
		scores, size := map[int]float64{}, float64(len(documents))
		eachRun(strings.ToLower(query), func(word string) {
			n := float64(len(counts[word]))
			for i, count := range counts[word] {
				scores[i] += math.Log(1+(size-n+0.5)/(n+0.5)) * count * 2.2 / (count + 1.2*(0.25+0.75*lengths[i]*size/total))
			}
		})
		ranked := slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
		return ranked[:min(limit, len(ranked))]
	}
}

func TestRankingBeatsPlainBM25(t *testing.T) {
	for _, set := range readSets(t) {
		if set.queries == nil {
			continue
		}
		recall, top := set.score(NewIndex(set.documents).Search)
		plainRecall, plainTop := set.score(plainBM25(set.documents))
		t.Logf("%s, %d queries: Recall@5 %.3f (plain %.3f), top-1 %.3f (plain %.3f)", set.name, len(set.queries), recall, plainRecall, top, plainTop)
		if recall <= plainRecall || top <= plainTop {
			t.Errorf("%s is ranked no better than by plain BM25", set.name)
		}
	}
}

func TestRealToolsAreFoundByTheirNames(t *testing.T) {
	for _, set := range readSets(t) {
		index, missed := NewIndex(set.documents), 0
		for _, d := range set.documents {
			if found := index.Search(d.Name, 1); found == nil || set.documents[found[0]].Name != d.Name {
				missed++
			}
		}
		if missed > 0 {
			t.Errorf("%s: %d of %d tools do not come first for their own names", set.name, missed, len(set.documents))
		}
	}
}

func BenchmarkCatalogs(b *testing.B) {
	sets := readSets(b)
	var queries []labelled
	for _, set := range sets {
		queries = append(queries, set.queries...)
	}
	largest := slices.MaxFunc(sets, func(a, b testSet) int { return len(a.documents) - len(b.documents) })
	index := NewIndex(largest.documents)
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			NewIndex(largest.documents)
		}
	})
	b.Run("search", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			index.Search(queries[i%len(queries)].Query, 5)
		}
	})
}
