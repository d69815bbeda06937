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

// fewDeletions is the most of a conversation's oldest messages that count as deleted by hand.
const fewDeletions = 10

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
	return j.judgeOldest(ctx, survivor, asked)
}

// judgeOldest is provenSince for what has vanished before the oldest message that Slack shows.
func (j *job) judgeOldest(ctx context.Context, survivor message.TS, asked time.Time) (message.TS, error) {
	lost, err := j.pass.Archive.List(ctx, archive.Filter{
		Channels: []string{j.ID}, Range: message.Range{Until: survivor - 1}, HistoryOnly: true, IncludeDeleted: true, Limit: fewDeletions + 1,
	})
	if len(lost) == 0 || j.Expiring {
		return survivor, err
	}
	newest, oldest := lost[0], lost[len(lost)-1]
	if !newest.Deleted && j.Doubted.recursIn(newest.TS, asked) {
		return survivor, j.restoreDoubted(ctx, asked)
	}
	var suspects []message.TS
	authors := map[string]bool{}
	for _, record := range lost {
		if !record.Deleted {
			suspects = append(suspects, record.TS)
			authors[record.User] = true
		}
	}
	switch {
	case len(lost) > fewDeletions || len(authors) > 1: // people delete their own messages, and a policy takes everyone's
		return survivor, nil
	case oldest.TS > before(survivor, time.Hour): // Slack applies a policy about daily, and so would hardly part these
	case fitsRetention(newest.TS, survivor, message.At(asked)):
		return survivor, nil
	case len(suspects) > 0:
		err = j.doubt(ctx, suspects)
	}
	return oldest.TS, err
}

// fitsRetention reports whether a policy of a usual length would take the one message and spare the other.
func fitsRetention(lost, survivor, now message.TS) bool {
	const year = 365
	lostAge := int(now.Time().Sub(lost.Time()) / day)
	return slices.ContainsFunc([]int{1, 7, 14, 30, 60, 90, 180, max(lostAge/year, 1) * year}, func(days int) bool {
		return days <= lostAge && survivor > before(now, time.Duration(days+1)*day)
	})
}

// doubted is first messages that count as deleted, though a policy of an unusual length may have removed them.
type doubted struct {
	Messages []message.TS `json:"messages"`
	Newest   message.TS   `json:"newest"`
	Seen     message.TS   `json:"seen"` // when Slack last had that one
}

// doubt notes the messages, newest first, with the replies that will go with them.
func (j *job) doubt(ctx context.Context, suspects []message.TS) error {
	for _, ts := range suspects {
		thread, err := j.pass.Archive.List(ctx, archive.Filter{Channels: []string{j.ID}, Thread: ts})
		if err != nil {
			return err
		}
		for _, record := range thread {
			j.Doubted.Messages = append(j.Doubted.Messages, record.TS)
		}
	}
	j.Doubted.Newest, j.Doubted.Seen = suspects[0], j.Checked
	return nil
}

// recursIn reports whether the next message has vanished in a later daily run, at about the same age.
func (d doubted) recursIn(next message.TS, asked time.Time) bool {
	age := d.Seen.Time().Sub(d.Newest.Time())
	return d.Newest != 0 && asked.Sub(d.Seen.Time()) > day/2 && asked.Sub(next.Time()) >= age-day
}

// restoreDoubted shows the doubted messages again, since a policy has turned out to be the cause.
func (j *job) restoreDoubted(ctx context.Context, asked time.Time) error {
	var records []message.Record
	for _, ts := range j.Doubted.Messages {
		record, found, err := j.pass.Archive.Get(ctx, message.Key{Channel: j.ID, TS: ts})
		if err != nil {
			return err
		}
		record.Deleted = false
		if found {
			records = append(records, record)
		}
	}
	_, err := j.record(ctx, records, nil, asked)
	if err == nil {
		j.Doubted, j.Expiring = doubted{}, true
	}
	return err
}
