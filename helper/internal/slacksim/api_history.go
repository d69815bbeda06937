package slacksim

import (
	"slices"

	"slackhand/helper/message"
)

// span is a range of timestamps, both ends included.
type span struct{ from, to message.TS }

func (s span) of(posts []*post) []*post {
	start := position(posts, s.from)
	return posts[start:max(start, position(posts, s.to+1))]
}

func (r *request) span() (span, error) {
	step := message.TS(1)
	if r.flag("inclusive") {
		step = 0
	}
	s := span{0, message.Latest}
	if ts, valid := r.bound("oldest"); !valid {
		return s, refusal("invalid_ts_oldest")
	} else if ts > 0 {
		s.from = ts + step
	}
	if ts, valid := r.bound("latest"); !valid {
		return s, refusal("invalid_ts_latest")
	} else if ts > 0 {
		s.to = ts - step
	}
	return s, nil
}

// bound takes "0" for none, and refuses the last_read of a conversation that was never opened.
func (r *request) bound(name string) (ts message.TS, valid bool) {
	if r.arg(name) == "" || r.arg(name) == "0" {
		return 0, true
	}
	ts, err := message.ParseTS(r.arg(name))
	return ts, err == nil && ts.Time().Unix() > 0
}

// readable finds the conversation to read. People can read a public channel without joining; bots cannot.
func (r *request) readable() (*conversation, span, error) {
	c, err := r.channel(r.arg("channel"))
	if err != nil {
		return nil, span{}, err
	}
	if r.login.kind == byBot && c.seats[r.user] == nil {
		return nil, span{}, refusal("not_in_channel")
	}
	s, err := r.span()
	return c, s, err
}

func (r *request) history() (object, error) {
	c, s, err := r.readable()
	if err != nil {
		return nil, err
	}
	forward := message.OptionalTS(r.arg("oldest")) > 0 && r.arg("latest") == "" && !r.switches[OldestAloneStartsNewest]
	page, answer, err := r.pageOfPosts(s.of(c.history), forward, 100, 999)
	if err != nil {
		return nil, err
	}
	slices.Reverse(page)
	answer["pin_count"], answer["channel_actions_ts"], answer["channel_actions_count"] = 0, nil, 0
	if r.flag("include_mutation_timestamps") {
		answer["mutation_timestamps"] = r.markers(c)
	}
	return r.withPosts(answer, page), nil
}

func (r *request) replies() (object, error) {
	c, s, err := r.readable()
	if err != nil {
		return nil, err
	}
	root := r.shown(c, message.OptionalTS(r.arg("ts")))
	if root == nil {
		return nil, refusal("thread_not_found")
	}
	if r.switches[ReplyGivesThread] {
		root = c.root(root)
	}
	page, answer, err := r.pageOfPosts(s.of(root.replies), !r.switches[RepliesBackward], 1000, 1000)
	if err != nil {
		return nil, err
	}
	if r.arg("cursor") == "" || !r.switches[RootOnce] {
		page = slices.Insert(page, 0, root)
	}
	return r.withPosts(answer, page), nil
}

// shown returns the message unless it is missing or the plan hides it.
func (w *Workspace) shown(c *conversation, ts message.TS) *post {
	if ts < w.horizon() {
		return nil
	}
	return c.posts[ts]
}

// pageOfPosts cuts the next page from one end. It returns it oldest first, with the paging fields.
func (r *request) pageOfPosts(posts []*post, forward bool, usual, most int) ([]*post, object, error) {
	at, err := r.cursor()
	if err != nil {
		return nil, nil, err
	}
	answer := object{}
	if hidden := position(posts, r.horizon()); hidden > 0 {
		posts, answer["is_limited"] = posts[hidden:], true
	}
	switch {
	case at.page > 0 && forward:
		posts = span{message.TS(at.place), message.Latest}.of(posts)
	case at.page > 0:
		posts = span{0, message.TS(at.place)}.of(posts)
	}
	if r.switches[TinyPages] {
		usual, most = 15, 15
	}
	size := min(r.pageSize(at, usual, most), len(posts))
	page, next := posts[:size], size
	if !forward {
		page, next = posts[len(posts)-size:], len(posts)-size-1
	}
	answer["has_more"] = size < len(posts)
	if size < len(posts) {
		answer["response_metadata"] = object{"next_cursor": r.cursorAfter(at, int64(posts[next].ts))}
	}
	return slices.Clone(page), answer, nil
}

// withPosts adds the messages, leaving out those whose version a conditional read already has.
func (r *request) withPosts(answer object, page []*post) object {
	if cached := r.json("cached_latest_updates"); cached.IsObject() {
		known, versions, unchanged := cached.Map(), object{}, []message.TS{}
		page = slices.DeleteFunc(page, func(p *post) bool {
			versions[p.ts.String()] = p.version
			if known[p.ts.String()].Str != p.version.String() {
				return false
			}
			unchanged = append(unchanged, p.ts)
			return true
		})
		answer["latest_updates"], answer["unchanged_messages"], answer["deleted"] = versions, unchanged, []string{}
	}
	answer["messages"] = each(page, (*post).json)
	return answer
}
