package archive

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/message"
)

// maxKnownWords bounds the memory of index.knownWords.
const maxKnownWords = 200_000

// apply indexes entries, and records in the same transaction how far that brings the index.
func (x *index) apply(entries []entry, reached progress) error {
	err := x.transact(func(tx *sql.Tx) error {
		messages, err := x.applyOthers(tx, entries)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(`UPDATE progress SET position = ?, built = ?`, reached.position, reached.built); err != nil {
			return err
		}
		return x.applyMessages(tx, messages)
	})
	if err != nil || len(x.knownWords) > maxKnownWords {
		x.knownWords = nil
	}
	return err
}

// applyOthers indexes all but messages. It returns the last entry of each
// message, with those whose files have gained a text, in time order.
func (x *index) applyOthers(tx *sql.Tx, entries []entry) ([]*entry, error) {
	latest := make(map[message.Key]*entry, len(entries))
	for i, e := range entries {
		switch {
		case e.kind == kindMessage:
			latest[e.key()] = &entries[i]
		case e.kind == kindFileText:
			sharing, err := x.applyFileText(tx, e)
			if err != nil {
				return nil, err
			}
			for j, share := range sharing {
				latest[share.key()] = cmp.Or(latest[share.key()], &sharing[j])
			}
		case e.isObject():
			if err := applyObject(tx, e); err != nil {
				return nil, err
			}
		}
	}
	return slices.SortedFunc(maps.Values(latest), func(a, b *entry) int {
		if a.ts != b.ts {
			return cmp.Compare(a.ts, b.ts)
		}
		return cmp.Compare(a.id, b.id)
	}), nil
}

// posting is what the text index holds of one message.
type posting struct {
	id    int64
	terms string
}

// share is a file in a message.
type share struct {
	file    string
	message int64
}

// batch gathers what a transaction writes once its messages have their rows.
type batch struct {
	postings []posting
	shares   []share
	words    []string
	totals   map[string]int
}

func (x *index) applyMessages(tx *sql.Tx, entries []*entry) error {
	keys := make([]message.Key, len(entries))
	for i, e := range entries {
		keys[i] = e.key()
	}
	rows, err := rowsOf(tx, keys)
	if err != nil {
		return err
	}
	pending := batch{totals: map[string]int{}}
	ids := make(map[message.Key]int64, len(rows))
	for _, old := range rows {
		ids[old.key()] = old.id
		if old.state == stateLive {
			pending.totals[old.channel]--
		}
	}
	if err := execEach(tx, `DELETE FROM messages WHERE id = ?`, rows, func(r row) []any { return []any{r.id} }); err != nil {
		return err
	}
	insert, err := tx.Prepare(`INSERT OR IGNORE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	// Stored messages take their IDs back before new ones look for free ones.
	for _, stored := range []bool{true, false} {
		for _, e := range entries {
			if id, found := ids[e.key()]; found == stored {
				if err := x.addRow(tx, insert, &pending, e, cmp.Or(id, int64(e.ts)*idsPerTS)); err != nil {
					return err
				}
			}
		}
	}
	return pending.write(tx)
}

// addRow inserts a message under the first free ID from id on.
func (x *index) addRow(tx *sql.Tx, insert *sql.Stmt, pending *batch, e *entry, id int64) error {
	record := e.record()
	files := fileIDs(e.data)
	fileText, err := x.fileText(tx, files)
	if err != nil {
		return err
	}
	doc := describe(record, fileText, func(word string) {
		if _, known := x.knownWords[word]; !known {
			if word = strings.Clone(word); x.knownWords == nil {
				x.knownWords = map[string]struct{}{}
			}
			x.knownWords[word], pending.words = struct{}{}, append(pending.words, word)
		}
	})
	var root message.TS
	if record.IsReply() {
		root = record.ThreadTS
	}
	for {
		result, err := insert.Exec(id, e.id, int64(e.ts), int64(root), record.InHistory(), int64(e.state()),
			int64(e.observed), int64(e.deleted), e.at.Frame, int64(e.at.Start), doc.sketch)
		if err != nil {
			return err
		}
		if added, _ := result.RowsAffected(); added > 0 {
			break
		}
		const nextFree = `SELECT id + 1 FROM messages m WHERE id >= ? AND NOT EXISTS (SELECT 1 FROM messages WHERE id = m.id + 1) ORDER BY id LIMIT 1`
		if err := tx.QueryRow(nextFree, id).Scan(&id); err != nil {
			return err
		}
	}
	pending.postings = append(pending.postings, posting{id, doc.terms})
	for _, file := range files {
		pending.shares = append(pending.shares, share{file, id})
	}
	total := pending.totals[e.id]
	if e.state() == stateLive {
		total++
	}
	pending.totals[e.id] = total
	return nil
}

func (b batch) write(tx *sql.Tx) error {
	err := execEach(tx, `INSERT INTO totals VALUES (?, ?) ON CONFLICT DO UPDATE SET messages = messages + excluded.messages`,
		slices.Collect(maps.Keys(b.totals)), func(channel string) []any { return []any{channel, b.totals[channel]} })
	if err != nil {
		return err
	}
	err = execEach(tx, `INSERT OR IGNORE INTO shares VALUES (?, ?)`, b.shares, func(s share) []any { return []any{s.file, s.message} })
	if err != nil {
		return err
	}
	err = execEach(tx, `INSERT OR IGNORE INTO vocabulary VALUES (?1, nullif(?2, ?1))`, b.words,
		func(word string) []any { return []any{word, terms.Stem(word)} })
	if err != nil {
		return err
	}
	// FTS5 writes a segment whenever an ID goes down or another statement comes between.
	slices.SortFunc(b.postings, func(a, b posting) int { return cmp.Compare(a.id, b.id) })
	return execEach(tx, `INSERT OR REPLACE INTO postings (rowid, terms) VALUES (?, ?)`, b.postings,
		func(p posting) []any { return []any{p.id, p.terms} })
}
