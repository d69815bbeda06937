package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// parallelFetches is how many conversations or threads are read at once.
const parallelFetches = 6

// fetcher reads one conversation from Slack and stores what it gets. Where Slack
// cannot be reached or has no login, the archive answers.
type fetcher struct {
	team           *team.Team
	channel        string
	includeDeleted bool
}

// fetched is a fetcher's answer. With an error it may still hold the first records.
type fetched struct {
	records []message.Record
	more    bool // the range holds older messages too
	source  Source
	trouble error // why Slack was passed over
}

// history returns up to about want top-level messages, newest first.
func (f fetcher) history(ctx context.Context, span message.Range, want int) (fetched, error) {
	stored := func(span message.Range) (fetched, error) {
		records, err := f.stored(ctx, archive.Filter{Range: span, HistoryOnly: true, Limit: want + 1})
		return fetched{records: records[:min(len(records), want)], more: len(records) > want, source: Archive}, err
	}
	if f.team.Slack == nil {
		return stored(span)
	}
	live := fetched{source: Live, more: true}
	request := slack.PageRequest{Channel: f.channel, Range: span}
	var limited bool
	for live.more && len(live.records) < want {
		request.Limit = want - len(live.records)
		page, err := f.page(ctx, request)
		if err != nil && len(live.records) == 0 {
			return fallBack(err, func() (fetched, error) { return stored(span) })
		} else if err != nil {
			return live, err
		}
		slices.Reverse(page.Records)
		live.records = append(live.records, page.Records...)
		request.Cursor, live.more, limited = page.Next, page.Next != "", page.Limited
	}
	read, older := span, span
	if len(live.records) > 0 {
		older.Until = live.records[len(live.records)-1].TS - 1
	}
	if live.more {
		read.Since = older.Until + 1
	}
	if limited && !live.more && !older.IsEmpty() {
		hidden, err := stored(older)
		if live.trouble = errHiddenByPlan; len(hidden.records) > 0 {
			live.records, live.more, live.source = append(live.records, hidden.records...), hidden.more, Mixed
			read.Since = older.Until + 1
		} else if err != nil {
			return live, err
		}
	}
	var err error
	live.records, err = f.withDeleted(ctx, live.records, archive.Filter{Range: read, HistoryOnly: true})
	slices.SortFunc(live.records, func(a, b message.Record) int { return cmp.Compare(b.TS, a.TS) })
	return live, err
}

var errHiddenByPlan = fault.New(fault.Unavailable, "the workspace's plan hides older messages")

// wholeThread returns the thread that holds the message, oldest first.
func (f fetcher) wholeThread(ctx context.Context, ts message.TS) (fetched, error) {
	if f.team.Slack == nil {
		return f.storedThread(ctx, ts)
	}
	byTS := map[message.TS]message.Record{}
	// Slack's pages come in no known order, so only the last one makes a thread whole.
	for request := (slack.PageRequest{Channel: f.channel, Thread: ts}); ; {
		page, err := f.page(ctx, request)
		if err != nil {
			return fallBack(err, func() (fetched, error) { return f.storedThread(ctx, ts) })
		}
		for _, record := range page.Records {
			byTS[record.TS] = record
		}
		if asked := byTS[ts]; asked.IsReply() && asked.ThreadTS < ts {
			return f.wholeThread(ctx, asked.ThreadTS)
		}
		if request.Cursor = page.Next; page.Next == "" {
			break
		}
	}
	records, err := f.withDeleted(ctx, slices.Collect(maps.Values(byTS)), archive.Filter{Thread: ts})
	slices.SortFunc(records, func(a, b message.Record) int { return cmp.Compare(a.TS, b.TS) })
	return fetched{records: records, source: Live}, err
}

func (f fetcher) storedThread(ctx context.Context, ts message.TS) (fetched, error) {
	asked, _, err := f.team.Archive.Get(ctx, message.Key{Channel: f.channel, TS: ts})
	if err != nil {
		return fetched{}, err
	}
	records, err := f.stored(ctx, archive.Filter{Thread: cmp.Or(asked.ThreadTS, ts), OldestFirst: true})
	return fetched{records: records, source: Archive}, err
}

func (f fetcher) page(ctx context.Context, request slack.PageRequest) (slack.Page, error) {
	asked := f.team.Now()
	page, err := f.team.Slack.Messages(ctx, request)
	if err == nil {
		_, err = f.team.Store(ctx, page.Records, asked)
	}
	return page, err
}

func (f fetcher) stored(ctx context.Context, filter archive.Filter) ([]message.Record, error) {
	filter.Channels, filter.IncludeDeleted = []string{f.channel}, f.includeDeleted
	return f.team.Archive.List(ctx, filter)
}

// withDeleted adds what only the archive still has, where that was asked for.
func (f fetcher) withDeleted(ctx context.Context, live []message.Record, filter archive.Filter) ([]message.Record, error) {
	if !f.includeDeleted {
		return live, nil
	}
	stored, err := f.stored(ctx, filter)
	deleted := map[message.TS]message.Record{}
	for _, record := range stored {
		if record.Deleted {
			deleted[record.TS] = record
		}
	}
	live = slices.DeleteFunc(live, func(tombstone message.Record) bool { return deleted[tombstone.TS].Deleted })
	return slices.AppendSeq(live, maps.Values(deleted)), err
}

// fallBack lets the archive answer for Slack, if it has anything. A rate limit
// passes, so the true answer is worth waiting for.
func fallBack(trouble error, stored func() (fetched, error)) (fetched, error) {
	if !fault.Is(trouble, fault.RateLimited) {
		if answer, err := stored(); err == nil && len(answer.records) > 0 {
			answer.trouble = trouble
			return answer, nil
		}
	}
	return fetched{}, trouble
}

// credit records on the page where an answer came from.
func (p *Reach) credit(ctx context.Context, f fetcher, answer fetched) {
	p.Source = p.Source.and(answer.source)
	p.drawsOn(f.team)
	if answer.trouble != nil {
		p.note("only the archive could answer for some of this: %v", answer.trouble)
	}
	if answer.source == Archive {
		p.date(f.team, coverageOf(ctx, f.team, []string{f.channel}))
	}
}
