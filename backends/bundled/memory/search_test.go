package memory

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestSearchFinds(t *testing.T) {
	t.Parallel()
	notes := []struct {
		content string
		queries []string
	}{
		{"Deployments are running behind the load balancer", []string{"deployment", "runs", "balancing zebras"}},
		{"Le café de Zoë à Łódź, Straße 5", []string{"cafe", "ZOE", "lodz", "strasse", "cafe\u0301"}},
		{"The resume parser chokes on PDFs", []string{"résumé", "ｐａｒｓｅｒ", "pdf"}},
		{"数据库连接池的大小是二十", []string{"连接池", "数据库", "池", "如何设置连接池"}},
		{"東京のサーバーは毎晩再起動する", []string{"東京", "サーバー", "ｻｰﾊﾞｰ", "再起動はいつですか"}},
		{"배포는 금요일에 하지 않는다", []string{"배포", "금요일"}},
		{"Кэш очищается ночью", []string{"КЭШ"}},
		{"parseHTTPHeader ignores max_body_size", []string{"http header", "parsehttpheader", "body size", "maxBodySize"}},
		{"🚀 marks a release commit", []string{"🚀"}},
		{"to be or not to be", []string{"not to be"}},
		{`Never say "NEAR(x y)" -- ok`, []string{`NEAR(`, `"near`, `terms:near*`, `^near AND (`, `near'); DROP TABLE notes; --`}},
	}
	var contents []string
	for _, note := range notes {
		contents = append(contents, note.content)
	}
	store := storeOf(t, contents...)
	for _, note := range notes {
		for _, query := range note.queries {
			wantNotes(t, query, must(store.Search(t.Context(), query, 10)), note.content)
		}
	}
	for _, query := range []string{"the zebra", "*", `"`, "\x00\xff", "天气", "ハード"} {
		wantNotes(t, query, must(store.Search(t.Context(), query, 10)))
	}
}

func TestAnyTextIsJustText(t *testing.T) {
	t.Parallel()
	store := storeOf(t)
	for seed := range 100 {
		note := record(t, store, Note{Content: rapid.String().Example(seed) + " marker"})
		wantNotes(t, "by its own text", must(store.Search(t.Context(), note.Content, 10)), note.Content)
		if _, found, err := store.Forget(t.Context(), note.ID); !found || err != nil {
			t.Fatal(found, err)
		}
	}
	var left int
	if err := store.db.QueryRow("SELECT (SELECT count(*) FROM frequencies) + (SELECT sum(notes) FROM owners)").Scan(&left); err != nil || left != 0 {
		t.Errorf("%d counts outlived their notes: %v", left, err)
	}
	if _, err := store.db.Exec("INSERT INTO postings (postings, rank) VALUES ('integrity-check', 1)"); err != nil {
		t.Errorf("the index does not match the notes: %v", err)
	}
}

func TestSearchRanks(t *testing.T) {
	t.Parallel()
	store := storeOf(t, "redis holds the session cache", "the cache is in memory", "images have a cache", "redis listens on 6379")
	wantNotes(t, "more words, then rarer ones, then newer notes", must(store.Search(t.Context(), "redis cache", 3)),
		"redis holds the session cache", "redis listens on 6379", "images have a cache")
}

func TestSearchCompletesAWordThatNoNoteHolds(t *testing.T) {
	t.Parallel()
	const login, cart, cartoon, database = "Authentication uses JWT", "the cart", "a cartoon", "Die Datenbankverbindung"
	store := storeOf(t, login, cartoon, database, "ticket abc12")
	record(t, store, Note{Content: cart, Scope: ScopeUser})
	for query, want := range map[string][]string{
		"auth": {login}, "auth authentication": {login}, "datenbank": {database}, "cart": {cart}, "au": nil, "abc1": nil,
	} {
		wantNotes(t, query, must(store.Search(t.Context(), query, 10)), want...)
	}
	wantNotes(t, "unasked", must(store.Recall(t.Context(), "auth", 10)))
}

func TestRecallOffersOnlyWhatFits(t *testing.T) {
	t.Parallel()
	const pnpm, cart, tests = "We use pnpm, never npm", "The cart total is kept in cents", "Please run the tests before you push"
	store := storeOf(t, pnpm, cart, tests, "数据库连接池的大小是二十",
		"Sessions have a time to live of one day", "Le déploiement se fait dans la matinée")
	paste := strings.Repeat("goroutine 7 [running]: main.handler(0xc000012345) /src/shop/main.go:42\n", 3000)
	for prompt, want := range map[string][]string{
		"Fix the cart.":                          {cart},
		"install lodash with pnpm please":        {pnpm},
		"Why are the cart totals wrong?" + paste: {cart},
		paste + "Why are the cart totals wrong?": {cart},
		"连接池太小了":                                 {"数据库连接池的大小是二十"},
		"Please write a poem, and use rhymes":    nil,
		"ok, go ahead and run it":                nil,
		"What time is it?":                       nil,
		"How many days are in a year?":           nil,
		"Quelle est la capitale de la France ?":  nil,
		"今天的天气怎么样":                               nil,
		"":                                       nil,
	} {
		wantNotes(t, ends(prompt, 80), must(store.Recall(t.Context(), prompt, 5)), want...)
	}
}

func TestRecallWithinItsBudget(t *testing.T) {
	t.Parallel()
	const all, rare = "alpha beta gamma", "alpha zephyr"
	contents := []string{all, rare}
	for i := range 90 {
		contents = append(contents, fmt.Sprintf("%s n%d", []string{"alpha beta", "beta gamma", "alpha gamma"}[i%3], i))
	}
	store := storeOf(t, contents...)
	for _, postings := range []int{10, 70} { // enough for none of the common words, and for one
		tight := effort{terms: 4, postings: postings, candidates: 3}
		for query, want := range map[string]string{"alpha beta gamma": all, "alpha beta gamma zephyr": rare} {
			matches := must(store.rank(t.Context(), glance, queryTerms(query, topical), tight))
			wantNotes(t, query, best(matches, 1), want)
		}
	}
}

func TestUsefulOrder(t *testing.T) {
	t.Parallel()
	store := storeOf(t)
	ago := func(days int) time.Time { return time.Now().AddDate(0, 0, -days) }
	record(t, store, Note{Content: "pinned", Tags: []string{"Pinned"}, Recorded: ago(900)})
	record(t, store, Note{Content: "old", Recorded: ago(30)})
	record(t, store, Note{Content: "consulted", Recorded: ago(10)})
	record(t, store, Note{Content: "recent", Recorded: ago(1)})
	record(t, store, Note{Content: "mine", Scope: ScopeUser, Recorded: ago(400)})
	for range 2 {
		must(store.Search(t.Context(), "consult", 1))
	}
	notes, total, err := store.Useful(t.Context(), 4)
	if err != nil || total != 5 {
		t.Fatal(total, err)
	}
	wantNotes(t, "most useful", notes, "pinned", "mine", "consulted", "recent")
}

func TestIndexStaysInFewSegments(t *testing.T) {
	t.Parallel()
	store := storeOf(t)
	for i := range 10 {
		record(t, store, Note{Content: fmt.Sprint("note number ", i)})
	}
	var segments int
	if err := store.db.QueryRow("SELECT count(DISTINCT segid) FROM postings_idx").Scan(&segments); err != nil || segments > 2 {
		t.Errorf("ten records left %d segments: %v", segments, err)
	}
}
