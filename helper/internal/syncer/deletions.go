package syncer

import (
	"context"
	"slices"
	"time"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// tombstone is the subtype of what Slack leaves of a deleted root that has replies.
const tombstone = "tombstone"

// provenSince returns the time from which a message that a page of history lacks
// has been deleted. Before the oldest one that is shown, the plan may hide it,
// or retention may have removed it, which it does after a day at the soonest.
func (j *job) provenSince(ctx context.Context, page slack.Page, asked time.Time) (message.TS, error) {
	if page.Next != "" {
		return page.Records[0].TS, nil
	}
	survivor := message.Latest
	if at := slices.IndexFunc(page.Records, func(r message.Record) bool { return r.Subtype != tombstone }); at >= 0 {
		survivor = page.Records[at].TS
	}
	if young := message.At(asked.Add(-day)); page.Limited {
		return survivor, nil
	} else if young <= survivor {
		return young, nil
	}
	// Retention would hardly take the very first message alone, and spare one of the same hour.
	lost, err := j.pass.Archive.List(ctx, archive.Filter{
		Channels: []string{j.ID}, Range: message.Range{Until: survivor - 1}, HistoryOnly: true, IncludeDeleted: true, Limit: 2,
	})
	if len(lost) == 1 && lost[0].TS > before(survivor, time.Hour) {
		return lost[0].TS, nil
	}
	return survivor, err
}
