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
)

// followed is Slack's list of the threads that the user follows, latest reply first.
type followed struct {
	team *team.Team
	want int // how many unread threads to take from it
	at   followedMark

	leads []*lead
	err   error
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
	if f.err != nil && (!mayPass(f.err) || slack.Refused(f.err)) {
		f.at.Done = true
	}
}

func (f *followed) readPage(ctx context.Context) error {
	view, err := f.team.Slack.Call(ctx, "subscriptions.thread.getView", slack.Args{"limit": threadsPerCall, "current_ts": f.at.Before})
	if err != nil {
		return err
	}
	total := int(view.Get("total_unread_replies").Int())
	at := followedMark{Unread: min(cmp.Or(f.at.Unread, total), total), Done: !view.Get("has_more").Bool()}
	// The list gives only the last few replies of a thread, and does not say which it has cut short.
	whole := len(view.Get("threads.#.unread_replies|@flatten").Array()) >= at.Unread
	var found, cutShort []*lead
	for _, thread := range view.Get("threads").Array() {
		if len(f.leads)+len(found) == f.want {
			at.Done = false
			break
		}
		at.Before = message.OptionalTS(thread.Get("root_msg.latest_reply").Str)
		l := threadLead(f.team, thread)
		if len(l.records) == 0 {
			continue
		}
		if excluded, err := f.team.ExcludedID(ctx, l.Channel); err != nil {
			return err
		} else if excluded {
			at.Unread -= len(l.records)
			continue
		}
		found = append(found, l)
		if !whole && int(thread.Get("root_msg.reply_count").Int()) > len(l.records) {
			cutShort = append(cutShort, l)
		}
	}
	inParallel(cutShort, func(l *lead) { l.completeThread(ctx) })
	for _, l := range found {
		at.Unread -= len(l.records)
	}
	at.Done = at.Done || at.Unread <= 0 || at.Before == 0
	f.at, f.leads = at, append(f.leads, found...)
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
