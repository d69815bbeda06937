package export

import (
	"cmp"
	"errors"
	"fmt"
	"iter"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

// Exports that keep edits and deletions have a row for each.
const (
	changedRow = "message_changed"
	deletedRow = "message_deleted"
)

var errNoMessage = errors.New("a note of an edit, whose message has a row of its own")

// Records yields the messages, day by day. One may come twice, as after an edit
// or under a channel's two names, and a deleted one has Deleted set. What cannot
// be read is added to Skipped.
func (e *Export) Records() iter.Seq[message.Record] {
	return func(yield func(message.Record) bool) {
		for _, d := range e.days {
			for record := range e.recordsOf(d) {
				if !yield(record) {
					return
				}
			}
		}
	}
}

func (e *Export) recordsOf(d day) iter.Seq[message.Record] {
	return func(yield func(message.Record) bool) {
		var firstErr error
		failures := 0
		for raw, err := range e.objects(d.file) {
			var record message.Record
			if err == nil {
				record, err = parseRow(d.folder.channel, raw)
			}
			if err == nil && !yield(record) {
				return
			}
			if err != nil && !errors.Is(err, errNoMessage) {
				firstErr, failures = cmp.Or(firstErr, err), failures+1
			}
		}
		if failures > 1 {
			firstErr = fmt.Errorf("%w, and %d more could not be read", firstErr, failures-1)
		}
		if firstErr != nil {
			e.lose(d.name, firstErr.Error())
			d.folder.damaged = true
		}
	}
}

// peek yields what can be read of a file, and reports nothing.
func (e *Export) peek(f file) iter.Seq[message.Record] {
	return func(yield func(message.Record) bool) {
		for raw := range e.objects(f) {
			if record, err := parseRow("", raw); err == nil && !yield(record) {
				return
			}
		}
	}
}

func parseRow(channel, raw string) (message.Record, error) {
	record, err := message.ParseRecord(channel, raw)
	if record.Subtype != changedRow && record.Subtype != deletedRow {
		if err != nil {
			err = errors.New("an item has no usable ts")
		}
		return record, err
	}
	field := gjson.Parse(raw).Map()
	if record.Subtype == changedRow {
		if record, err = message.ParseRecord(channel, field["message"].Raw); err != nil {
			return record, errNoMessage
		}
		return record, nil
	}
	if record, err = message.ParseRecord(channel, cmp.Or(field["previous_message"].Raw, field["original"].Raw)); err != nil {
		// All that is left is the key, and the record has no Raw.
		record = message.Record{Channel: channel, TS: message.OptionalTS(cmp.Or(field["deleted_ts"].String(), field["original_ts"].String()))}
	}
	if record.Deleted = true; record.TS == 0 {
		return record, errNoMessage
	}
	return record, nil
}
