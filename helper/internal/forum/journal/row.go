package journal

import (
	"encoding/binary"

	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// A row is a frame, its values, and then its body as it is. The frame holds a
// letter for the kind of row, and the sizes of the other two parts.
const frameSize = 1 + 4 + 4

// The kinds of row.
const (
	entryRow    = 'e'
	deletedRow  = 'd'
	repliesRow  = 'r'
	coverageRow = 'c'
)

// Changes are rows on their way into a journal.
type Changes struct{ rows []byte }

// row writes a number as a varint, and a text after its size.
func (c *Changes) row(kind byte, body string, values ...any) {
	var encoded []byte
	for _, value := range values {
		switch value := value.(type) {
		case string:
			encoded = append(binary.AppendUvarint(encoded, uint64(len(value))), value...)
		case message.TS:
			encoded = binary.AppendUvarint(encoded, uint64(value))
		case int:
			encoded = binary.AppendUvarint(encoded, uint64(value))
		case bool:
			encoded, _ = binary.Append(encoded, binary.BigEndian, value) // fails only for a type without a size
		}
	}
	c.rows = binary.BigEndian.AppendUint32(append(c.rows, kind), uint32(len(encoded)))
	c.rows = binary.BigEndian.AppendUint32(c.rows, uint32(len(body)))
	c.rows = append(append(c.rows, encoded...), body...)
}

// Add records a version of a message.
func (c *Changes) Add(e fold.Entry) {
	values := []any{
		e.TS, e.Edited, e.Thread, e.User, string(e.Kind), e.ID, e.From, e.Task, e.Hash, e.Failed,
		e.To, e.Title, e.Capability, e.Deadline, e.Parent, e.Depth, e.Gone, e.Partial, e.Capabilities != nil,
	}
	for _, capability := range e.Capabilities {
		values = append(values, capability)
	}
	c.row(entryRow, e.Body, values...)
}

// SetDeleted records that Slack no longer has a message, or has it after all.
func (c *Changes) SetDeleted(ts message.TS, deleted bool) { c.row(deletedRow, "", ts, deleted) }

// SetReplies records how far a thread has been read.
func (c *Changes) SetReplies(root message.TS, read Replies) {
	c.row(repliesRow, "", root, read.Count, read.Latest)
}

// SetCoverage records how far the channel has been read.
func (c *Changes) SetCoverage(read Coverage) {
	c.row(coverageRow, "", read.Through, read.Whole, read.Window, read.Markers)
}

// cursor reads the values of a row in turn. Its texts are parts of the one string.
type cursor struct {
	values  string
	at      int
	damaged bool
}

func (c *cursor) number() (value uint64) {
	for shift := 0; c.at < len(c.values); shift += 7 {
		digit := c.values[c.at]
		c.at++
		if value |= uint64(digit&0x7f) << shift; digit < 0x80 {
			return value
		}
	}
	c.damaged = true
	return 0
}

func (c *cursor) text() string {
	size := c.number()
	if size > uint64(len(c.values)-c.at) {
		c.at, c.damaged = len(c.values), true
		return ""
	}
	c.at += int(size)
	return c.values[c.at-int(size) : c.at]
}

func (c *cursor) ts() message.TS { return message.TS(c.number()) }
func (c *cursor) flag() bool     { return c.number() != 0 }

func (c *cursor) entry() *fold.Entry {
	e := &fold.Entry{TS: c.ts(), Edited: c.ts(), Thread: c.ts(), User: c.text()}
	e.Kind, e.ID, e.From, e.Task, e.Hash, e.Failed = wire.Kind(c.text()), c.text(), c.text(), c.text(), c.text(), c.flag()
	e.To, e.Title, e.Capability, e.Deadline, e.Parent = c.text(), c.text(), c.text(), c.ts(), c.text()
	e.Depth, e.Gone, e.Partial = int(c.number()), c.flag(), c.flag()
	if c.flag() {
		e.Capabilities = []string{}
	}
	for c.at < len(c.values) {
		e.Capabilities = append(e.Capabilities, c.text())
	}
	return e
}

// take adds a row, and reports whether it was sound. An entry's body is set by the caller.
func (a *additions) take(kind byte, values string) (entry *fold.Entry, sound bool) {
	row := cursor{values: values}
	switch kind {
	case entryRow:
		if entry = row.entry(); !row.damaged {
			a.entries = append(a.entries, entry)
		}
	case deletedRow:
		if ts, isDeleted := row.ts(), row.flag(); !row.damaged {
			a.deleted[ts] = isDeleted
		}
	case repliesRow:
		if root, read := row.ts(), (Replies{int(row.number()), row.ts()}); !row.damaged {
			a.replies[root] = read
		}
	case coverageRow:
		if read := (Coverage{row.ts(), row.ts(), row.ts(), row.text()}); !row.damaged {
			a.coverage = read
		}
	default:
		return nil, false
	}
	return entry, !row.damaged
}
