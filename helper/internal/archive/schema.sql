PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
BEGIN;

-- How much of which log the other tables hold.
CREATE TABLE progress (log TEXT, layout INTEGER, position INTEGER, built INTEGER, lost INTEGER);
INSERT INTO progress VALUES (?, ?, 0, FALSE, 0);

-- The newest version of each message. IDs follow time; see ids.go.
CREATE TABLE messages (
    id       INTEGER PRIMARY KEY,
    channel  INTEGER,
    ts       INTEGER,
    root     INTEGER, -- the thread of a reply, else 0
    history  INTEGER, -- whether Slack lists it in the conversation itself
    state    INTEGER,
    observed INTEGER DEFAULT 0, -- these two are set where the same version was seen
    deleted  INTEGER DEFAULT 0, -- later than the log says
    frame    INTEGER,
    start    INTEGER,
    sketch   BLOB     -- two bytes a term, for ranking
);
CREATE INDEX messages_by_key ON messages (channel, ts);
CREATE INDEX messages_by_root ON messages (channel, root, state) WHERE root != 0;
CREATE TABLE channels (number INTEGER PRIMARY KEY, id TEXT UNIQUE, messages INTEGER DEFAULT 0);

-- The terms and facets of each message, under its ID. The terms are made in Go.
CREATE VIRTUAL TABLE postings USING fts5 (
    terms, content = '', contentless_delete = 1, prefix = '1 2', tokenize = "ascii tokenchars '+#_'"
);
-- One segment for each batch, and few merges. A crisis merge would do a whole level at once.
INSERT INTO postings (postings, rank) VALUES ('hashsize', 67108864), ('automerge', 12), ('usermerge', 12), ('crisismerge', 200);

-- Every word that occurs, with its stem where that differs. Postings hold words
-- as written, so phrases and prefixes are exact; a query finds other forms here.
CREATE TABLE vocabulary (word TEXT PRIMARY KEY, stem TEXT) WITHOUT ROWID;
CREATE INDEX vocabulary_by_stem ON vocabulary (stem) WHERE stem IS NOT NULL;

-- Which messages share which file, and where the log holds a file's text.
CREATE TABLE shares (file TEXT, message INTEGER, PRIMARY KEY (file, message)) WITHOUT ROWID;
CREATE TABLE file_texts (file TEXT PRIMARY KEY, frame INTEGER, start INTEGER) WITHOUT ROWID;

-- Conversations, people, state and purged ranges, by their kind in the log.
CREATE TABLE objects (kind TEXT, id TEXT, observed INTEGER, data TEXT, UNIQUE (kind, id));
CREATE TABLE names (kind TEXT, name TEXT, id TEXT, PRIMARY KEY (kind, name, id)) WITHOUT ROWID;
CREATE INDEX names_by_id ON names (kind, id);

-- The one table that is not in the log.
CREATE TABLE cache (key TEXT PRIMARY KEY, expires INTEGER, data TEXT);

COMMIT;
