package workspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// stream is one conversation or thread of a read.
type stream struct {
	fetcher
	key          string // names the stream in a cursor
	conversation message.Conversation
	thread       message.TS // zero for the conversation itself
	focus        message.TS // the message that a link points to
	span         message.Range
	author       string
	withReplies  bool
	at           position

	branches []branch
	items    []item
	rest     position // where to go on after the last item, if more
	more     bool
	skipped  int
	answers  []fetched
	err      error
}

// branch is a top-level message and its replies.
type branch struct {
	top     message.Record
	replies fetched
	err     error
}

// item is a message at its position.
type item struct {
	message.Message
	at position
}

const (
	// maxScannedPages bounds the search for one author's messages in a busy channel.
	maxScannedPages = 3
	// repliesBeforeFocus is how much of a long thread is shown before a linked reply.
	repliesBeforeFocus = 5
)

func (s *stream) label(ctx context.Context) string {
	label := s.team.Label(ctx, s.conversation)
	if s.thread != 0 {
		return "thread " + label + "/" + s.thread.String()
	}
	return label
}

// load gives each stream the items that might fit on the page. It fetches
// replies and names only for those.
func load(ctx context.Context, streams []*stream, space room) {
	inParallel(streams, func(s *stream) {
		if s.thread != 0 {
			s.loadThread(ctx, space)
		} else {
			s.loadHistory(ctx, space.most())
		}
	})
	offered := make([][]branch, len(streams))
	for i, s := range streams {
		offered[i] = s.branches
	}
	left := space
	chosen := share(offered, func(i int, b branch) bool {
		if left.count == 0 || left.bytes <= 0 {
			return false
		}
		left.count--
		left.bytes -= lineBytes + len(gjson.Get(b.top.Raw, "text").Str)/2
		if streams[i].withReplies && streams[i].author == "" {
			left.bytes -= b.top.ReplyCount * lineBytes
		}
		return true
	})
	var fetches []func()
	for i, s := range streams {
		s.stopBefore(chosen[i])
		for j := range s.branches {
			if b := &s.branches[j]; s.thread == 0 && s.withReplies && !b.top.IsReply() && (b.top.ThreadTS != 0 || s.team.Slack == nil) {
				fetches = append(fetches, func() { b.replies, b.err = s.repliesTo(ctx, b.top) })
			}
		}
	}
	inParallel(fetches, func(fetch func()) { fetch() })
	for _, s := range streams {
		s.render(ctx, space)
	}
}

func inParallel[T any](all []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	for _, one := range all {
		group.Go(func() error { do(one); return nil })
	}
	_ = group.Wait()
}

func (s *stream) loadHistory(ctx context.Context, want int) {
	s.rest, s.more = s.at, true
	for scanned := 0; s.more && s.err == nil && len(s.branches) < want; scanned++ {
		size := want
		if s.author != "" {
			size = max(want, slack.MaxPage)
		}
		if s.team.Slack != nil && scanned == maxScannedPages {
			return
		}
		var answer fetched
		answer, s.err = s.history(ctx, s.span.Intersect(message.Range{Until: s.rest.Top}), size)
		for _, record := range answer.records {
			if s.rest = (position{Top: record.TS - 1}); s.wants(record) || s.mayHaveReplyByAuthor(record) {
				s.branches = append(s.branches, branch{top: record})
			}
		}
		if s.more = answer.more || s.err != nil; answer.source != "" {
			s.answers = append(s.answers, answer)
		}
	}
}

func (s *stream) wants(record message.Record) bool { return s.author == "" || record.User == s.author }

func (s *stream) mayHaveReplyByAuthor(root message.Record) bool {
	if !s.withReplies || root.ThreadTS != root.TS {
		return false
	}
	listed := gjson.Get(root.Raw, "reply_users").Array()
	complete := len(listed) > 0 && len(listed) >= int(gjson.Get(root.Raw, "reply_users_count").Int())
	return !complete || slices.ContainsFunc(listed, func(user gjson.Result) bool { return user.Str == s.author })
}

func (s *stream) loadThread(ctx context.Context, space room) {
	answer, err := s.wholeThread(ctx, s.thread)
	if slack.Code(err) == "thread_not_found" || err == nil && len(answer.records) == 0 {
		err = fault.New(fault.NotFound, "%s has no message %s", s.team.Label(ctx, s.conversation), s.focus).
			Then("check the ts; the message may have been deleted")
	}
	if s.rest, s.err = s.at, err; err != nil {
		return
	}
	s.answers = append(s.answers, answer)
	top := answer.records[0]
	s.thread = cmp.Or(top.ThreadTS, top.TS)
	focus := slices.IndexFunc(answer.records, func(r message.Record) bool { return r.TS == s.focus })
	bytesToFocus := 0
	for _, record := range answer.records[:focus+1] {
		bytesToFocus += 2*lineBytes + len(gjson.Get(record.Raw, "text").Str)
	}
	if s.at == (position{}) && focus > repliesBeforeFocus+1 && (focus >= space.count || bytesToFocus > space.bytes) {
		s.skipped = focus - repliesBeforeFocus - 1
	}
	answer.records = answer.records[1+s.skipped:]
	s.branches = []branch{{top: top, replies: answer}}
}

