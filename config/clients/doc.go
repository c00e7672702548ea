// Package clients reads and edits the files of AI tools: the clients that start the router.
//
// Import turns the servers in one such file into backends. Setup moves the servers of every installed tool behind one
// entry, with their permission rules, and Undo brings them back. SetUpProject writes the same entry and hooks into a
// project. Inspect only looks.
//
// Whatever changes files first makes a Plan, in memory. A Plan is written only while its files are still as it read them.
//
// client.go has the table of AI tools. A file of one is read into scopes, each with its servers. The planner decides which
// must stay (obstacles.go), gives the others backends and profiles, and then edits the tool's files (rewrite.go).
package clients
