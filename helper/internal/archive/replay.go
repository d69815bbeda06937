package archive

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive/journal"
)

// commit appends entries to the log and then indexes them.
func (x *index) commit(entries []entry) error {
	at, err := x.progress()
	if err != nil || len(entries) == 0 {
		return err
	}
	positions, end, err := x.log.Append(at.position, linesOf(entries))
	if err != nil {
		return err
	}
	for i := range entries {
		entries[i].at = positions[i]
	}
	return x.apply(entries, progress{end, true, at.lost})
}

// replay indexes the part of the log that the index lacks, and cuts off a torn
// tail. It commits as it goes, so an interrupted build resumes.
func (x *index) replay(ctx context.Context, logSize int64) error {
	at, err := x.progress()
	if err != nil || at.built && at.position == logSize {
		return err
	}
	if at.position > logSize {
		return errBrokenIndex
	}
	defer Bulk()()
	for {
		next, err := readBatch(x.log, at.position)
		if err != nil {
			return err
		}
		if next.end == at.position {
			break
		}
		at.position, at.lost = next.end, at.lost+next.damaged
		for _, e := range next.entries {
			if e.kind == kindLost {
				at.lost += gjson.Get(e.data, "bytes").Int()
			}
		}
		if err := errors.Join(x.apply(next.entries, at), ctx.Err()); err != nil {
			return fmt.Errorf("indexing stopped, and goes on at the next use: %w", err)
		}
	}
	if err := x.log.Truncate(at.position); err != nil {
		return err
	}
	return x.apply(nil, progress{at.position, true, at.lost})
}

// scan hands on a log's entries in batches, and returns how many bytes it passed over as damaged.
func scan(ctx context.Context, log *journal.Log, visit func([]entry) error) (damaged int64, err error) {
	for position := int64(0); ; {
		next, err := readBatch(log, position)
		if err != nil || next.end == position {
			return damaged, err
		}
		if err := errors.Join(visit(next.entries), ctx.Err()); err != nil {
			return damaged, err
		}
		position, damaged = next.end, damaged+next.damaged
	}
}

// logBatch is a stretch of the log.
type logBatch struct {
	entries      []entry
	end, damaged int64
}

// readBatch reads whole frames from a position on. At the log's end it gets no further.
func readBatch(log *journal.Log, position int64) (logBatch, error) {
	batch := logBatch{end: position}
	for size := 0; size < BatchBytes; {
		frame, err := log.Next(batch.end)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return logBatch{}, err
		}
		for at, line := range frame.Lines() {
			batch.entries = append(batch.entries, decodeEntry(line, at))
		}
		batch.damaged += frame.Offset - batch.end
		batch.end, size = frame.End, size+len(frame.Text)
	}
	return batch, nil
}
