package archive

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// SetState stores a small value as JSON. It is in the log, so it survives a reindex.
func (a *Archive) SetState(ctx context.Context, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	state := entry{kind: kindState, id: key, data: Scrub(string(data))}
	return a.update(ctx, func(x *index) error {
		stored, err := x.objects(byID, kindState, key)
		if err != nil || len(stored) > 0 && stored[0].data == state.data {
			return err
		}
		return x.commit([]entry{state})
	})
}

// State reads what SetState stored, and reports whether there was anything.
func (a *Archive) State(ctx context.Context, key string, into any) (bool, error) {
	state, found, err := first(read(ctx, a, func(x *index) ([]entry, error) { return x.objects(byID, kindState, key) }))
	if !found {
		return false, err
	}
	return true, json.Unmarshal([]byte(state.data), into)
}

// States returns the values whose keys begin with prefix, under their whole keys.
func (a *Archive) States(ctx context.Context, prefix string) (map[string]json.RawMessage, error) {
	entries, err := read(ctx, a, func(x *index) ([]entry, error) { return x.objects(byPrefix, kindState, prefix) })
	states := make(map[string]json.RawMessage, len(entries))
	for _, e := range entries {
		states[e.id] = json.RawMessage(e.data)
	}
	return states, err
}

// SetCache stores a value as JSON in the index alone, so it may vanish before it expires.
func (a *Archive) SetCache(ctx context.Context, key string, value any, expires time.Time) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return a.update(ctx, func(x *index) error {
		return x.transact(func(tx *sql.Tx) error {
			_, err := tx.Exec(`INSERT OR REPLACE INTO cache VALUES (?, ?, ?)`, key, expires.UnixMicro(), Scrub(string(data)))
			return err
		})
	})
}

// Cache reads what SetCache stored, and reports whether it is there and has not expired.
func (a *Archive) Cache(ctx context.Context, key string, into any, now time.Time) (bool, error) {
	data, found, err := first(read(ctx, a, func(x *index) ([]string, error) {
		return column[string](x.db, `SELECT data FROM cache WHERE key = ? AND expires > ?`, key, now.UnixMicro())
	}))
	if !found {
		return false, err
	}
	return true, json.Unmarshal([]byte(data), into)
}
