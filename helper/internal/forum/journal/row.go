package journal

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// Changes are rows on their way into a journal. A row is a line of values with
// tabs between them, which no envelope may hold outside its body. The body
// follows its row as it is.
type Changes struct{ rows bytes.Buffer }

func (c *Changes) row(values ...any) {
	for _, value := range values {
		if ts, ok := value.(message.TS); ok {
			value = int64(ts)
		}
		fmt.Fprint(&c.rows, value, "\t")
	}
	c.rows.WriteByte('\n')
}

// Add records a version of a message.
func (c *Changes) Add(e fold.Entry) {
	values := []any{
		"entry", len(e.Body), e.TS, e.Edited, e.Thread, wire.OneLine(e.User), e.Kind, e.ID, e.From, e.Task, e.Hash, e.Failed,
		e.To, e.Title, e.Capability, e.Deadline, e.Parent, e.Depth, e.Gone, e.Capabilities != nil,
	}
	for _, capability := range e.Capabilities {
		values = append(values, capability)
	}
	c.row(values...)
	c.rows.WriteString(e.Body)
}

// SetDeleted records that Slack no longer has a message, or has it after all.
func (c *Changes) SetDeleted(ts message.TS, deleted bool) { c.row("deleted", ts, deleted) }

// SetReplies records how far a thread has been read.
func (c *Changes) SetReplies(root message.TS, read Replies) {
	c.row("replies", root, read.Count, read.Latest)
}

// SetCoverage records how far the channel has been read.
func (c *Changes) SetCoverage(read Coverage) {
	c.row("coverage", read.Through, read.Whole, read.Window, wire.OneLine(read.Markers))
}

// cursor reads the values of a row in turn.
type cursor struct {
	rest    string
	damaged bool
}

func (c *cursor) text() string {
	end := strings.IndexByte(c.rest, '\t')
	if end < 0 {
		c.rest, c.damaged = "", true
		return ""
	}
	value := c.rest[:end]
	c.rest = c.rest[end+1:]
	return value
}

func (c *cursor) number() int64 {
	value, err := strconv.Atoi(c.text())
	c.damaged = c.damaged || err != nil || value < 0
	return int64(value)
}

func (c *cursor) ts() message.TS { return message.TS(c.number()) }
func (c *cursor) flag() bool     { return c.text() == "true" }

func (c *cursor) entry() *fold.Entry {
	e := &fold.Entry{BodySize: c.number(), TS: c.ts(), Edited: c.ts(), Thread: c.ts(), User: c.text()}
	e.Kind, e.ID, e.From, e.Task, e.Hash, e.Failed = wire.Kind(c.text()), c.text(), c.text(), c.text(), c.text(), c.flag()
	e.To, e.Title, e.Capability, e.Deadline, e.Parent = c.text(), c.text(), c.text(), c.ts(), c.text()
	e.Depth, e.Gone = int(c.number()), c.flag()
	if c.flag() {
		e.Capabilities = []string{}
	}
	for len(c.rest) > len("\n") {
		e.Capabilities = append(e.Capabilities, c.text())
	}
	return e
}
