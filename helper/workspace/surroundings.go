package workspace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// surroundings adds to hits the messages near them, or their whole threads.
type surroundings struct {
	team         *team.Team
	reach        *Reach
	distance     int
	wholeThreads bool
}

// nearby is how far from a message another can be and still give it context.
const nearby = 6 * message.TS(time.Hour/time.Microsecond)

// passage is a thread or a stretch of a conversation, fetched once for all its hits.
type passage struct {
	fetcher
	root message.TS // zero for a stretch
	span message.Range
	fetched
	err error
}

// fill returns the hits that fit with their surroundings, and moves the cursor to the first that does not.
func (s surroundings) fill(ctx context.Context, hits []merged, space room, cursor *activityCursor) []message.Message {
	shown := map[message.Key]bool{}
	for _, key := range cursor.Shown {
		shown[key] = true
	}
	hits = slices.DeleteFunc(hits, func(h merged) bool {
		return shown[h.record.Key()] || s.wholeThreads && shown[message.Key{Channel: h.record.Channel, TS: h.record.ThreadTS}]
	})
	isHit := map[message.Key]bool{}
	for _, h := range hits {
		isHit[h.record.Key()] = true
	}
	var records []message.Record
	var ends []int
	for i, cluster := range s.clusters(ctx, hits) {
		if cluster == nil {
			cursor.Marks, hits = hits[i].from, hits[:i]
			break
		}
		for _, record := range cluster {
			if !shown[record.Key()] {
				shown[record.Key()], records = true, append(records, record)
			}
		}
		ends = append(ends, len(records))
	}
	messages := s.team.Render(ctx, records)
	for i, m := range messages {
		m.Context = !isHit[m.Key()]
		messages[i] = excerpt(m, activityRunes)
	}
	fitting := slices.IndexFunc(messages, func(m message.Message) bool { return !space.take(0, printedSize(m)+len(m.ChannelName)) })
	if fitting >= 0 {
		whole, _ := slices.BinarySearch(ends, fitting+1)
		if whole == 0 {
			s.reach.note("what surrounds %s/%s is longer than a page; read it for the rest", hits[0].record.Channel, hits[0].record.TS)
			whole, ends[0] = 1, max(fitting, 1)
		}
		if messages = messages[:ends[whole-1]]; whole < len(hits) {
			cursor.Marks, hits = hits[whole].from, hits[:whole]
		}
	}
	s.remember(cursor, messages, hits)
	return append([]message.Message{}, messages...)
}

// remember keeps in the cursor what the next page could meet again.
func (s surroundings) remember(cursor *activityCursor, messages []message.Message, hits []merged) {
	if len(hits) == 0 || s.distance == 0 && !s.wholeThreads {
		return
	}
	for _, m := range messages {
		if !s.wholeThreads || !m.IsReply() {
			cursor.Shown = append(cursor.Shown, m.Key())
		}
	}
	// Older hits reach no further forward than to the last one shown.
	last := hits[len(hits)-1].record.TS
	cursor.Shown = slices.DeleteFunc(cursor.Shown, func(key message.Key) bool { return key.TS > last && s.distance == 0 || key.TS > last+nearby })
}

// clusters returns each hit, first, with its surroundings; nil where a rate limit withheld those.
func (s surroundings) clusters(ctx context.Context, hits []merged) [][]message.Record {
	byKey := map[message.Key]*passage{}
	var passages []*passage
	of := make([]*passage, len(hits))
	for i, h := range hits {
		key := message.Key{Channel: h.record.Channel}
		if s.wholeThreads || h.record.IsReply() {
			key.TS = h.record.ThreadTS
		}
		if s.distance == 0 && !s.wholeThreads || s.distance == 0 && key.TS == 0 && h.next.Skip == 0 {
			continue
		}
		if byKey[key] == nil {
			byKey[key] = &passage{fetcher: fetcher{team: s.team, channel: key.Channel}, root: key.TS}
			byKey[key].span.Until = h.record.TS + nearby
			passages = append(passages, byKey[key])
		}
		of[i] = byKey[key]
		of[i].span.Since = h.record.TS - nearby // hits come newest first
	}
	inParallel(passages, func(p *passage) { p.load(ctx) })

	clusters := make([][]message.Record, len(hits))
	for i, h := range hits {
		clusters[i] = []message.Record{h.record}
		if of[i] == nil {
			continue
		}
		near, err := s.near(ctx, of[i], h.record)
		if err != nil {
			s.reach.note("some surrounding messages are missing: %v", err)
		}
		if fault.Is(err, fault.RateLimited) && i > 0 {
			clusters[i] = nil
			break
		}
		if at := slices.IndexFunc(near, func(r message.Record) bool { return r.TS == h.record.TS }); at >= 0 {
			clusters[i][0] = near[at] // a search result lacks reactions and replies
		}
		clusters[i] = append(clusters[i], near...)
	}
	return clusters
}

func (p *passage) load(ctx context.Context) {
	if coverageOf(ctx, p.team, []string{p.channel}).holds(p.team, message.Range{Since: cmp.Or(p.root, p.span.Since)}) {
		p.team = p.team.Offline()
	}
	if p.root != 0 {
		p.fetched, p.err = p.wholeThread(ctx, p.root)
		return
	}
	p.fetched, p.err = p.history(ctx, p.span, slack.MaxPage)
	slices.Reverse(p.records)
}

func (s surroundings) near(ctx context.Context, p *passage, record message.Record) ([]message.Record, error) {
	if p.root != 0 && s.wholeThreads || p.err != nil {
		return p.records, p.err
	}
	at := slices.IndexFunc(p.records, func(r message.Record) bool { return r.TS == record.TS })
	if at < 0 && p.more { // the stretch held more than one page
		own := &passage{fetcher: p.fetcher, span: message.Range{Since: record.TS - nearby, Until: record.TS + nearby}}
		own.load(ctx)
		own.more = false
		return s.near(ctx, own, record)
	} else if at < 0 {
		return nil, nil
	}
	near := slices.Clone(p.records[max(at-s.distance, 0):min(at+s.distance+1, len(p.records))])
	near = slices.DeleteFunc(near, func(r message.Record) bool { return p.root == 0 && max(r.TS-record.TS, record.TS-r.TS) > nearby })
	if full := p.records[at]; s.wholeThreads && full.ReplyCount > 0 { // Slack's search does not tell a root
		thread, err := p.wholeThread(ctx, full.TS)
		return append(near, thread.records...), err
	}
	return near, nil
}
