package syncer

import (
	"context"
	"time"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

type thread struct {
	root        message.TS
	rootDeleted bool // the history has proved it
}

// fetchThread reads a thread whole. One that cannot be read is noted for the
// next sync, and does not hold up the rest of its conversation.
func (j *job) fetchThread(ctx context.Context, wanted thread) (Changes, error) {
	wanted.rootDeleted = wanted.rootDeleted || j.Unreadable[wanted.root].RootDeleted
	changes, err := j.compareThread(ctx, wanted)
	if !isSkip(err) {
		if err == nil {
			delete(j.Unreadable, wanted.root)
		}
		return changes, err
	}
	if j.Unreadable == nil {
		j.Unreadable = map[message.TS]unreadable{}
	}
	j.Unreadable[wanted.root] = unreadable{problemOf(err), wanted.rootDeleted}
	return changes, nil
}

func (j *job) compareThread(ctx context.Context, wanted thread) (total Changes, err error) {
	began := j.pass.Now()
	shown := map[message.TS]bool{wanted.root: true}
	for request := (slack.PageRequest{Channel: j.ID, Thread: wanted.root}); ; {
		page, asked, err := j.pass.messages(ctx, request)
		// By itself this proves nothing: the plan or retention may have hidden the thread.
		if missing := slack.Code(err) == "thread_not_found"; missing && !wanted.rootDeleted {
			return total, nil
		} else if err != nil && !missing {
			return total, err
		}
		for _, record := range page.Records {
			shown[record.TS] = true
		}
		changes, err := j.record(ctx, page.Records, nil, asked)
		total.add(changes)
		if err != nil || page.Limited && page.Next == "" {
			return total, err
		}
		request.Cursor = page.Next
		if page.Next == "" {
			break
		}
	}
	stored, err := j.pass.Archive.List(ctx, archive.Filter{Channels: []string{j.ID}, Thread: wanted.root})
	if err != nil {
		return total, err
	}
	var gone []message.TS
	for _, record := range stored {
		if !shown[record.TS] {
			gone = append(gone, record.TS)
		}
	}
	changes, err := j.record(ctx, nil, gone, began)
	total.add(changes)
	return total, err
}

// record stores what Slack showed and marks what it did not. Whatever the
// archive has learnt since Slack was asked stays as it is.
func (j *job) record(ctx context.Context, records []message.Record, gone []message.TS, asked time.Time) (Changes, error) {
	p := j.pass
	stored, err := p.Store(ctx, records, asked)
	if err != nil {
		return Changes{}, err
	}
	keys := make([]message.Key, len(gone))
	for i, ts := range gone {
		keys[i] = message.Key{Channel: j.ID, TS: ts}
	}
	if err := p.Archive.MarkDeleted(ctx, keys, asked); err != nil {
		return Changes{}, err
	}
	changes := Changes{Added: stored.Added, Changed: stored.Changed, Deleted: len(gone)}
	p.tally(func() {
		p.progress.add(changes)
		if stored.Added > 0 {
			for _, record := range records {
				p.authors[record.User]++
			}
		}
	})
	return changes, nil
}

func (c *Changes) add(more Changes) {
	c.Added += more.Added
	c.Changed += more.Changed
	c.Deleted += more.Deleted
}
