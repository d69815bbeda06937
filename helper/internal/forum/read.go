package forum

import (
	"cmp"
	"context"
	"slices"

	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/journal"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// readHistory returns the top-level messages in the span, oldest first.
func (r *room) readHistory(ctx context.Context, span message.Range) ([]message.Record, error) {
	known, err := r.journal.Load()
	if err != nil {
		return nil, err
	}
	var expected []*fold.Entry
	for _, entry := range known.Entries {
		if entry.Thread == 0 && span.Contains(entry.TS) {
			expected = append(expected, entry)
		}
	}
	return r.read(ctx, slack.PageRequest{Channel: r.Channel, Range: span}, known, expected)
}

// readThread returns a task's message and its replies, oldest first.
func (r *room) readThread(ctx context.Context, task *fold.Task) ([]message.Record, error) {
	known, err := r.journal.Load()
	if err != nil {
		return nil, err
	}
	var expected []*fold.Entry
	for _, event := range task.Events {
		if event.Thread == task.TS {
			expected = append(expected, event.Entry)
		}
	}
	records, err := r.read(ctx, slack.PageRequest{Channel: r.Channel, Thread: task.TS}, known, expected)
	if slack.Code(err) == "thread_not_found" { // only the history can prove that the root is gone
		return r.readHistory(ctx, message.Range{Since: task.TS, Until: task.TS})
	}
	var changes journal.Changes
	if err == nil && len(records) > 0 && records[0].TS == task.TS && repliesOf(records[0]) != known.Replies[task.TS] {
		changes.SetReplies(task.TS, repliesOf(records[0]))
	}
	return records, cmp.Or(err, r.journal.Append(&changes))
}

func repliesOf(root message.Record) journal.Replies {
	if root.ReplyCount == 0 {
		return journal.Replies{}
	}
	return journal.Replies{Count: root.ReplyCount, Latest: root.LatestReply}
}

// read takes every page of a request into the journal, and marks as deleted what was expected and came on none.
func (r *room) read(ctx context.Context, request slack.PageRequest, known *journal.Contents, expected []*fold.Entry) ([]message.Record, error) {
	if err := r.in.NeedLogin("the forum"); err != nil {
		return nil, err
	}
	var records []message.Record
	var limited bool
	var unread error // one attachment that cannot be fetched does not hold up the other messages
	for more := true; more; {
		observed := r.in.Now()
		page, err := r.in.Slack.Messages(ctx, request)
		if err != nil {
			return nil, err
		}
		unread = cmp.Or(unread, r.absorb(ctx, known, page.Records, observed))
		records, limited = append(records, page.Records...), limited || page.Limited
		request.Cursor, more = page.Next, page.Next != ""
	}
	slices.SortStableFunc(records, func(a, b message.Record) int { return cmp.Compare(a.TS, b.TS) })
	records = slices.CompactFunc(records, func(a, b message.Record) bool { return a.TS == b.TS })

	var changes journal.Changes
	for _, entry := range expected {
		at, found := slices.BinarySearchFunc(records, entry.TS, func(record message.Record, ts message.TS) int { return cmp.Compare(record.TS, ts) })
		if isHidden := limited && at == 0; !found && !isHidden && !entry.Deleted {
			changes.SetDeleted(entry.TS, true)
		}
	}
	return records, cmp.Or(r.journal.Append(&changes), unread)
}
