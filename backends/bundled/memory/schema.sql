-- Format 1 of the memory store. A later format is a further script, applied on top of this one.

-- Whom notes belong to: a project, by its path, or the user, whose path is empty.
CREATE TABLE owners (
  id    INTEGER PRIMARY KEY,
  path  TEXT NOT NULL UNIQUE,
  notes INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE notes (
  seq      INTEGER PRIMARY KEY,
  owner    INTEGER NOT NULL REFERENCES owners,
  id       TEXT NOT NULL,    -- a hash of content
  recorded INTEGER NOT NULL, -- Unix seconds
  uses     INTEGER NOT NULL,
  pinned   INTEGER NOT NULL,
  tags     TEXT NOT NULL,    -- a JSON array
  content  TEXT NOT NULL,
  terms    TEXT NOT NULL,    -- the terms of content and tags, each as OWNER_TERM, between spaces
  -- How useful the note is likely to be: each use counts as a week of youth, up to a year.
  standing INTEGER AS (pinned * 1000000000000 + recorded + min(uses, 52) * 604800),
  UNIQUE (owner, id)
);
CREATE INDEX notes_by_standing ON notes (owner, standing);

-- The notes that hold each term. With its owner in every term, a search never walks another project's notes.
CREATE VIRTUAL TABLE postings USING fts5 (
  terms, content=notes, content_rowid=seq, detail=none, columnsize=0, tokenize="ascii tokenchars '_'"
);
INSERT INTO postings (postings, rank) VALUES ('secure-delete', 1); -- a forgotten note leaves no words behind

-- How many notes hold each term. FTS5 can tell that only by counting them.
CREATE TABLE frequencies (
  term  TEXT PRIMARY KEY,
  notes INTEGER NOT NULL
) WITHOUT ROWID;
