package team

import (
	"cmp"
	"context"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Message asks Slack for one message, or without a login the archive. thread is
// its root, where that is known. A deleted root is still found while it has replies.
func (t *Team) Message(ctx context.Context, channel string, ts, thread message.TS) (message.Record, error) {
	missing := fault.New(fault.NotFound, "there is no message %s/%s", channel, ts).Then("read the conversation for its ts")
	if t.Slack == nil {
		record, found, err := t.Archive.Get(ctx, message.Key{Channel: channel, TS: ts})
		if err == nil && (!found || record.Deleted) {
			return message.Record{}, missing
		}
		return record, err
	}
	records, err := t.Slack.AllMessages(ctx, slack.PageRequest{Channel: channel, Thread: cmp.Or(thread, ts), Range: message.Range{Since: ts, Until: ts}})
	if err != nil && slack.Code(err) != "thread_not_found" {
		return message.Record{}, err
	}
	for _, record := range records {
		if record.TS == ts && (record.Subtype != message.Tombstone || record.ReplyCount > 0) {
			return record, nil
		}
	}
	return message.Record{}, missing
}
