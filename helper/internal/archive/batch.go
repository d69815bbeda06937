package archive

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"strconv"
	"strings"

	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// putRow adds or replaces a message's row, and does nothing if another message has the ID. It
// takes one row, since for several SQLite would copy each page that it touches to a temporary file.
const putRow = `INSERT INTO messages (id, channel, ts, root, history, state, frame, start, sketch) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
	ON CONFLICT DO UPDATE SET (root, history, state, observed, deleted, frame, start, sketch) =
	(excluded.root, excluded.history, excluded.state, 0, 0, excluded.frame, excluded.start, excluded.sketch)
	WHERE channel = excluded.channel AND ts = excluded.ts`

// batch indexes messages in one transaction. It writes their rows at once, and the rest at the end.
type batch struct {
	index  *index
	tx     *sql.Tx
	putRow *sql.Stmt

	// describe uses these again for each message.
	scratch []byte
	met     []word

	channels map[string]*tally
	postings []posting
	replaced []int64
	words    []string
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
	b := batch{index: x, tx: tx, channels: map[string]*tally{}, postings: make([]posting, 0, len(entries))}
	keys := make([]message.Key, len(entries))
	for i, e := range entries {
		if keys[i] = e.key(); b.channels[e.id] == nil {
			b.channels[e.id] = &tally{}
			const number = `INSERT INTO channels (id) VALUES (?) ON CONFLICT DO UPDATE SET messages = messages RETURNING number`
			if err := tx.QueryRow(number, e.id).Scan(&b.channels[e.id].number); err != nil {
				return err
			}
		}
	}
	rows, err := rowsOf(tx, keys)
	if err != nil {
		return err
	}
	for _, old := range rows {
		if old.state == stateLive {
			b.channels[old.channel].gain--
		}
	}
	if b.putRow, err = tx.Prepare(putRow); err != nil {
		return err
	}
	defer b.putRow.Close()
	stored := rowsByKey(rows)
	var last int64
	for _, e := range entries {
		old, replaces := stored[e.key()]
		if replaces {
			b.replaced = append(b.replaced, old.id)
		}
		// Every ID from an earlier message's slot to its own is taken.
		if last, err = b.add(e, cmp.Or(old.id, max(slotOf(e.ts), last+1))); err != nil {
			return err
		}
	}
	return b.finish()
}

// add writes a message's row under the first ID from id on that no other message has, and returns that.
func (b *batch) add(e *entry, id int64) (int64, error) {
	record, channel := e.record(), b.channels[e.id]
	content := markup.ForSearch(e.data)
	fileText, err := b.index.fileText(b.tx, content.Files)
	if err != nil {
		return 0, err
	}
	doc := b.describe(record, content, fileText)
	var root message.TS
	if record.IsReply() {
		root = record.ThreadTS
	}
	for {
		result, err := b.putRow.Exec(id, channel.number, int64(e.ts), int64(root), record.InHistory(), int64(e.state()),
			e.at.Frame, int64(e.at.Start), doc.sketch)
		if err != nil {
			return 0, err
		}
		if written, _ := result.RowsAffected(); written > 0 {
			break
		}
		if id, err = freeID(b.tx, id); err != nil {
			return 0, err
		}
	}
	b.postings = append(b.postings, posting{id, doc.terms, content.Files})
	if e.state() == stateLive {
		channel.gain++
	}
	return id, nil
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
	if err := addWords(b.tx, b.words); err != nil {
		return err
	}
	if err := execEach(b.tx, `DELETE FROM postings WHERE rowid = ?`, b.replaced, func(id int64) []any { return []any{id} }); err != nil {
		return err
	}
	return insertPostings(b.tx, b.postings)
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
