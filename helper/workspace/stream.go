package workspace

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// stream is one conversation or thread of a read. A page is made in three
// steps: load fetches its branches, render makes items of them, and fill takes some.
type stream struct {
	fetcher
	key          string // names the stream in a cursor
	conversation message.Conversation
	thread       message.TS // zero for the conversation itself
	focus        message.TS // the message that a link points to
	span         message.Range
	author       author
	withReplies  bool
	at           position

	provenance
	branches   []branch
	scans      int
	skipped    int              // replies before the focus
	crowdedOut bool             // it has messages, and the page has room for none
	records    []message.Record // of the items
	items      []item
	taken      int
	rest       position // where to go on after the last item, if more
	more       bool
	err        error
}

// position is a place in the order in which a read delivers: top-level
// messages from the newest back, each followed by its replies from the oldest on.
type position struct {
	top    message.TS // zero is the newest
	reply  message.TS // zero is the top-level message itself
	offset int        // bytes of the text that were delivered already
}

// branch is a top-level message and its replies.
type branch struct {
	top     message.Record
	replies fetched
	err     error
}

const (
	// maxScans bounds the calls that seek one author's messages in a busy channel.
	maxScans = 3
	// leastPerCall is worth asking Slack for, to save a second call.
	leastPerCall = 200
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

// load gives each stream the branches that might fit on the page, and fetches replies only for those.
func load(ctx context.Context, streams []*stream, space room) {
	loadBranches(ctx, streams, space)
	dropWhatCannotFit(streams, space)
	var fetches []func()
	for _, s := range streams {
		for i := range s.branches {
			if b := &s.branches[i]; s.needsReplies(b.top) {
				fetches = append(fetches, func() { b.replies, b.err = s.repliesTo(ctx, b.top, space) })
			}
		}
	}
	inParallel(fetches, func(fetch func()) { fetch() })
}

// loadBranches asks each stream for an even part of the page, and then those
// that have more for what the others lacked.
func loadBranches(ctx context.Context, streams []*stream, space room) {
	for _, s := range streams {
		s.rest, s.more = s.at, true
	}
	missing := space.most()
	for hungry := slices.Clone(streams); missing > 0 && len(hungry) > 0; {
		part := (missing + len(hungry) - 1) / len(hungry)
		inParallel(hungry, func(s *stream) {
			switch {
			case s.thread != 0:
				s.loadThread(ctx, space)
			case s.team.Slack != nil:
				s.loadHistory(ctx, part, max(part, min(space.most(), leastPerCall)))
			default:
				s.loadHistory(ctx, part, part)
			}
		})
		hungry = slices.DeleteFunc(hungry, func(s *stream) bool { return !s.canLoadMore() })
		missing = space.most()
		for _, s := range streams {
			missing -= len(s.branches)
		}
	}
}

func (s *stream) canLoadMore() bool { return s.more && s.err == nil && s.scans < maxScans }

// loadHistory adds at least want branches if it can, and asks for size messages at a time.
func (s *stream) loadHistory(ctx context.Context, want, size int) {
	goal := len(s.branches) + want
	for s.canLoadMore() && len(s.branches) < goal {
		if !s.author.isAnyone() {
			size = max(size, slack.MaxPage)
			if s.team.Slack != nil {
				s.scans++
			}
		}
		var answer fetched
		answer, s.err = s.history(ctx, s.span.Intersect(message.Range{Until: s.rest.top}), size)
		for _, record := range answer.records {
			s.rest = position{top: record.TS - 1}
			isRoot := record.ThreadTS == record.TS
			if s.author.wrote(record) || s.withReplies && isRoot && s.author.mayHaveReplied(record) {
				s.branches = append(s.branches, branch{top: record})
			}
		}
		s.more = answer.more || s.err != nil
		s.credit(answer.provenance)
	}
}

func (s *stream) loadThread(ctx context.Context, space room) {
	root, want := s.thread, space.most()
	if s.at.reply != 0 {
		root = s.at.top
	} else if s.focus != s.thread || s.span.Since != 0 {
		want = math.MaxInt // the page begins somewhere within
	}
	answer, err := s.threadFrom(ctx, root, s.at.reply, s.unfiltered(want))
	if slack.Code(err) == "thread_not_found" || err == nil && len(answer.records) == 0 {
		err = fault.New(fault.NotFound, "%s has no message %s", s.team.Label(ctx, s.conversation), s.focus).
			Then("check the ts; the message may have been deleted")
	}
	if len(answer.records) == 0 {
		s.err = err
		return
	}
	top := answer.records[0]
	if s.at.reply != 0 { // the root was delivered, and may be gone by now
		top = message.Record{TS: s.at.top, ThreadTS: top.ThreadTS}
	} else if s.at == (position{}) {
		s.skipped = repliesToSkip(answer.records, s.focus, space)
	}
	answer.records = slices.DeleteFunc(answer.records, func(r message.Record) bool { return r.TS == top.TS })[s.skipped:]
	if answer.resume > s.span.End() {
		answer.resume, err = 0, nil
	}
	s.thread, s.more = cmp.Or(top.ThreadTS, top.TS), false
	s.branches = []branch{{top, answer, err}}
}

// unfiltered is how many messages to fetch for some that pass the filter.
func (s *stream) unfiltered(want int) int {
	if s.author.isAnyone() {
		return want
	}
	return math.MaxInt
}

// repliesToSkip brings a linked reply onto the first page, after the root and as many of the replies before it as fit.
func repliesToSkip(thread []message.Record, focus message.TS, space room) int {
	index := slices.IndexFunc(thread, func(r message.Record) bool { return r.TS == focus })
	if index <= 0 {
		return 0
	}
	fits := func(r message.Record) bool { return space.take(1, 2*lineBytes+len(gjson.Get(r.Raw, "text").Str)) }
	first := index // of the replies that are shown
	if fits(thread[0]) && fits(thread[index]) {
		for first > 1 && fits(thread[first-1]) {
			first--
		}
	}
	if first == 1 {
		return 0
	}
	return max(first, index-repliesBeforeFocus) - 1
}

// dropWhatCannotFit leaves to the next page the branches that even short texts would put past this one.
func dropWhatCannotFit(streams []*stream, left room) {
	offered := make([][]branch, len(streams))
	for i, s := range streams {
		offered[i] = s.branches
	}
	kept := share(offered, func(i int, b branch) bool {
		if left.count == 0 || left.bytes <= 0 {
			return false
		}
		left.count--
		left.bytes -= lineBytes + len(gjson.Get(b.top.Raw, "text").Str)/2
		if streams[i].withReplies && streams[i].author.isAnyone() {
			left.bytes -= b.top.ReplyCount * lineBytes
		}
		return true
	})
	for i, s := range streams {
		if kept[i] < len(s.branches) {
			s.rest = s.startOf(s.branches[kept[i]].top)
			s.more = true
			s.branches, s.crowdedOut = s.branches[:kept[i]], kept[i] == 0
		}
	}
}

// needsReplies trusts only Slack's word that a message has none. An old export does not mark its roots.
func (s *stream) needsReplies(top message.Record) bool {
	return s.thread == 0 && s.withReplies && !top.IsReply() && (top.ReplyCount > 0 || s.team.Slack == nil || s.includeDeleted && top.ThreadTS != 0)
}

func (s *stream) repliesTo(ctx context.Context, root message.Record, space room) (fetched, error) {
	answer, err := s.threadFrom(ctx, root.TS, s.startOf(root).reply, s.unfiltered(space.bytes/lineBytes+1))
	// A reply that was also sent to the channel is delivered there.
	answer.records = slices.DeleteFunc(answer.records, func(r message.Record) bool {
		return r.TS == root.TS || r.InHistory() && s.span.Contains(r.TS)
	})
	if fault.Is(err, fault.NotFound) { // deleted just now
		err = nil
	}
	return answer, err
}

func (s *stream) startOf(top message.Record) position {
	if top.TS == s.at.top {
		return s.at
	}
	return position{top: top.TS}
}
