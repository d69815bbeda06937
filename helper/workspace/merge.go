package workspace

import (
	"cmp"
	"context"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// mark is how far one feed has been consumed.
type mark struct {
	Cursor string     `json:"c,omitempty"` // the archive's own
	Skip   int        `json:"s,omitempty"` // the number of Slack's results
	Before message.TS `json:"b,omitempty"` // guards Skip against results that arrive in between
	Done   bool       `json:"d,omitempty"`
}

// hit is one result of a feed.
type hit struct {
	inquiry *inquiry
	record  message.Record
	next    mark
	// ghost is a result of Slack's that is not wanted, or that the archive gives
	// too. It is consumed in its turn, which keeps the feeds in step.
	ghost bool
}

// feed is the results of one inquiry from one source, fetched as they are needed.
type feed struct {
	inquiry *inquiry
	source  Source
	fetch   func(ctx context.Context, from mark, want int) (hits []hit, more bool, err error)

	at      mark
	buffer  []hit
	more    bool
	fetches int
	err     error
}

// merger interleaves feeds: by time, or in turn where each has its own ranking.
type merger struct {
	feeds  []*feed
	newest bool
}

// merged is a hit, and where every feed stood before it.
type merged struct {
	hit
	from []mark
}

// newMerger resumes at the marks. Without any, it asks Slack only where the archive falls short.
func newMerger(ctx context.Context, inquiries []*inquiry, newest bool, marks []mark) (*merger, error) {
	m := &merger{newest: newest}
	for _, q := range inquiries {
		q.Newest = newest
		q.covered = coverageOf(ctx, q.team, q.Channels)
		m.feeds = append(m.feeds,
			&feed{inquiry: q, source: Archive, fetch: q.fromArchive},
			&feed{inquiry: q, source: Live, fetch: q.fromSlack, at: mark{Done: q.team.Slack == nil || q.covered.holds(q.team, q.Range)}})
	}
	if marks != nil && len(marks) != len(m.feeds) {
		return nil, errForeignCursor
	}
	for i, at := range marks {
		if at.Skip < 0 {
			return nil, errForeignCursor
		}
		at.Done = at.Done || m.feeds[i].source == Live && m.feeds[i].inquiry.team.Slack == nil
		m.feeds[i].at = at
	}
	return m, nil
}

func (f *feed) refill(ctx context.Context, want int) {
	if len(f.buffer) > 0 || f.at.Done || f.err != nil {
		return
	}
	f.fetches++
	f.buffer, f.more, f.err = f.fetch(ctx, f.at, want)
	// Only a rate limit is worth coming back for.
	f.at.Done = len(f.buffer) == 0 && !fault.Is(f.err, fault.RateLimited)
}

func (f *feed) pop() {
	f.at, f.buffer = f.buffer[0].next, f.buffer[1:]
	f.at.Done = len(f.buffer) == 0 && !f.more
}

// take returns up to want hits.
func (m *merger) take(ctx context.Context, want int) (hits []merged) {
	maxFetches := want/slackPageSize + 3
	for turn := 0; len(hits) < want; turn++ {
		hungry := slices.DeleteFunc(slices.Clone(m.feeds), func(f *feed) bool { return len(f.buffer) > 0 || f.at.Done || f.err != nil })
		if slices.ContainsFunc(hungry, func(f *feed) bool { return f.fetches >= maxFetches }) {
			break
		}
		inParallel(hungry, func(f *feed) { f.refill(ctx, want) })
		ready := slices.DeleteFunc(slices.Clone(m.feeds), func(f *feed) bool { return len(f.buffer) == 0 })
		if len(ready) == 0 {
			break
		}
		next := ready[turn%len(ready)]
		if m.newest {
			next = slices.MaxFunc(ready, func(a, b *feed) int { return cmp.Compare(a.buffer[0].record.TS, b.buffer[0].record.TS) })
		}
		head := next.buffer[0]
		if head.ghost {
			next.pop()
			continue
		}
		hits = append(hits, merged{head, m.marks()})
		for _, f := range ready {
			if other := f.buffer[0]; other.record.Key() == head.record.Key() && other.inquiry.team == head.inquiry.team {
				f.pop()
			}
		}
	}
	for _, f := range m.feeds {
		for len(f.buffer) > 0 && f.buffer[0].ghost {
			f.pop()
		}
	}
	return hits
}

// marks returns where the feeds stand, or nil once all have ended.
func (m *merger) marks() []mark {
	marks := make([]mark, len(m.feeds))
	for i, f := range m.feeds {
		if marks[i] = f.at; f.at.Done {
			marks[i] = mark{Done: true}
		}
	}
	if !slices.ContainsFunc(marks, func(at mark) bool { return !at.Done }) {
		return nil
	}
	return marks
}

// report says on the page what was searched. It fails if nothing could be.
func (m *merger) report(reach *Reach, found int) error {
	var unanswered error
	for _, f := range m.feeds {
		q := f.inquiry
		reach.drawsOn(q.team)
		switch {
		case f.err != nil && f.source == Archive:
			return f.err
		case f.source == Archive:
			reach.Source = reach.Source.and(Archive)
		case f.err == nil && f.fetches > 0:
			reach.Source = reach.Source.and(Live)
		case f.err != nil:
			reach.note("Slack's own search of %s failed: %v", q.team.Account.Name, f.err)
			reach.date(q.team, q.covered)
			if q.covered.asOf.IsZero() {
				unanswered = f.err
			}
		case q.team.Slack == nil || q.covered.holds(q.team, q.Range):
			reach.date(q.team, q.covered)
		}
		if q.bounded {
			reach.note("many messages match, so the newest were ranked first; narrow the query or go on with the cursor")
		}
	}
	if found == 0 {
		return unanswered
	}
	return nil
}

// renderHits renders each workspace's hits together, and keeps their order.
func renderHits(ctx context.Context, hits []merged) []message.Message {
	records := map[*team.Team][]message.Record{}
	for _, h := range hits {
		records[h.inquiry.team] = append(records[h.inquiry.team], h.record)
	}
	rendered := map[*team.Team][]message.Message{}
	for t, own := range records {
		rendered[t] = t.Render(ctx, own)
	}
	messages := make([]message.Message, len(hits))
	for i, h := range hits {
		t := h.inquiry.team
		messages[i], rendered[t] = rendered[t][0], rendered[t][1:]
	}
	return messages
}
