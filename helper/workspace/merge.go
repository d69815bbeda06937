package workspace

import (
	"context"
	"slices"

	"slackhand/helper/message"
)

// mergeCursor resumes a merger.
type mergeCursor struct {
	Range message.Range `json:"r,omitzero"`
	Marks []mark        `json:"m"`
	// Shown holds the identities of the messages that were delivered. No rule
	// tells which feed has which message, since the archive grows between two pages.
	Shown []string `json:"s,omitempty"`
}

// merger interleaves feeds, each message once: by time, or in turn where each has its own ranking.
type merger struct {
	feeds  []*feed
	newest bool
	cursor mergeCursor
}

// newMerger asks Slack only where the archive falls short, which the first page decides.
func newMerger(ctx context.Context, inquiries []*inquiry, newest bool, cursor mergeCursor) (*merger, error) {
	m := &merger{newest: newest, cursor: cursor}
	for _, q := range inquiries {
		q.Newest = newest
		q.covered = coverageOf(ctx, q.team, q.Channels)
		m.feeds = append(m.feeds, &feed{inquiry: q, source: Archive}, &feed{inquiry: q, source: Live, at: mark{Done: !q.needsSlack()}})
	}
	if cursor.Marks != nil && len(cursor.Marks) != len(m.feeds) {
		return nil, errForeignCursor
	}
	for i, at := range cursor.Marks {
		if f := m.feeds[i]; f.source == Archive || f.inquiry.team.Slack != nil {
			f.at = at
		}
	}
	return m, nil
}

// shown returns the identities of what earlier pages delivered.
func (m *merger) shown() map[string]bool {
	shown := make(map[string]bool, len(m.cursor.Shown))
	for _, identity := range m.cursor.Shown {
		shown[identity] = true
	}
	return shown
}

// take returns up to want hits.
func (m *merger) take(ctx context.Context, want int) (hits []hit) {
	taken := m.shown()
	// Slack's results can all be unwanted, and one page must not read them all.
	tired := func(f *feed) bool { return f.source == Live && f.fetches >= want/slackPageSize+3 }
	for {
		for _, f := range m.feeds {
			f.skip(taken)
		}
		hungry, ready := m.feedsThat((*feed).isHungry), m.feedsThat((*feed).isReady)
		switch {
		case len(hits) == want || len(hungry)+len(ready) == 0 || slices.ContainsFunc(hungry, tired):
			return hits
		case len(hungry) > 0:
			inParallel(hungry, func(f *feed) { f.refill(ctx, want) })
			continue
		}
		next := ready[len(hits)%len(ready)]
		if m.newest {
			next = slices.MaxFunc(ready, func(a, b *feed) int { return oldestFirst(a.buffer[0].record, b.buffer[0].record) })
		}
		head := next.buffer[0]
		head.source, head.from = next.source, m.marks()
		hits, taken[head.identity()] = append(hits, head), true
	}
}

func (m *merger) feedsThat(are func(*feed) bool) []*feed {
	return slices.DeleteFunc(slices.Clone(m.feeds), func(f *feed) bool { return !are(f) })
}

func (m *merger) marks() []mark {
	marks := make([]mark, len(m.feeds))
	for i, f := range m.feeds {
		marks[i] = f.at
	}
	return marks
}

// mayRepeat reports whether a later page could meet a message again. One search of each archive cannot.
func (m *merger) mayRepeat() bool {
	return len(m.cursor.Shown) > 0 || slices.ContainsFunc(m.feeds, func(f *feed) bool { return f.source == Live && f.fetches > 0 })
}

// after returns the cursor of the page after one that had no room for the hits
// that are left, and whether there is such a page. It will pass over the messages shown.
func (m *merger) after(left []hit, shown []message.Message) (next mergeCursor, more bool) {
	next = m.cursor
	next.Marks = m.marks()
	if len(left) > 0 {
		next.Marks = left[0].from
	}
	for i, at := range next.Marks {
		if at.Done {
			next.Marks[i] = mark{Done: true}
		} else {
			more = true
		}
	}
	for _, one := range shown {
		next.Shown = append(next.Shown, identityOf(one.Workspace, one.Key()))
	}
	return next, more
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
		case f.source == Archive || f.err == nil && f.fetches > 0:
			reach.Source = reach.Source.and(f.source)
		case f.err != nil:
			reach.note("Slack's own search of %s failed: %v", q.team.Account.Name, f.err)
			reach.date(q.team, q.covered)
			if q.covered.AsOf.IsZero() {
				unanswered = f.err
			}
		case !q.needsSlack():
			reach.date(q.team, q.covered)
			if q.team.Account.SignedIn() && len(q.Channels) == 0 && !q.covered.AsOf.IsZero() {
				reach.note("this covers the conversations that you have joined")
			}
		}
		if q.bounded {
			reach.note("many messages match, so only the newest were ranked; the cursor goes on to older ones")
		}
	}
	if found == 0 {
		return unanswered
	}
	return nil
}
