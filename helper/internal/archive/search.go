package archive

import (
	"context"
	"slices"

	"slackhand/helper/message"
)

// RankedAtOnce is how many matches are ranked against each other. Beyond them
// come the next newest, ranked in turn, so cursors reach every match once.
const RankedAtOnce = 1000

const defaultLimit = 20

// Search is a query with its names resolved to IDs.
type Search struct {
	Query                 Query
	Channels, NotChannels []string
	Users, NotUsers       []string
	Mentions              map[string]string // from a name in Query.Mentions to the ID of a person or group
	Range                 message.Range     // holds as well as the query's own
	Newest                bool              // by time, as is any search without words
	IncludeDeleted        bool
	Limit                 int
	Cursor                string
}

// Hits is a page of matches.
type Hits struct {
	Records []message.Record
	Cursors []string // each resumes after the record at its index
	More    bool
	Bounded bool // there are more matches than are ranked at once
}

// Search finds the messages that match.
func (a *Archive) Search(ctx context.Context, s Search) (Hits, error) {
	after, err := parseCursor(s.Cursor)
	if err != nil {
		return Hits{}, err
	}
	if s.Range = s.Range.Intersect(s.Query.Range); s.Limit <= 0 {
		s.Limit = defaultLimit
	}
	return read(ctx, a, func(x *index) (Hits, error) {
		hits, bounded, err := x.find(s, after)
		if err != nil {
			return Hits{}, err
		}
		page := Hits{More: len(hits) > s.Limit, Bounded: bounded}
		var ids []int64
		for _, h := range hits[:min(len(hits), s.Limit)] {
			ids, page.Cursors = append(ids, h.id), append(page.Cursors, h.cursor())
		}
		rows, err := selectRows(x.db, countReplies+` FROM json_each(?) j CROSS JOIN messages m ON m.id = j.value ORDER BY j.key`, jsonList(ids))
		if err != nil {
			return Hits{}, err
		}
		page.Records, err = x.records(rows)
		return page, err
	})
}

// find returns the matches after a cursor in their order: more than the limit if there are more.
func (x *index) find(s Search, after hit) (hits []hit, bounded bool, err error) {
	f := finder{Search: s, db: x.db}
	if f.match, f.rank, err = x.compile(s); err != nil {
		return nil, false, err
	}
	low, high, err := idRange(x.db, s.Range)
	if err != nil {
		return nil, false, err
	}
	if after != (hit{}) {
		if hits, err = f.newest(after.floor, after.top, unlimited); err != nil {
			return nil, false, err
		}
		hits = slices.DeleteFunc(ordered(hits, after.floor, after.top), func(h hit) bool { return byRank(h, after) <= 0 })
		high, bounded = min(high, after.floor-1), after.floor > low
	}
	for len(hits) <= s.Limit && low <= high {
		window, err := f.window(low, high)
		if err != nil {
			return nil, false, err
		} else if len(window) == 0 {
			break
		}
		hits, high, bounded = append(hits, window...), window[0].floor-1, bounded || window[0].floor > low
	}
	return hits, bounded && f.isRanked(), nil
}

const unlimited = -1

// finder is a search under way.
type finder struct {
	Search
	db    querier
	match string
	rank  ranker
}

func (f finder) isRanked() bool { return !f.Newest && f.rank.terms > 0 }

// window returns the newest matches between two IDs that are put in order together.
func (f finder) window(low, high int64) ([]hit, error) {
	size := f.Limit + 1
	if f.isRanked() {
		size = RankedAtOnce
	}
	found, err := f.newest(low, high, size+1)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if len(found) <= size {
		return ordered(found, low, found[0].id), nil
	}
	floor, next := found[size-1].id, found[size].id
	if found = found[:size]; f.isRanked() {
		return ordered(found, floor, found[0].id), nil
	}
	// An order by time holds from one window to the next only if no run of IDs is cut.
	start, err := runStart(f.db, floor)
	if err == nil && start <= next {
		var rest []hit
		rest, err = f.newest(start, next, unlimited)
		found = append(found, rest...)
	}
	return ordered(found, start, found[0].id), err
}

// newest returns matches between two IDs, from the highest down.
func (f finder) newest(low, high int64, limit int) ([]hit, error) {
	type candidate struct {
		hit
		sketch []byte
	}
	// The match may only rule out the other conversations, and a new one can arrive at any time.
	candidates, err := collect(f.db, func(c *candidate) []any { return []any{&c.id, &c.ts, &c.sketch} },
		`SELECT m.id, m.ts, m.sketch FROM postings p CROSS JOIN messages m ON m.id = p.rowid
		WHERE postings MATCH ? AND p.rowid BETWEEN ? AND ? AND m.ts BETWEEN ? AND ? AND m.state <= ?
		AND (? OR m.channel `+inChannels+`)
		ORDER BY p.rowid DESC LIMIT ?`,
		f.match, low, high, f.Range.Since, f.Range.End(), maxState(f.IncludeDeleted), len(f.Channels) == 0, jsonList(f.Channels), limit)
	found := make([]hit, len(candidates))
	for i, c := range candidates {
		if found[i] = c.hit; f.isRanked() {
			found[i].score = f.rank.score(c.sketch)
		}
	}
	return found, err
}
