package archive

import (
	"cmp"
	"database/sql"
	"slices"

	"slackhand/helper/internal/archive/journal"
	"slackhand/helper/message"
)

// The states of a message.
const (
	stateLive    = iota
	stateDeleted // kept, and shown on request
	stateUnseen  // known only to be deleted, and never shown
)

func (e entry) state() int {
	switch {
	case e.data == "":
		return stateUnseen
	case e.deleted != 0:
		return stateDeleted
	}
	return stateLive
}

func maxState(includeDeleted bool) int {
	if includeDeleted {
		return stateDeleted
	}
	return stateLive
}

// row is a message in the index.
type row struct {
	id                int64
	ts                message.TS
	channel           string
	state             int
	observed, deleted message.TS
	at                journal.Position
	replies           int // stored and not deleted
}

func (r row) key() message.Key { return message.Key{Channel: r.channel, TS: r.ts} }

func rowsByKey(rows []row) map[message.Key]row {
	byKey := make(map[message.Key]row, len(rows))
	for _, r := range rows {
		byKey[r.key()] = r
	}
	return byKey
}

func keysOf(entries []entry) []message.Key {
	keys := make([]message.Key, len(entries))
	for i, e := range entries {
		keys[i] = e.key()
	}
	return keys
}

const (
	rowColumns = `m.id, m.ts, (SELECT id FROM channels WHERE number = m.channel), m.state, m.observed, m.deleted, m.frame, m.start, `
	// Every choice of rows ends its columns with one of these two.
	countReplies = `(SELECT count(*) FROM messages WHERE channel = m.channel AND root = m.ts AND root != 0 AND state = 0)`
	noReplies    = `0`
)

// inChannels follows a conversation's number, and takes a jsonList of IDs.
const inChannels = `IN (SELECT number FROM channels WHERE id IN (SELECT value FROM json_each(?)))`

func selectRows(db querier, rest string, args ...any) ([]row, error) {
	return collect(db, func(r *row) []any {
		return []any{&r.id, (*int64)(&r.ts), &r.channel, &r.state, (*int64)(&r.observed), (*int64)(&r.deleted), &r.at.Frame, &r.at.Start, &r.replies}
	}, `SELECT `+rowColumns+rest, args...)
}

// rowsOf returns the rows that the index has for some messages.
func rowsOf(db querier, keys []message.Key) ([]row, error) {
	times := map[string][]int64{}
	for _, key := range keys {
		times[key.Channel] = append(times[key.Channel], int64(key.TS))
	}
	var all []row
	for channel, list := range times {
		// The last condition spares a bulk load, which is all new, a search for each message.
		rows, err := selectRows(db, noReplies+` FROM json_each(?1) j CROSS JOIN messages m ON m.ts = j.value
			AND m.channel = (SELECT number FROM channels WHERE id = ?2)
			WHERE (SELECT 1 FROM channels c JOIN messages ON channel = number WHERE c.id = ?2 AND ts BETWEEN ?3 AND ?4)`, jsonList(list), channel, slices.Min(list), slices.Max(list))
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

// entries reads the rows' entries from the log, each frame once.
func (x *index) entries(rows []row) ([]entry, error) {
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(rows[i].at.Frame, rows[j].at.Frame) })
	entries := make([]entry, len(rows))
	reader := x.log.Reader()
	for _, i := range order {
		line, err := reader.Line(rows[i].at)
		if err != nil {
			return nil, err
		}
		e := decodeEntry(line, rows[i].at)
		if e.kind != kindMessage || e.key() != rows[i].key() {
			return nil, errBrokenIndex
		}
		e.observed, e.deleted = max(e.observed, rows[i].observed), max(e.deleted, rows[i].deleted)
		entries[i] = e
	}
	return entries, nil
}

// records reads the rows' messages. A root counts at least the replies that are stored.
func (x *index) records(rows []row) ([]message.Record, error) {
	entries, err := x.entries(rows)
	if err != nil {
		return nil, err
	}
	records := make([]message.Record, len(rows))
	for i, e := range entries {
		records[i] = e.record()
		if rows[i].replies > records[i].ReplyCount {
			records[i].ReplyCount, records[i].ThreadTS = rows[i].replies, cmp.Or(records[i].ThreadTS, e.ts)
		}
	}
	return records, nil
}

// execEach runs one statement for each item.
func execEach[T any](tx *sql.Tx, query string, items []T, args func(T) []any) error {
	if len(items) == 0 {
		return nil
	}
	statement, err := tx.Prepare(query)
	if err != nil {
		return err
	}
	defer statement.Close()
	for _, item := range items {
		if _, err := statement.Exec(args(item)...); err != nil {
			return err
		}
	}
	return nil
}
