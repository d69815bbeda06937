package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// mergeCursor resumes a merger.
type mergeCursor struct {
	Range message.Range `json:"r,omitzero"`
	Marks []mark        `json:"m"`
	// Shown holds the fingerprints of the messages that were delivered and that a
	// feed could still bring. No rule tells which feed has which message, since
	// the archive grows between two pages.
	Shown []byte `json:"s,omitempty"`
}

// mark is how far one feed has been consumed.
type mark struct {
	Cursor string     `json:"c,omitempty"` // the archive's own
	Skip   int        `json:"s,omitempty"` // the number of Slack's results
	Until  message.TS `json:"u,omitempty"` // in time order, all that is newer was delivered
	Done   bool       `json:"d,omitempty"`
}

type fingerprint [5]byte

func fingerprintOf(workspace string, key message.Key) fingerprint {
	sum := sha256.Sum256(fmt.Append(nil, workspace, "/", key))
	return fingerprint(sum[:])
}

// hit is one result of a feed.
type hit struct {
	inquiry *inquiry
	record  message.Record
	source  Source
	next    mark
	// unwanted is a result of Slack's that our filters drop. It still moves the feed on.
	unwanted bool
	// from is where every feed stood before this hit.
	from []mark
}

func (h hit) fingerprint() fingerprint {
	return fingerprintOf(h.inquiry.team.Account.Name, h.record.Key())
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

// merger interleaves feeds, each message once: by time, or in turn where each has its own ranking.
type merger struct {
	feeds  []*feed
	newest bool
	cursor mergeCursor
	shown  map[fingerprint]bool
}

// newMerger asks Slack only where the archive falls short, which the first page decides.
func newMerger(ctx context.Context, inquiries []*inquiry, newest bool, cursor mergeCursor) (*merger, error) {
	m := &merger{newest: newest, cursor: cursor, shown: map[fingerprint]bool{}}
	for _, q := range inquiries {
		q.Newest, q.covered = newest, coverageOf(ctx, q.team, q.Channels)
		m.feeds = append(m.feeds,
			&feed{inquiry: q, source: Archive, fetch: q.fromArchive},
			&feed{inquiry: q, source: Live, fetch: q.fromSlack, at: mark{Done: !q.needsSlack()}})
	}
	if cursor.Marks != nil && len(cursor.Marks) != len(m.feeds) || len(cursor.Shown)%len(fingerprint{}) != 0 {
		return nil, errForeignCursor
	}
	for i, at := range cursor.Marks {
		if f := m.feeds[i]; at.Skip < 0 {
			return nil, errForeignCursor
		} else if f.source == Archive || f.inquiry.team.Slack != nil {
			f.at = at
		}
	}
	for sign := range slices.Chunk(cursor.Shown, len(fingerprint{})) {
		m.shown[fingerprint(sign)] = true
	}
	return m, nil
}

func (f *feed) isHungry() bool { return len(f.buffer) == 0 && !f.at.Done && f.err == nil }

func (f *feed) refill(ctx context.Context, want int) {
	f.fetches++
	f.buffer, f.more, f.err = f.fetch(ctx, f.at, want)
	// Only a rate limit is worth coming back for.
	f.at.Done = len(f.buffer) == 0 && !fault.Is(f.err, fault.RateLimited)
}

func (f *feed) pop() {
	until := f.at.Until
	f.at, f.buffer = f.buffer[0].next, f.buffer[1:]
	f.at.Until, f.at.Done = until, len(f.buffer) == 0 && !f.more
}

// take returns up to want hits.
func (m *merger) take(ctx context.Context, want int) (hits []hit) {
	taken := map[fingerprint]bool{}
	dropUnwanted := func(f *feed) bool {
		if len(f.buffer) == 0 {
			return false
		}
		head := f.buffer[0]
		sign := head.fingerprint()
		drop := head.unwanted || m.shown[sign] || taken[sign] || f.at.Until != 0 && head.record.TS > f.at.Until
		if drop {
			f.pop()
		}
		return drop
	}
	// Slack's results can all be unwanted, and one page must not read them all.
	tired := func(f *feed) bool { return f.source == Live && f.fetches >= want/slackPageSize+3 }
	for {
		if slices.ContainsFunc(m.feeds, dropUnwanted) {
			continue
		}
		hungry := m.feedsThat((*feed).isHungry)
		if len(hits) == want || slices.ContainsFunc(hungry, tired) {
			return hits
		}
		if len(hungry) > 0 {
			inParallel(hungry, func(f *feed) { f.refill(ctx, want) })
			continue
		}
		ready := m.feedsThat(func(f *feed) bool { return len(f.buffer) > 0 })
		if len(ready) == 0 {
			return hits
		}
		next := ready[len(hits)%len(ready)]
		if m.newest {
			next = slices.MaxFunc(ready, func(a, b *feed) int { return cmp.Compare(a.buffer[0].record.TS, b.buffer[0].record.TS) })
		}
		head := next.buffer[0]
		head.source, head.from = next.source, m.marks()
		hits, taken[head.fingerprint()] = append(hits, head), true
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

// cursorAfter returns the cursor of the page after one that delivered the first
// hits, as the given messages; "" if nothing is left. With surroundings, a later
// page could meet any of those again.
func (m *merger) cursorAfter(operation string, hits []hit, delivered int, messages []message.Message, withSurroundings bool) string {
	next := m.cursor
	if next.Marks = m.marks(); delivered < len(hits) {
		next.Marks = hits[delivered].from
	}
	var open int
	var reach message.TS // the newest time that an open feed could still bring
	for i, f := range m.feeds {
		at := &next.Marks[i]
		if at.Done {
			*at = mark{Done: true}
			continue
		}
		if m.newest && f.err == nil && delivered > 0 {
			at.Until = min(cmp.Or(at.Until, message.Latest), hits[delivered-1].record.TS)
		}
		open, reach = open+1, max(reach, cmp.Or(at.Until, message.Latest))
	}
	if open == 0 {
		return ""
	}
	// The archive's own cursor needs no help.
	overlap := m.newest || len(next.Shown) > 0 || len(m.feedsThat(func(f *feed) bool { return f.source == Live && f.fetches > 0 })) > 0
	for _, shown := range messages {
		if withSurroundings || overlap && shown.TS <= reach {
			sign := fingerprintOf(shown.Workspace, shown.Key())
			next.Shown = append(next.Shown, sign[:]...)
		}
	}
	return encodeCursor(operation, next)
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

// renderHits renders each workspace's hits together, and keeps their order.
func renderHits(ctx context.Context, hits []hit) []message.Message {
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
