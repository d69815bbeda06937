package archive

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

	"slackhand/helper/message"
)

// apply indexes entries, and records in the same transaction how far that brings the index.
func (x *index) apply(entries []entry, reached progress) error {
	err := x.transact(func(tx *sql.Tx) error {
		messages, err := x.applyOthers(tx, entries)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(`UPDATE progress SET position = ?, built = ?, lost = ?`, reached.position, reached.built, reached.lost); err != nil {
			return err
		}
		return x.applyMessages(tx, messages)
	})
	if err != nil {
		x.knownWords = wordSet{}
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
