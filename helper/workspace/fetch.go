package workspace

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// parallelFetches is how many conversations or threads are read at once.
const parallelFetches = maxLiveStreams

// fetcher reads one conversation from Slack and stores what it gets. Where Slack
// cannot be reached or has no login, the archive answers.
type fetcher struct {
	team           *team.Team
	channel        string
	includeDeleted bool
}

// fetched is a fetcher's answer. With an error it may still hold the first records.
type fetched struct {
	provenance
	records []message.Record
	more    bool       // the range holds older messages too
	resume  message.TS // the replies from here on were not fetched
}

// provenance says who answered.
type provenance struct {
	source       Source
	trouble      error // why Slack was passed over
	hiddenByPlan bool
	expired      bool // the archive has older messages than Slack
}

func (p *provenance) credit(other provenance) {
	p.source = p.source.and(other.source)
	p.trouble = cmp.Or(p.trouble, other.trouble)
	p.hiddenByPlan = p.hiddenByPlan || other.hiddenByPlan
	p.expired = p.expired || other.expired
}

func oldestFirst(a, b message.Record) int { return cmp.Compare(a.TS, b.TS) }
func newestFirst(a, b message.Record) int { return cmp.Compare(b.TS, a.TS) }

// history returns up to about want top-level messages, newest first.
func (f fetcher) history(ctx context.Context, span message.Range, want int) (fetched, error) {
	if f.team.Slack == nil {
		return f.storedHistory(ctx, span, want)
	}
	answer, err := f.liveHistory(ctx, span, want)
	if err != nil && len(answer.records) == 0 {
		return fallBack(err, func() (fetched, error) { return f.storedHistory(ctx, span, want) })
	}
	read, older := span, span
	if len(answer.records) > 0 {
		older.Until = answer.records[len(answer.records)-1].TS - 1
	}
	if answer.more || answer.hiddenByPlan {
		read.Since = older.End() + 1
	}
	var storeErr error
	answer.records, storeErr = f.withDeleted(ctx, answer.records, archive.Filter{Range: read, HistoryOnly: true})
	slices.SortFunc(answer.records, newestFirst)
	if err = cmp.Or(err, storeErr); err != nil || answer.more || older.IsEmpty() {
		return answer, err
	}
	if !answer.hiddenByPlan {
		answer.expired, err = f.hasExpired(ctx, older)
		return answer, err
	}
	hidden, err := f.storedHistory(ctx, older, want)
	if len(hidden.records) > 0 {
		answer.records = append(answer.records, hidden.records...)
		answer.more = hidden.more
		answer.source = Mixed
	}
	return answer, err
}

// hasExpired reports whether the archive has messages from a time in which Slack has none. They
// are not shown with Slack's, since only a sync can tell retention from a deletion.
func (f fetcher) hasExpired(ctx context.Context, span message.Range) (bool, error) {
	span = span.Intersect(message.Range{Until: message.At(f.team.Now().AddDate(0, 0, -1))}) // no policy is shorter
	records, err := f.team.Archive.List(ctx, archive.Filter{Channels: []string{f.channel}, Range: span, HistoryOnly: true, Limit: 1})
	return len(records) > 0, err
}

func (f fetcher) liveHistory(ctx context.Context, span message.Range, want int) (fetched, error) {
	answer := fetched{provenance: provenance{source: Live}, more: true}
	request := slack.PageRequest{Channel: f.channel, Range: span}
	for answer.more && len(answer.records) < want {
		request.Limit = want - len(answer.records)
		page, err := f.page(ctx, request)
		if err != nil {
			return answer, err
		}
		slices.Reverse(page.Records)
		answer.records = append(answer.records, page.Records...)
		request.Cursor, answer.more = page.Next, page.Next != ""
		answer.hiddenByPlan = page.Limited && !answer.more
	}
	return answer, nil
}

func (f fetcher) storedHistory(ctx context.Context, span message.Range, want int) (fetched, error) {
	records, err := f.stored(ctx, archive.Filter{Range: span, HistoryOnly: true, Limit: want + 1})
	return fetched{provenance: provenance{source: Archive}, records: records[:min(len(records), want)], more: len(records) > want}, err
}

// wholeThread returns the thread that holds the message, oldest first.
func (f fetcher) wholeThread(ctx context.Context, ts message.TS) (fetched, error) {
	return f.threadFrom(ctx, ts, 0, math.MaxInt)
}

// threadFrom returns the thread that holds the message, oldest first: its root,
// and at least want of the replies from a time on.
func (f fetcher) threadFrom(ctx context.Context, ts, from message.TS, want int) (fetched, error) {
	if f.team.Slack == nil {
		return f.storedThread(ctx, ts)
	}
	byTS := map[message.TS]message.Record{}
	var newest, resume message.TS
	var err error
	for request := (slack.PageRequest{Channel: f.channel, Thread: ts, Range: message.Range{Since: from}}); ; {
		var page slack.Page
		if page, err = f.page(ctx, request); err != nil {
			break
		}
		for _, record := range page.Records {
			byTS[record.TS] = record
			newest = max(newest, record.TS)
		}
		asked := byTS[ts]
		if asked.IsReply() && asked.ThreadTS < ts {
			return f.threadFrom(ctx, asked.ThreadTS, from, math.MaxInt)
		}
		// Slack's pages may run in either direction. Only while the last reply
		// is yet to come do they run forward, and leave no gap if they stop.
		resume = 0
		if page.Next != "" && ts < newest && newest < asked.LatestReply {
			resume = newest + 1
		}
		request.Cursor = page.Next
		if page.Next == "" || resume != 0 && len(byTS) > want {
			break
		}
	}
	if err != nil && resume == 0 {
		return fallBack(err, func() (fetched, error) { return f.storedThread(ctx, ts) })
	}
	read := message.Range{Since: from, Until: max(resume-1, 0)}
	records, storeErr := f.withDeleted(ctx, slices.Collect(maps.Values(byTS)), archive.Filter{Thread: ts, Range: read})
	slices.SortFunc(records, oldestFirst)
	return fetched{provenance: provenance{source: Live}, records: records, resume: resume}, cmp.Or(err, storeErr)
}

func (f fetcher) storedThread(ctx context.Context, ts message.TS) (fetched, error) {
	asked, _, err := f.team.Archive.Get(ctx, message.Key{Channel: f.channel, TS: ts})
	if err != nil {
		return fetched{}, err
	}
	records, err := f.stored(ctx, archive.Filter{Thread: cmp.Or(asked.ThreadTS, ts), OldestFirst: true})
	return fetched{provenance: provenance{source: Archive}, records: records}, err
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
