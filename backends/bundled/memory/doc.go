// Package memory keeps notes across conversations, in one SQLite file that many processes use at once.
//
// A note belongs to a project or to the user, and a [Store] sees one project's notes and the user's in the [File].
// [NewServer] offers a store to a model. Hooks read it through [Store.Useful] and [Store.Recall], whose work has a bound
// that does not depend on how many notes there are.
package memory
