package archive

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"

	"slackhand/helper/internal/ahead"
	"slackhand/helper/message"
)

// putRow adds or replaces a message's row, and does nothing if another message has the ID. It
// takes one row, since for several SQLite would copy each page that it touches to a temporary file.
const putRow = `INSERT INTO messages (id, channel, ts, root, history, state, frame, start, sketch) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT DO UPDATE SET (root, history, state, observed, deleted, frame, start, sketch) =
	(excluded.root, excluded.history, excluded.state, 0, 0, excluded.frame, excluded.start, excluded.sketch)
	WHERE channel = excluded.channel AND ts = excluded.ts`

// mergedPages bounds the merging that one write does for earlier ones, to 2 MB.
const mergedPages = 500

// batch indexes messages in one transaction. It writes their rows at once, and the rest at the end.
type batch struct {
	tx     *sql.Tx
	putRow *sql.Stmt
	stored map[message.Key]row // before the batch
	lastID int64

	channels map[string]*tally
	postings []posting
}

// tally is a conversation's number, and how many messages it gains.
type tally struct{ number, gain int64 }

// posting is what makes one message findable.
type posting struct {
	id    int64
	terms string
	files []string
}

// applyMessages takes one entry of each message, in time order.
func (x *index) applyMessages(tx *sql.Tx, entries []*entry) error {
	if len(entries) == 0 {
		return nil
	}
	b, err := newBatch(tx, entries)
	if err != nil {
		return err
	}
	defer b.putRow.Close()
	d := describer{known: &x.knownWords, fileText: func(files []string) (string, error) { return x.fileText(tx, files) }}
	for documents := range ahead.ByOne(d.documents(entries)) {
		for _, doc := range documents {
			if err := b.add(doc); err != nil {
				return err
			}
		}
	}
	if d.err != nil {
		return d.err
	}
	if err := addWords(tx, d.newWords); err != nil {
		return err
	}
	return b.finish()
}

func newBatch(tx *sql.Tx, entries []*entry) (*batch, error) {
	b := &batch{tx: tx, channels: map[string]*tally{}, postings: make([]posting, 0, len(entries))}
	keys := make([]message.Key, len(entries))
	for i, e := range entries {
		keys[i] = e.key()
		if b.channels[e.id] == nil {
			b.channels[e.id] = &tally{}
			const number = `INSERT INTO channels (id) VALUES (?) ON CONFLICT DO UPDATE SET messages = messages RETURNING number`
			if err := tx.QueryRow(number, e.id).Scan(&b.channels[e.id].number); err != nil {
				return nil, err
			}
		}
	}
	rows, err := rowsOf(tx, keys)
	if err != nil {
		return nil, err
	}
	for _, old := range rows {
		if old.state == stateLive {
			b.channels[old.channel].gain--
		}
	}
	b.stored = rowsByKey(rows)
	b.putRow, err = tx.Prepare(putRow)
	return b, err
}

// add writes a message's row under its old ID, or the first free one.
func (b *batch) add(doc document) error {
	channel := b.channels[doc.id]
	// Every ID from an earlier message's slot to its own is taken.
	id := cmp.Or(b.stored[doc.key()].id, max(slotOf(doc.ts), b.lastID+1))
	for {
		result, err := b.putRow.Exec(id, channel.number, int64(doc.ts), int64(doc.root), doc.inHistory, int64(doc.state()),
			doc.at.Frame, int64(doc.at.Start), doc.sketch)
		if err != nil {
			return err
		}
		if written, _ := result.RowsAffected(); written > 0 {
			break
		}
		if id, err = freeID(b.tx, id); err != nil {
			return err
		}
	}
	b.lastID = id
	b.postings = append(b.postings, posting{id, doc.terms, doc.files})
	if doc.state() == stateLive {
		channel.gain++
	}
	return nil
}

func (b *batch) finish() error {
	err := execEach(b.tx, `UPDATE channels SET messages = messages + ? WHERE number = ?`, slices.Collect(maps.Values(b.channels)),
		func(t *tally) []any { return []any{t.gain, t.number} })
	if err != nil {
		return err
	}
	for _, p := range b.postings {
		for _, file := range p.files {
			if _, err := b.tx.Exec(`INSERT OR IGNORE INTO shares VALUES (?, ?)`, file, p.id); err != nil {
				return err
			}
		}
	}
	replaced := slices.SortedFunc(maps.Values(b.stored), func(a, b row) int { return cmp.Compare(a.id, b.id) })
	if err := execEach(b.tx, `DELETE FROM postings WHERE rowid = ?`, replaced, func(r row) []any { return []any{r.id} }); err != nil {
		return err
	}
	if err := insertPostings(b.tx, b.postings); err != nil {
		return err
	}
	// FTS5 merges in proportion to what is written, which after a bulk load lets small writes pile up.
	_, err = b.tx.Exec(`INSERT INTO postings (postings, rank) VALUES ('merge', ?)`, mergedPages)
	return err
}

// insertPostings takes one statement, with IDs that rise, as FTS5 writes a
// segment whenever an ID goes down or another statement comes between.
func insertPostings(tx *sql.Tx, postings []posting) error {
	slices.SortFunc(postings, func(a, b posting) int { return cmp.Compare(a.id, b.id) })
	parts := append(make([]string, 0, 5*len(postings)+2), "{")
	for _, p := range postings {
		// No term holds a character that JSON escapes, and SQLite takes a last comma.
		parts = append(parts, `"`, strconv.FormatInt(p.id, 10), `":"`, p.terms, `",`)
	}
	_, err := tx.Exec(`INSERT INTO postings (rowid, terms) SELECT CAST(key AS INTEGER), value FROM json_each(?)`, strings.Join(append(parts, "}"), ""))
	return err
}
