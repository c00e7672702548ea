// Package clients reads and edits the files of AI tools: the clients that start the router.
//
// Import turns the servers in one such file into backends. Setup moves the servers of every installed tool behind one
// entry, with their permission rules, and Undo brings them back. PlanProject writes the same entry and hooks into a
// project. Inspect only looks.
//
// Whatever changes files first makes a Plan, in memory. A Plan is written only while its files are still as it read them.
package clients
