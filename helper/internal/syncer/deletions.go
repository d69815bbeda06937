package syncer

import (
	"context"
	"slices"
	"time"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// provenSince returns the time from which a message that a page of history lacks
// has been deleted. Before the oldest one that is shown, the plan may hide it,
// or retention may have removed it, which it does after a day at the soonest.
func (j *job) provenSince(ctx context.Context, page slack.Page, asked time.Time) (message.TS, error) {
	if page.Next != "" {
		return page.Records[0].TS, nil
	}
	survivor := message.Latest
	if at := slices.IndexFunc(page.Records, func(r message.Record) bool { return r.Subtype != message.Tombstone }); at >= 0 {
		survivor = page.Records[at].TS
	}
	if page.Limited {
		return survivor, nil
	}
	if young := message.At(asked.Add(-day)); young <= survivor {
		return young, nil
	}
	lost, err := j.pass.Archive.List(ctx, archive.Filter{
		Channels: []string{j.ID}, Range: message.Range{Until: survivor - 1}, HistoryOnly: true, IncludeDeleted: true, Limit: 2,
	})
	switch {
	case len(lost) == 2:
		return survivor, j.reconsider(ctx, lost[0], asked)
	case len(lost) == 0:
	case lost[0].TS > before(survivor, time.Hour): // Slack applies a policy about daily, and so would hardly part these
		return lost[0].TS, nil
	case !fitsRetention(lost[0].TS, survivor, message.At(asked)):
		if !lost[0].Deleted {
			j.Doubted = doubted{lost[0].TS, j.Checked.Time().Sub(lost[0].TS.Time())}
		}
		return lost[0].TS, nil
	}
	return survivor, err
}

// fitsRetention reports whether a policy of a usual length would take the one message and spare the other.
func fitsRetention(lost, survivor, now message.TS) bool {
	const year = 365
	lostAge := int(now.Time().Sub(lost.Time()) / day)
	return slices.ContainsFunc([]int{1, 7, 14, 30, 60, 90, 180, max(lostAge/year, 1) * year}, func(days int) bool {
		return days <= lostAge && survivor > before(now, time.Duration(days+1)*day)
	})
}

// doubted is a first message that counts as deleted, though a policy of an unusual length may have removed it.
type doubted struct {
	TS  message.TS    `json:"ts"`
	Age time.Duration `json:"age"` // when Slack last had it
}

// reconsider shows the doubted message again if the next one has vanished at the same age.
func (j *job) reconsider(ctx context.Context, next message.Record, asked time.Time) error {
	first := j.Doubted
	j.Doubted = doubted{}
	if first.TS == 0 || next.Deleted || asked.Sub(next.TS.Time()) < first.Age-day {
		return nil
	}
	record, found, err := j.pass.Archive.Get(ctx, message.Key{Channel: j.ID, TS: first.TS})
	if found {
		record.Deleted = false
		_, err = j.record(ctx, []message.Record{record}, nil, asked)
	}
	return err
}
