// Package search ranks tools for a query in everyday words.
//
// The ranking is BM25F over each tool's server, name, title, description and parameters. It needs no model and no
// network, and knows nothing of the router: an [Index] is built from plain [Document] values.
package search
