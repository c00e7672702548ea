package search

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
)

var tools = []Document{
	{Server: "disk", Name: "list_directory", Description: "Lists the entries of a directory."},
	{Server: "disk", Name: "delete_directory", Description: "Deletes a directory. To see what is in it, list it first."},
	{Server: "disk", Name: "delete_file", Description: "Deletes a file."},
	{Server: "cloud", Name: "keyvault_key_get", Description: "Gets a key."},
	{Server: "cloud", Name: "keyvault_key_list", Description: "Lists the keys."},
	{Server: "cloud", Name: "restartMySQLServer"},
	{Server: "cloud", Name: "kubernetes_scale", Schema: []byte(`{"properties":{"description":{"enum":["replicas"],"description":"How many pods"}},"title":"unseen"}`)},
	{Server: "forge", Name: "merge_pull_request", Title: "Land changes"},
	{Server: "forge", Name: "merge_branch"},
	{Server: "page", Name: "scroll_down"},
	{Server: "page", Name: "scroll_up", Schema: []byte(`{"properties":{"cut short`)},
	{Server: "debugger", Name: "x", Description: "检查内存"},
	{Server: "odd", Name: "!"},
}

func TestFirstResult(t *testing.T) {
	t.Parallel()
	index := NewIndex(tools)
	for query, want := range map[string]string{
		"remove a folder":             "delete_directory",
		"what is in this folder?":     "list_directory",
		"DELETING FILES":              "delete_file",
		"show the keys in key vault":  "keyvault_key_list",
		"fetch one key in Key Vault":  "keyvault_key_get",
		"mysql":                       "restartMySQLServer",
		"sql server":                  "restartMySQLServer",
		"kuberentes":                  "kubernetes_scale",
		"replica":                     "kubernetes_scale",
		"pods":                        "kubernetes_scale",
		"merge my PRs":                "merge_pull_request",
		"pullrequest":                 "merge_pull_request",
		"land":                        "merge_pull_request",
		"scroll up":                   "scroll_up",
		"查看内存":                        "x",
		" ! ":                         "!",
		"unseen":                      "",
		"the":                         "",
		"":                            "",
		"\xff\x00":                    "",
		strings.Repeat("file ", 1e5):  "delete_file",
		strings.Repeat("nothin", 1e5): "",
	} {
		got := ""
		if found := index.Search(query, 1); len(found) > 0 {
			got = tools[found[0]].Name
		}
		if got != want {
			t.Errorf("%.40q finds %q, want %q", query, got, want)
		}
	}
}

func TestLimitOnlyCutsTheList(t *testing.T) {
	t.Parallel()
	index := NewIndex(slices.Repeat(tools, 10))
	const query = "delete or list the keys and files"
	all := index.Search(query, math.MaxInt)
	if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(all) != 50 || len(distinct) != len(all) {
		t.Fatalf("found %v, want each of 50 tools once", all)
	}
	var searches sync.WaitGroup
	for limit := -1; limit <= len(all); limit++ {
		searches.Go(func() {
			if got := index.Search(query, limit); !slices.Equal(got, all[:max(limit, 0)]) {
				t.Errorf("with the limit %d: %v", limit, got)
			}
		})
	}
	searches.Wait()
	if found := NewIndex(nil).Search(query, 5); len(found) != 0 {
		t.Errorf("an empty index finds %v", found)
	}
}
