// Package search ranks tools for a query in everyday words.
//
// The ranking is BM25F over each tool's name, title, server, description and parameters (build.go). A query's words also
// find their synonyms in lexicon.txt, their compounds and their misspellings (query.go), and a tool gains from having its
// whole name covered (rank.go). It needs no model and no network, and knows nothing of the router: an [Index] is built
// from plain [Document] values.
//
// To judge a change, run the tests with -v and TOOL_CATALOGS_DIR set as eval_test.go describes.
package search
