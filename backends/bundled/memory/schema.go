package memory

import _ "embed" // for the schema

// formatVersion is the layout that this release reads and writes, kept in SQLite's user_version. It covers schema.sql,
// the IDs of notes and the terms that text is cut into: a change to any of them needs a new version and a migration.
const formatVersion = 1

// applicationID tells a memory store from any other SQLite file. It spells "SoMe".
const applicationID = 0x536f4d65

//go:embed schema.sql
var schema string
