package archive

import (
	"cmp"
	"database/sql"
	"slices"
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
	var messages []*entry
	for i, e := range entries {
		switch {
		case e.kind == kindMessage:
			messages = append(messages, &entries[i])
		case e.kind == kindFileText:
			sharing, err := x.applyFileText(tx, e)
			if err != nil {
				return nil, err
			}
			for j := range sharing {
				messages = append(messages, &sharing[j])
			}
		case e.isObject():
			if err := applyObject(tx, e); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(messages, func(a, b *entry) int {
		if a.ts != b.ts {
			return cmp.Compare(a.ts, b.ts)
		}
		return cmp.Or(cmp.Compare(a.id, b.id), b.at.Compare(a.at))
	})
	return slices.CompactFunc(messages, func(a, b *entry) bool { return a.key() == b.key() }), nil
}
