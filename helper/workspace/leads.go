package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/directory"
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
	team   *team.Team
	blind  bool // Slack has not said that anything is unread here
	muted  bool
	groups []message.Group // nil until a message mentions one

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
	// Slack still tells the user of a mention in a muted channel.
	unread := slices.DeleteFunc(counts.Conversations, func(count directory.Count) bool {
		return count.Mentions == 0 && (!count.Unread || slices.Contains(muted, count.ID))
	})
	var ids []string
	for _, count := range unread {
		ids = append(ids, count.ID)
	}
	conversations := t.Directory.Conversations(ctx, ids)
	var leads []*lead
	for _, count := range unread {
		if excluded, err := t.ExcludedID(ctx, count.ID); err != nil {
			return nil, err
		} else if excluded {
			continue
		}
		l := newLead(t, count.ID, rankOf(conversations[count.ID], count.Mentions))
		l.LastRead, l.unread.LastRead, l.unread.Mentions, l.muted = count.LastRead, count.LastRead, count.Mentions, slices.Contains(muted, count.ID)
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
			if slices.ContainsFunc(l.records, func(r message.Record) bool { return l.mentionsUser(ctx, r) }) {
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
func (l *lead) choose(ctx context.Context) {
	var mentions, others []message.Record
	for _, record := range slices.SortedFunc(slices.Values(l.records), newestFirst) {
		switch {
		case record.User == l.team.Account.UserID || record.Subtype == "channel_join" || record.Subtype == "channel_leave":
		case l.mentionsUser(ctx, record):
			mentions = append(mentions, record)
		case !l.muted:
			others = append(others, record)
		}
	}
	if l.Rank == rankDirect { // Slack counts every message of a DM as a mention
		l.unread.Mentions = 0
	}
	l.unread.Count, l.unread.Mentions = len(mentions)+len(others), max(l.unread.Mentions, len(mentions))
	if len(mentions) > 0 {
		l.Rank = min(l.Rank, rankMention)
	}
	l.records = slices.Concat(mentions, others)[:min(l.unread.Count, shownPerUnread)]
}

// mentionsUser also counts a user group of theirs and, unless they muted the channel, @channel and @everyone.
func (l *lead) mentionsUser(ctx context.Context, record message.Record) bool {
	me, mentioned, text := l.team.Account.UserID, markup.References(record.Raw), gjson.Get(record.Raw, "text").Str
	if slices.Contains(mentioned.People, me) || !l.muted && (strings.Contains(text, "<!channel") || strings.Contains(text, "<!everyone")) {
		return true
	}
	if len(mentioned.Groups) > 0 && l.groups == nil {
		groups, _ := l.team.Directory.Groups(ctx) // the message then counts as any other
		l.groups = append([]message.Group{}, groups...)
	}
	return slices.ContainsFunc(l.groups, func(g message.Group) bool {
		return slices.Contains(mentioned.Groups, g.ID) && slices.Contains(g.Users, me)
	})
}

func (l *lead) label(ctx context.Context) string {
	return l.team.Label(ctx, l.team.Directory.Conversations(ctx, []string{l.Channel})[l.Channel])
}
