package archive

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"slackhand/helper/internal/archive/journal"
)

// Checked is the state in which Verify or Reindex found an archive.
type Checked struct {
	Messages int `json:"messages"` // that are not deleted
	// DamagedBytes of the log cannot be read, and what they held is lost.
	DamagedBytes int64 `json:"damaged_bytes"`
	Reindexed    bool  `json:"reindexed"`
}

// Verify reads the whole log and checks the index against it. It builds an
// index again that does not fit. Writers wait meanwhile.
func (a *Archive) Verify(ctx context.Context) (checked Checked, err error) {
	err = a.update(ctx, func(x *index) (err error) {
		checked.Messages, checked.DamagedBytes, err = x.verify(ctx)
		checked.Reindexed = checked.Reindexed || isBroken(err)
		return err
	})
	return checked, err
}

// Lost returns how many bytes the log is known to have lost to damage, ever.
// Once it grows, earlier notes that something is stored whole no longer hold.
func (a *Archive) Lost(ctx context.Context) (int64, error) {
	at, err := read(ctx, a, (*index).progress)
	return at.lost, err
}

// Reindex builds the index again. If the log is damaged, it first rewrites that without the damage.
func (a *Archive) Reindex(ctx context.Context) (Checked, error) {
	checked := Checked{Reindexed: true}
	err := a.locked(ctx, true, func() (err error) {
		if checked.DamagedBytes, err = a.dropDamage(ctx); err != nil {
			return err
		}
		if err := resetIndex(a.dir); err != nil {
			return err
		}
		return a.healed(ctx, func(x *index) error {
			return x.db.QueryRow(`SELECT coalesce(sum(messages), 0) FROM channels`).Scan(&checked.Messages)
		})
	})
	return checked, err
}

func (a *Archive) dropDamage(ctx context.Context) (damaged int64, err error) {
	log, err := journal.Open(filepath.Join(a.dir, logName))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer log.Close()
	purged := purgedRanges{}
	damaged, err = scan(ctx, log, func(entries []entry) error {
		for _, e := range entries {
			if e.kind == kindPurged {
				purged.note(e)
			}
		}
		return nil
	})
	if err == nil && damaged > 0 {
		_, err = a.rewrite(ctx, log, purged)
	}
	return damaged, err
}

func (x *index) verify(ctx context.Context) (live int, damaged int64, err error) {
	if !x.isSound() {
		return 0, 0, errBrokenIndex
	}
	var rows, postings, total int
	err = x.db.QueryRow(`SELECT (SELECT count(*) FROM messages),
		(SELECT count(*) FROM postings), (SELECT coalesce(sum(messages), 0) FROM channels)`).Scan(&rows, &postings, &total)
	if err != nil {
		return 0, 0, err
	}
	if postings != rows {
		return 0, 0, errBrokenIndex
	}
	objects := map[[2]string]entry{}
	damaged, err = scan(ctx, x.log, func(entries []entry) error {
		var messages []entry
		for _, e := range entries {
			if e.kind == kindMessage {
				messages = append(messages, e)
			} else if e.isObject() {
				// A copy, since the entry's strings would keep their frames in memory.
				e = decodeEntry(string(e.appendLine(nil)), e.at)
				objects[[2]string{e.kind, e.id}] = e
			}
		}
		current, err := x.current(messages)
		for _, e := range current {
			if rows--; e.state() == stateLive {
				live++
			}
		}
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	indexed, err := x.objects(`TRUE`)
	if err == nil && (rows != 0 || live != total || len(indexed) != len(objects)) {
		err = errBrokenIndex
	}
	for _, e := range indexed {
		if !sameObject(e, objects[[2]string{e.kind, e.id}]) {
			err = errBrokenIndex
		}
	}
	return live, damaged, err
}

// current returns those entries that the index points to. For the others it must point to later ones.
func (x *index) current(entries []entry) (current []entry, err error) {
	rows, err := rowsOf(x.db, keysOf(entries))
	if err != nil {
		return nil, err
	}
	byKey := rowsByKey(rows)
	for _, e := range entries {
		switch r := byKey[e.key()]; {
		case r.at == e.at && r.state == e.state():
			current = append(current, e)
		case r.at.Compare(e.at) <= 0:
			return nil, errBrokenIndex
		}
	}
	return current, nil
}
