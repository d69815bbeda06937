package workspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

const (
	threadsPerCall = 10
	// maxThreadCalls bounds one page's search for unread threads among those that were read.
	maxThreadCalls = 3
	// shortestCut is the fewest replies to which the list is believed to cut a thread.
	shortestCut = 2
)

// followed is Slack's list of the threads that the user follows, latest reply first.
type followed struct {
	team *team.Team
	want int // how many unread threads to take from it
	at   followedMark

	leads []*lead
	// cutShort is the leads that may have more replies than the list gives, which is the last few.
	cutShort []*lead
	err      error
}

// followedMark is how far the list has been read.
type followedMark struct {
	Before message.TS `json:"b,omitempty"` // the latest reply of the last thread
	Unread int        `json:"u,omitempty"` // the unread replies from there on
	Done   bool       `json:"d,omitempty"`
}

func (f *followed) read(ctx context.Context) {
	for range maxThreadCalls {
		if f.at.Done || f.err != nil || len(f.leads) == f.want {
			break
		}
		f.err = f.readPage(ctx)
	}
	if f.at.Unread > 0 { // else the list has given every unread reply
		given := f.replies()
		inParallel(f.cutShort, func(l *lead) { l.completeThread(ctx) })
		f.at.pass(f.replies() - given)
	}
	if f.err != nil && (!mayPass(f.err) || slack.Refused(f.err)) {
		f.at.Done = true
	}
}

func (f *followed) replies() (count int) {
	for _, l := range f.leads {
		count += len(l.records)
	}
	return count
}

func (m *followedMark) pass(replies int) {
	m.Unread -= replies
	m.Done = m.Done || m.Unread <= 0
}

func (f *followed) readPage(ctx context.Context) error {
	view, err := f.team.Slack.Call(ctx, "subscriptions.thread.getView", slack.Args{"limit": threadsPerCall, "current_ts": f.at.Before})
	if err != nil {
		return err
	}
	total := int(view.Get("total_unread_replies").Int())
	f.at.Unread = min(cmp.Or(f.at.Unread, total), total)
	threads := view.Get("threads").Array()
	// Slack does not say where it cuts. A preview that is shorter than another is whole.
	longest := shortestCut
	for _, thread := range threads {
		longest = max(longest, len(thread.Get("unread_replies").Array()))
	}
	for _, thread := range threads {
		if len(f.leads) == f.want {
			return nil
		}
		l := threadLead(f.team, thread)
		permitted, err := f.team.PermittedRecords(ctx, l.records)
		if err != nil {
			return err
		}
		if len(permitted) > 0 {
			f.leads = append(f.leads, l)
		}
		if len(permitted) == longest && int(thread.Get("root_msg.reply_count").Int()) > longest {
			f.cutShort = append(f.cutShort, l)
		}
		f.at.Before = message.OptionalTS(thread.Get("root_msg.latest_reply").Str)
		f.at.pass(len(l.records))
	}
	f.at.Done = f.at.Done || !view.Get("has_more").Bool() || f.at.Before == 0
	return nil
}

func threadLead(t *team.Team, thread gjson.Result) *lead {
	root := thread.Get("root_msg").Map()
	l := newLead(t, root["channel"].Str, rankThread)
	l.unread.Thread = message.OptionalTS(root["ts"].Str)
	l.unread.LastRead = message.OptionalTS(root["last_read"].Str)
	for _, raw := range thread.Get("unread_replies").Array() {
		if record, err := message.ParseRecord(l.Channel, raw.Raw); err == nil {
			l.records = append(l.records, record)
		}
	}
	return l
}

// completeThread adds the unread replies that come before those known. If it cannot, the count is a lower bound.
func (l *lead) completeThread(ctx context.Context) {
	l.unread.More = true
	if l.unread.LastRead == 0 {
		return
	}
	missing := message.Range{Since: max(l.unread.LastRead, l.unread.Thread) + 1, Until: slices.MinFunc(l.records, oldestFirst).TS - 1}
	page, err := fetcher{team: l.team}.page(ctx, slack.PageRequest{Channel: l.Channel, Thread: l.unread.Thread, Range: missing})
	for _, record := range page.Records {
		if missing.Contains(record.TS) {
			l.records = append(l.records, record)
		}
	}
	l.unread.More = err != nil || page.Next != ""
}
