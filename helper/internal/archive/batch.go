package archive

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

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
	for _, e := range entries {
		if err := b.add(e, cmp.Or(stored[e.key()].id, int64(e.ts)*idsPerTS)); err != nil {
			return err
		}
	}
	return b.finish()
}

// add writes a message's row under the first ID from id on that no other message has.
func (b *batch) add(e *entry, id int64) error {
	record, files, channel := e.record(), fileIDs(e.data), b.channels[e.id]
	fileText, err := b.index.fileText(b.tx, files)
	if err != nil {
		return err
	}
	doc := b.describe(record, len(files) > 0, fileText)
	var root message.TS
	if record.IsReply() {
		root = record.ThreadTS
	}
	for {
		result, err := b.putRow.Exec(id, channel.number, int64(e.ts), int64(root), record.InHistory(), int64(e.state()),
			e.at.Frame, int64(e.at.Start), doc.sketch)
		if err != nil {
			return err
		}
		if written, _ := result.RowsAffected(); written > 0 {
			break
		}
		const nextFree = `SELECT id + 1 FROM messages m WHERE id >= ? AND NOT EXISTS (SELECT 1 FROM messages WHERE id = m.id + 1) ORDER BY id LIMIT 1`
		if err := b.tx.QueryRow(nextFree, id).Scan(&id); err != nil {
			return err
		}
	}
	b.postings = append(b.postings, posting{id, doc.terms, files})
	if e.state() == stateLive {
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
	if err := addWords(b.tx, b.words); err != nil {
		return err
	}
	// FTS5 writes a segment whenever an ID goes down or another statement comes between.
	slices.SortFunc(b.postings, func(a, b posting) int { return cmp.Compare(a.id, b.id) })
	return execEach(b.tx, `INSERT OR REPLACE INTO postings (rowid, terms) VALUES (?, ?)`, b.postings,
		func(p posting) []any { return []any{p.id, p.terms} })
}
