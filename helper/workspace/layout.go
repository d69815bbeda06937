package workspace

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// item is a message at its position.
type item struct {
	message.Message
	at position
}

// render turns the branches of the streams into items.
func render(ctx context.Context, streams []*stream, space room) {
	for _, s := range streams {
		s.flatten()
		most := room{len(s.items), space.bytes}.most() // nested replies do not count
		if s.thread != 0 {
			most = space.most()
		}
		if len(s.items) > most {
			s.rest = s.items[most].at
			s.more = true
			s.items = s.items[:most]
			s.records = s.records[:most]
		}
	}
	for i, messages := range renderEach(ctx, streams, func(s *stream) (*team.Team, []message.Record) { return s.team, s.records }) {
		s := streams[i]
		for j, m := range messages {
			m.Context = !s.selects(s.records[j])
			s.items[j].Message = m
		}
		if len(s.items) > 0 {
			s.items[0].skipTo(s.at)
		}
	}
}

// skipTo drops the text that an earlier page delivered. An edit since then can
// leave the offset nowhere, and the message then starts again.
func (i *item) skipTo(at position) {
	if i.at.top == at.top && i.at.reply == at.reply && 0 < at.offset && at.offset < len(i.Text) && utf8.RuneStart(i.Text[at.offset]) {
		i.at, i.Text, i.Continued = at, i.Text[at.offset:], true
	}
}

// selects applies the filters. The range of a conversation selects only its top-level messages.
func (s *stream) selects(record message.Record) bool {
	return s.author.wrote(record) && (s.thread == 0 || s.span.Contains(record.TS))
}

// flatten lists the messages in the order of delivery, up to the first thread that is incomplete.
func (s *stream) flatten() {
	add := func(record message.Record, at position) {
		s.records = append(s.records, record)
		s.items = append(s.items, item{at: at})
	}
	for _, b := range s.branches {
		start := s.startOf(b.top)
		replies := slices.DeleteFunc(b.replies.records, func(r message.Record) bool { return r.TS < start.reply || !s.selects(r) })
		if start.reply == 0 && (s.author.wrote(b.top) || len(replies) > 0) {
			add(b.top, position{top: b.top.TS})
		}
		for _, reply := range replies {
			add(reply, position{top: b.top.TS, reply: reply.TS})
		}
		s.credit(b.replies.provenance)
		if b.err == nil && b.replies.resume == 0 {
			continue
		}
		s.rest = start
		s.more = true
		s.err = cmp.Or(b.err, s.err)
		if resume := max(b.replies.resume, b.top.TS+1); resume > start.reply {
			s.rest = position{top: b.top.TS, reply: resume}
		}
		return
	}
}

// fill shares the page between the streams. A message that no page could hold
// is cut, and goes on in the next.
func fill(streams []*stream, space room) {
	lists := make([][]item, len(streams))
	for i, s := range streams {
		lists[i] = s.items
	}
	empty := true
	share(lists, func(i int, next item) bool {
		s := streams[i]
		count, bytes := 1, printedSize(next.Message)
		if next.at.reply != 0 && s.thread == 0 {
			count = 0
		}
		if s.taken == 0 && !empty {
			bytes += headingSize(next.Message)
		}
		if empty && bytes > space.bytes {
			s.items[0].Message = cut(next.Message, space.bytes)
			bytes = space.bytes
		}
		if !space.take(count, bytes) {
			s.crowdedOut = s.taken == 0
			return false
		}
		s.taken, empty = s.taken+1, false
		return true
	})
}

// next returns where the stream goes on after the items that were taken, if it does.
func (s *stream) next() (at position, open bool) {
	if s.taken > 0 && s.items[s.taken-1].Continues {
		last := s.items[s.taken-1]
		last.at.offset += len(last.Text)
		return last.at, true
	}
	if s.taken < len(s.items) {
		return s.items[s.taken].at, true
	}
	return s.rest, s.more && (s.err == nil || mayPass(s.err))
}

// inReadingOrder returns the items that were taken, oldest first, replies after their roots.
func (s *stream) inReadingOrder() []message.Message {
	items := slices.Clone(s.items[:s.taken])
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.at.top, b.at.top) })
	messages := make([]message.Message, len(items))
	for i, item := range items {
		messages[i] = item.Message
	}
	return messages
}
