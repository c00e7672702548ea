package memory

import (
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/backends/bundled/bundledtest"
)

func TestToolDefinitions(t *testing.T) {
	t.Parallel()
	bundledtest.Connect(t, NewServer(storeOf(t))).SnapshotTools()
}

func TestRecordSearchForget(t *testing.T) {
	t.Parallel()
	client := bundledtest.Connect(t, NewServer(storeOf(t)))
	const content = "Prices are <b>cents</b> & nothing else"
	var recorded receipt
	if text := client.Call("memory_record", recordInput{Content: content}, &recorded); !strings.Contains(text, recorded.ID) {
		t.Errorf("the text lacks the id %s: %s", recorded.ID, text)
	}
	if text := client.Call("memory_record", recordInput{Content: content}, nil); !strings.HasPrefix(text, "Already recorded") {
		t.Errorf("the second time: %s", text)
	}
	for _, query := range []string{"price", ""} {
		var found searchOutput
		text := client.Call("memory_search", searchInput{Query: query}, &found)
		wantNotes(t, "structured", found.Notes, content)
		if !strings.Contains(text, content) || !strings.Contains(text, recorded.ID) {
			t.Errorf("the text lacks the note or its id: %s", text)
		}
	}
	client.Call("memory_forget", forgetInput{recorded.ID}, nil)
	if text := client.Call("memory_search", searchInput{Query: "price"}, nil); text != "No notes match." {
		t.Errorf("after forgetting: %s", text)
	}
}

func TestBadCallsStoreNothing(t *testing.T) {
	t.Parallel()
	store := storeOf(t)
	client := bundledtest.Connect(t, NewServer(store))
	for _, c := range []struct {
		tool      string
		arguments any
		want      string
	}{
		{"memory_record", recordInput{Content: " \n"}, "empty"},
		{"memory_record", recordInput{Content: strings.Repeat("x", maxContent+1)}, "split it"},
		{"memory_record", recordInput{Content: "x", Tags: []string{strings.Repeat("t", maxTag+1)}}, "tags"},
		{"memory_record", recordInput{Content: "x", Tags: strings.Split("abcdefghijklmnopqrstuvwxyz0123456", "")}, "32 tags"},
		{"memory_record", recordInput{Content: "x", Scope: "global"}, `use "project" or "user"`},
		{"memory_search", searchInput{Query: "x", Limit: -1}, "from 1 to 100"},
		{"memory_forget", forgetInput{"nosuchid"}, `"nosuchid"`},
	} {
		if text := client.Fail(c.tool, c.arguments); !strings.Contains(text, c.want) {
			t.Errorf("%s said %q, want %q in it", c.tool, text, c.want)
		}
	}
	wantNotes(t, "stored", must(store.List(t.Context(), true)))
}
