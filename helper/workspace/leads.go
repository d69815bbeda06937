package workspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// rank orders what is unread by how much it concerns the user.
type rank int

const (
	rankDirect rank = iota + 1
	rankMention
	rankThread
	rankChannel
)

// lead is a conversation or thread that has, or may have, unread messages.
type lead struct {
	place
	team  *team.Team
	blind bool // Slack has not said that anything is unread here
	muted bool

	unread  Unread
	records []message.Record // newest first
	err     error
}

const (
	countedPerUnread = 100
	maxThreadPages   = 3
)

func newLead(t *team.Team, channel string, order rank) *lead {
	return &lead{
		place: place{Rank: order, Workspace: t.Account.Name, Channel: channel},
		team:  t, unread: Unread{Workspace: t.Account.Name, Channel: channel},
	}
}

func leadsOf(ctx context.Context, t *team.Team, reach *Reach) ([]*lead, error) {
	if err := t.NeedLogin("catching up"); err != nil {
		return nil, err
	}
	muted, err := t.Directory.Muted(ctx)
	if err != nil {
		return nil, err
	}
	counts, ok, err := t.Directory.Counts(ctx)
	if err != nil {
		return nil, err
	}
	if !ok {
		reach.note("this login is not told what is unread in threads")
		return blindLeads(ctx, t, muted)
	}
	var leads []*lead
	for _, count := range counts.Conversations {
		// Slack still tells the user of a mention in a muted channel.
		isMuted := slices.Contains(muted, count.ID)
		if count.Mentions == 0 && (isMuted || !count.Unread) {
			continue
		}
		if excluded, err := t.ExcludedID(ctx, count.ID); err != nil {
			return nil, err
		} else if excluded {
			continue
		}
		l := newLead(t, count.ID, rankOf(t.Directory.Conversations(ctx, []string{count.ID})[count.ID], count.Mentions))
		l.LastRead, l.unread.LastRead, l.unread.Mentions, l.muted = count.LastRead, count.LastRead, count.Mentions, isMuted
		leads = append(leads, l)
	}
	if !counts.UnreadThreads {
		return leads, nil
	}
	threads, err := threadLeads(ctx, t, reach)
	if err != nil {
		reach.note("some unread threads are missing: %v", err)
	}
	return append(leads, threads...), nil
}

func rankOf(conversation message.Conversation, mentions int) rank {
	switch {
	case conversation.Kind.IsDirect():
		return rankDirect
	case mentions > 0:
		return rankMention
	}
	return rankChannel
}

func blindLeads(ctx context.Context, t *team.Team, muted []string) (leads []*lead, err error) {
	joined, err := t.Joined(ctx)
	for _, conversation := range joined {
		if !conversation.Archived && !slices.Contains(muted, conversation.ID) {
			l := newLead(t, conversation.ID, rankOf(conversation, 0))
			l.blind, leads = true, append(leads, l)
		}
	}
	return leads, err
}

// threadLeads reads the list of followed threads, which holds their unread replies.
func threadLeads(ctx context.Context, t *team.Team, reach *Reach) (leads []*lead, err error) {
	args := slack.Args{"limit": 10}
	replies := 0
	for range maxThreadPages {
		view, err := t.Slack.Call(ctx, "subscriptions.thread.getView", args)
		if err != nil {
			return leads, err
		}
		for _, thread := range view.Get("threads").Array() {
			root := thread.Get("root_msg")
			args["current_ts"] = root.Get("latest_reply").Str
			l := newLead(t, root.Get("channel").Str, rankThread)
			l.Thread = message.OptionalTS(root.Get("ts").Str)
			l.unread.Thread, l.unread.LastRead = l.Thread, message.OptionalTS(root.Get("last_read").Str)
			for _, raw := range thread.Get("unread_replies").Array() {
				if record, err := message.ParseRecord(l.Channel, raw.Raw); err == nil {
					l.records, replies = append(l.records, record), replies+1
				}
			}
			if l.records, err = t.PermittedRecords(ctx, l.records); err != nil {
				return leads, err
			}
			if slices.ContainsFunc(l.records, l.mentionsUser) {
				l.Rank = rankMention
			}
			if len(l.records) > 0 {
				leads = append(leads, l)
			}
		}
		if !view.Get("has_more").Bool() || replies >= int(view.Get("total_unread_replies").Int()) {
			return leads, nil
		}
	}
	reach.note("older followed threads have unread replies too")
	return leads, nil
}

// follow fetches the unread messages.
func (l *lead) follow(ctx context.Context) {
	if l.Thread != 0 {
		return
	}
	if l.blind {
		conversation, err := l.team.Directory.Refresh(ctx, l.Channel)
		if l.err = err; err != nil {
			return
		}
		// A bot has no read position, so the last day counts as new to it.
		lastRead := gjson.Get(conversation.Raw, "last_read")
		if l.unread.LastRead = message.OptionalTS(lastRead.Str); !lastRead.Exists() {
			l.unread.LastRead = message.At(l.team.Now().AddDate(0, 0, -1))
		}
	}
	request := slack.PageRequest{Channel: l.Channel, Range: message.Range{Since: l.unread.LastRead + 1}, Limit: countedPerUnread}
	page, err := fetcher{team: l.team, channel: l.Channel}.page(ctx, request)
	l.records, l.unread.More, l.err = page.Records, page.Next != "", err
}

// choose counts the messages of others, and keeps those to show: mentions first, then the newest.
func (l *lead) choose() {
	l.records = slices.DeleteFunc(l.records, func(r message.Record) bool {
		return r.User == l.team.Account.UserID || r.Subtype == "channel_join" || r.Subtype == "channel_leave" || l.muted && !l.mentionsUser(r)
	})
	slices.SortFunc(l.records, func(a, b message.Record) int { return cmp.Compare(b.TS, a.TS) })
	mentions := slices.DeleteFunc(slices.Clone(l.records), func(r message.Record) bool { return !l.mentionsUser(r) })
	l.unread.Count = len(l.records)
	if l.Rank == rankDirect { // Slack counts every message of a DM as a mention
		l.unread.Mentions = 0
	}
	if l.unread.Mentions = max(l.unread.Mentions, len(mentions)); len(mentions) > 0 {
		l.Rank = min(l.Rank, rankMention)
	}
	l.records = append(mentions, slices.DeleteFunc(l.records, l.mentionsUser)...)
	l.records = l.records[:min(len(l.records), shownPerUnread)]
}

func (l *lead) mentionsUser(record message.Record) bool {
	return slices.Contains(markup.References(record.Raw).People, l.team.Account.UserID)
}
