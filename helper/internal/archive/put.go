package archive

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// Stored counts what storing messages did. The rest were known.
type Stored struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Purged  int `json:"purged,omitempty"` // left out, since they lie in a purged range
}

// Put stores messages as Slack held them at observed, which is best taken
// before asking Slack. They are on disk when it returns. It writes nothing for
// a message that says the same as the stored one, for a version older than the
// stored one, or in a purged range. A tombstone marks the stored text deleted.
func (a *Archive) Put(ctx context.Context, records []message.Record, observed time.Time) (stored Stored, err error) {
	if len(records) == 0 {
		return Stored{}, nil
	}
	versions := make([]entry, len(records))
	for i, record := range records {
		if record.Channel == "" || record.TS <= 0 || record.TS > message.Latest {
			return Stored{}, fault.New(fault.Invalid, "a message has no conversation or no timestamp")
		}
		if record.Raw, err = Storable(record.Raw); err != nil {
			return Stored{}, fault.New(fault.Invalid, "message %s in %s cannot be stored: %w", record.TS, record.Channel, err)
		}
		versions[i] = versionOf(record, observed)
	}
	err = a.tryWrite(ctx, func(x *index) (err error) {
		stored, err = x.store(versions, false)
		return err
	})
	if !errors.Is(err, errBusy) {
		return stored, err
	}
	// A read that brought nothing new does not wait for another writer.
	planned, err := read(ctx, a, func(x *index) (plan, error) { return x.plan(versions, false) })
	if err != nil || len(planned.changed) == 0 {
		return Stored{}, err
	}
	return write(ctx, a, func(x *index) (Stored, error) { return x.store(versions, false) })
}

// Merge is Put for exports. Of two equally recent versions it keeps the same
// one whichever comes first, where Put keeps the later. It checks nothing twice:
// each record must be what message.ParseRecord made of a result of Storable.
func (a *Archive) Merge(ctx context.Context, records []message.Record, observed time.Time) (Stored, error) {
	versions := make([]entry, len(records))
	for i, record := range records {
		versions[i] = versionOf(record, observed)
		versions[i].parsed = &records[i]
	}
	return write(ctx, a, func(x *index) (Stored, error) { return x.store(versions, true) })
}

// MarkDeleted records that messages were gone at observed. Their text stays.
// For a key that is not stored it adds no message, but marks one that an older
// observation brings later.
func (a *Archive) MarkDeleted(ctx context.Context, keys []message.Key, observed time.Time) error {
	if len(keys) == 0 {
		return nil
	}
	versions := make([]entry, len(keys))
	for i, key := range keys {
		versions[i] = entry{kind: kindMessage, id: key.Channel, ts: key.TS, deleted: stamp(observed)}
	}
	_, err := write(ctx, a, func(x *index) (Stored, error) { return x.store(versions, false) })
	return err
}

// stamp is never zero, which stands for no observation.
func stamp(observed time.Time) message.TS { return max(message.At(observed), 1) }

func versionOf(record message.Record, observed time.Time) entry {
	version := entry{kind: kindMessage, id: record.Channel, ts: record.TS, observed: stamp(observed), data: record.Raw}
	if record.Subtype == message.Tombstone {
		version.observed, version.deleted = 0, version.observed
	} else if record.Deleted {
		version.deleted = version.observed
	}
	return version
}

// plan is what storing some versions comes to.
type plan struct {
	Stored
	changed   []entry // for the log
	confirmed []row   // unchanged, but now known to have held for longer
}

func (x *index) store(versions []entry, anyOrder bool) (Stored, error) {
	planned, err := x.plan(versions, anyOrder)
	if err != nil {
		return Stored{}, err
	}
	if len(planned.confirmed) > 0 {
		if err := x.transact(func(tx *sql.Tx) error { return confirm(tx, planned.confirmed) }); err != nil {
			return Stored{}, err
		}
	}
	if err := x.commit(planned.changed); err != nil {
		return Stored{}, err
	}
	return planned.Stored, nil
}

func confirm(tx *sql.Tx, rows []row) error {
	return execEach(tx, `UPDATE messages SET observed = ?, deleted = ? WHERE id = ?`, rows,
		func(r row) []any { return []any{r.observed, r.deleted, r.id} })
}

func (x *index) plan(versions []entry, anyOrder bool) (planned plan, err error) {
	purged, err := x.purgedRanges()
	if err != nil {
		return plan{}, err
	}
	versions, planned.Purged = distinct(versions, purged, anyOrder)
	rows, err := rowsOf(x.db, keysOf(versions))
	if err != nil {
		return plan{}, err
	}
	entries, err := x.entries(rows)
	if err != nil {
		return plan{}, err
	}
	storedAt := make(map[message.Key]int, len(rows))
	for i, e := range entries {
		storedAt[e.key()] = i
	}
	planned.changed = versions[:0]
	for _, version := range versions {
		var stored entry
		if i, found := storedAt[version.key()]; found {
			stored = entries[i]
			if version = merge(stored, version, anyOrder); sameVersion(stored, version) {
				if version.observed != stored.observed || version.deleted != stored.deleted {
					planned.confirmed = append(planned.confirmed, row{id: rows[i].id, observed: version.observed, deleted: version.deleted})
				}
				continue
			}
		}
		planned.changed = append(planned.changed, version)
		if stored.data != "" {
			planned.Changed++
		} else if version.data != "" {
			planned.Added++
		}
	}
	return planned, nil
}

// distinct returns one version of each message that is not purged, by
// conversation and time, so that a page of a conversation lies in few frames.
func distinct(versions []entry, purged purgedRanges, anyOrder bool) (kept []entry, dropped int) {
	order := make([]int, len(versions))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(cmp.Compare(versions[i].id, versions[j].id), cmp.Compare(versions[i].ts, versions[j].ts), i-j)
	})
	kept = make([]entry, 0, len(versions))
	for _, i := range order {
		version, keep := purged.filter(versions[i])
		if last := len(kept) - 1; !keep {
			dropped++
		} else if last >= 0 && kept[last].key() == version.key() {
			kept[last] = merge(kept[last], version, anyOrder)
		} else {
			kept = append(kept, version)
		}
	}
	return kept, dropped
}