func (s *stream) repliesTo(ctx context.Context, root message.Record) (fetched, error) {
	if s.team.Slack != nil && root.ReplyCount == 0 {
		return fetched{}, nil
	}
	answer, err := s.wholeThread(ctx, root.TS)
	// A reply that was also sent to the channel is delivered there.
	answer.records = slices.DeleteFunc(answer.records, func(r message.Record) bool {
		return r.TS == root.TS || r.InHistory() && s.span.Contains(r.TS)
	})
	return answer, err
}

// stopBefore leaves the branches from the given one on to the next page.
func (s *stream) stopBefore(index int) {
	if index < len(s.branches) {
		s.rest, s.more = s.startOf(s.branches[index]), true
		s.branches = s.branches[:index]
	}
}

func (s *stream) startOf(b branch) position {
	if b.top.TS == s.at.Top {
		return s.at
	}
	return position{Top: b.top.TS}
}

// render turns the branches into items, from the stream's position on.
func (s *stream) render(ctx context.Context, space room) {
	var records []message.Record
	var positions []position
	for _, b := range s.branches {
		start := s.startOf(b)
		replies := slices.DeleteFunc(b.replies.records, func(r message.Record) bool {
			return r.TS < start.Reply || !s.wants(r) || s.thread != 0 && !s.span.Contains(r.TS)
		})
		if start.Reply == 0 && (s.wants(b.top) || len(replies) > 0) {
			records, positions = append(records, b.top), append(positions, position{Top: b.top.TS})
		}
		if b.replies.trouble != nil {
			s.answers = append(s.answers, b.replies)
		}
		if b.err != nil && !fault.Is(b.err, fault.NotFound) {
			s.rest, s.more, s.err = position{Top: b.top.TS, Reply: max(start.Reply, b.top.TS+1)}, true, b.err
			break
		}
		for _, reply := range replies {
			records, positions = append(records, reply), append(positions, position{Top: b.top.TS, Reply: reply.TS})
		}
	}
	if s.thread == 0 {
		space.count = len(records)
	}
	if most := space.most(); len(records) > most {
		s.rest, s.more, records = positions[most], true, records[:most]
	}
	for i, m := range s.team.Render(ctx, records) {
		at := positions[i]
		if at.Top == s.at.Top && at.Reply == s.at.Reply && 0 < s.at.Offset && s.at.Offset < len(m.Text) {
			at, m.Text, m.Continued = s.at, m.Text[s.at.Offset:], true
		}
		m.Context = !s.wants(records[i]) || s.thread != 0 && !s.span.Contains(m.TS)
		s.items = append(s.items, item{m, at})
	}
}

// fill shares the page between the streams, and returns how many items each
// gets. A message that no page could hold is cut, and goes on in the next.
func fill(streams []*stream, space room) []int {
	lists := make([][]item, len(streams))
	for i, s := range streams {
		lists[i] = s.items
	}
	empty := true
	return share(lists, func(i int, next item) bool {
		count := 1
		if next.at.Reply != 0 && streams[i].thread == 0 {
			count = 0
		}
		if empty && printedSize(next.Message) > space.bytes {
			lists[i][0].Message = cut(next.Message, space.bytes)
			space.bytes, empty = 0, false
			return true
		}
		empty = false
		return space.take(count, printedSize(next.Message))
	})
}

// after returns where the stream goes on once some items are delivered, if it does.
func (s *stream) after(taken int) (next position, open bool) {
	if taken > 0 && s.items[taken-1].Continues {
		last := s.items[taken-1]
		last.at.Offset += len(last.Text)
		return last.at, true
	}
	if taken < len(s.items) {
		return s.items[taken].at, true
	}
	return s.rest, s.more
}

// inReadingOrder returns the first items oldest first, replies after their roots.
func (s *stream) inReadingOrder(taken int) []message.Message {
	items := slices.Clone(s.items[:taken])
	slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.at.Top, b.at.Top) })
	messages := make([]message.Message, len(items))
	for i, item := range items {
		messages[i] = item.Message
	}
	return messages
}
