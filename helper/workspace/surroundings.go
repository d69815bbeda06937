package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// surroundings finds the messages near some hits, or their whole threads.
type surroundings struct {
	team         *team.Team
	person       string
	distance     int
	wholeThreads bool
	// passages are keyed by conversation and thread root; a zero root is the conversation itself.
	passages map[message.Key]*passage
}

// passage is a thread or a stretch of a conversation, fetched once for all its hits.
type passage struct {
	key     message.Key
	span    message.Range
	records []message.Record // oldest first
	err     error
}

const (
	// nearby is how far from a message another can be and still give it context.
	nearby     = message.TS(6 * time.Hour / time.Microsecond)
	maxStretch = 3000
)

var errBusy = fault.New(fault.Invalid, "a conversation has more than %d messages in this time", maxStretch).Then("ask for a shorter time")

// load fetches what surrounds the hits. The stretches come first, as they also
// tell which of Slack's search results began a thread.
func (s *surroundings) load(ctx context.Context, hits []hit) {
	s.passages = map[message.Key]*passage{}
	s.fetch(ctx, hits, func(h hit) (message.TS, bool) {
		return 0, !h.record.IsReply() && (s.distance > 0 || s.wholeThreads && h.source == Live)
	})
	for i, h := range hits {
		if stretch := s.passages[message.Key{Channel: h.record.Channel}]; stretch != nil {
			if at, found := stretch.find(h.record.TS); found {
				hits[i].record = stretch.records[at]
			}
		}
	}
	s.fetch(ctx, hits, func(h hit) (message.TS, bool) {
		return h.record.ThreadTS, s.wholeThreads && h.record.ThreadTS != 0 || s.distance > 0 && h.record.IsReply()
	})
}

func (s *surroundings) fetch(ctx context.Context, hits []hit, needs func(hit) (root message.TS, ok bool)) {
	wanted := map[message.Key]*passage{}
	for _, h := range hits { // newest first
		if root, ok := needs(h); ok {
			key := message.Key{Channel: h.record.Channel, TS: root}
			if wanted[key] == nil {
				wanted[key] = &passage{key: key, span: message.Range{Until: h.record.TS + nearby}}
			}
			wanted[key].span.Since = max(h.record.TS-nearby, 0)
		}
	}
	inParallel(slices.Collect(maps.Values(wanted)), func(p *passage) { p.load(ctx, s.team) })
	maps.Copy(s.passages, wanted)
}

func (p *passage) load(ctx context.Context, t *team.Team) {
	synced := coverageOf(ctx, t, []string{p.key.Channel}).holds(t, message.Range{Since: cmp.Or(p.key.TS, p.span.Since)})
	from := fetcher{team: offlineIf(synced, t), channel: p.key.Channel}
	var answer fetched
	if p.key.TS != 0 {
		answer, p.err = from.wholeThread(ctx, p.key.TS)
	} else {
		answer, p.err = from.history(ctx, p.span, maxStretch)
		slices.Reverse(answer.records)
		if answer.more && p.err == nil {
			p.err = errBusy
		}
	}
	p.records = answer.records
}

func (p *passage) find(ts message.TS) (int, bool) {
	return slices.BinarySearchFunc(p.records, ts, func(r message.Record, ts message.TS) int { return cmp.Compare(r.TS, ts) })
}

// of returns a message, first, and what surrounds it. With an error that is incomplete.
func (s *surroundings) of(record message.Record) (cluster []message.Record, err error) {
	cluster = []message.Record{record}
	if thread := s.passages[message.Key{Channel: record.Channel, TS: record.ThreadTS}]; thread != nil && record.ThreadTS != 0 {
		err = thread.err
		if s.wholeThreads {
			cluster = append(cluster, thread.records...)
		} else if record.IsReply() {
			cluster = append(cluster, thread.around(record.TS, s.distance)...)
		}
	}
	if stretch := s.passages[message.Key{Channel: record.Channel}]; stretch != nil && !record.IsReply() {
		err = cmp.Or(err, stretch.err)
		for _, near := range stretch.around(record.TS, s.distance) {
			if max(near.TS-record.TS, record.TS-near.TS) <= nearby {
				cluster = append(cluster, near)
			}
		}
	}
	return cluster, err
}

func (p *passage) around(ts message.TS, distance int) []message.Record {
	at, found := p.find(ts)
	if !found {
		return nil
	}
	return p.records[max(at-distance, 0):min(at+distance+1, len(p.records))]
}
