package archive

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"slackhand/helper/fault"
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

// hit is a match, and with that a cursor. Matches are ranked in windows: the
// IDs from floor to top. In time order each match is a window of its own.
type hit struct {
	id, score  int64
	top, floor int64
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
	match, rank, err := x.compile(s)
	if err != nil {
		return nil, false, err
	}
	// newest returns scored matches between two IDs.
	newest := func(low, high int64, limit int) ([]hit, error) {
		type candidate struct {
			id     int64
			sketch []byte
		}
		candidates, err := collect(x.db, func(c *candidate) []any { return []any{&c.id, &c.sketch} },
			`SELECT m.id, m.sketch FROM postings p CROSS JOIN messages m ON m.id = p.rowid
			WHERE postings MATCH ? AND p.rowid BETWEEN ? AND ? AND m.ts BETWEEN ? AND ? AND m.state <= ?
			ORDER BY p.rowid DESC LIMIT ?`, match, low, high, s.Range.Since, s.Range.End(), maxState(s.IncludeDeleted), limit)
		found := make([]hit, len(candidates))
		for i, c := range candidates {
			found[i] = hit{c.id, rank.score(c.sketch), c.id, c.id}
		}
		return found, err
	}
	low, high := idRange(s.Range)
	if after != (hit{}) {
		high = min(high, after.floor-1)
	}
	if after.floor < after.top {
		if hits, err = newest(after.floor, after.top, -1); err != nil {
			return nil, false, err
		}
		bounded = after.floor > low
		hits = slices.DeleteFunc(ranked(hits, after.floor, after.top), func(h hit) bool { return byRank(h, after) <= 0 })
	}
	if s.Newest || rank.terms == 0 {
		rest, err := newest(low, high, s.Limit+1)
		return append(hits, rest...), false, err
	}
	for len(hits) <= s.Limit && low <= high {
		window, err := newest(low, high, RankedAtOnce+1)
		if err != nil || len(window) == 0 {
			return hits, bounded, err
		}
		floor := low
		if len(window) > RankedAtOnce {
			window, floor, bounded = window[:RankedAtOnce], window[RankedAtOnce-1].id, true
		}
		hits, high = append(hits, ranked(window, floor, window[0].id)...), floor-1
	}
	return hits, bounded, nil
}

func ranked(window []hit, floor, top int64) []hit {
	for i := range window {
		window[i].floor, window[i].top = floor, top
	}
	slices.SortFunc(window, byRank)
	return window
}

func byRank(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) }

func (h hit) cursor() string {
	var parts []string
	for _, number := range []int64{h.floor, h.id - h.floor, h.top - h.id, h.score} {
		parts = append(parts, strconv.FormatInt(number, 36))
	}
	return strings.Join(parts, ".")
}

func parseCursor(cursor string) (hit, error) {
	if cursor == "" {
		return hit{}, nil
	}
	var numbers []int64
	parts := strings.Split(cursor, ".")
	for _, part := range parts {
		if number, err := strconv.ParseInt(part, 36, 62); err == nil && number >= 0 {
			numbers = append(numbers, number)
		}
	}
	if len(parts) != 4 || len(numbers) != 4 {
		return hit{}, fault.New(fault.Invalid, "the cursor is not one that a search gave").Then("pass it unchanged, or search without one")
	}
	id := numbers[0] + numbers[1]
	return hit{id: id, score: numbers[3], top: id + numbers[2], floor: numbers[0]}, nil
}
