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

const countedPerUnread = 100

func newLead(t *team.Team, channel string, order rank) *lead {
	return &lead{
		place: place{Rank: order, Workspace: t.Account.Name, Channel: channel},
		team:  t, unread: Unread{Workspace: t.Account.Name, Channel: channel},
	}
}

// sidebar is where one workspace has anything unread.
type sidebar struct {
	team    *team.Team
	leads   []*lead
	threads int  // at most so many followed ones are unread
	blind   bool // Slack does not say, so every conversation is a lead
	err     error
}

func (s *sidebar) load(ctx context.Context) error {
	t := s.team
	if err := t.NeedLogin("catching up"); err != nil {
		return err
	}
	counts, muted, ok, err := t.Directory.CountsAndMuted(ctx)
	if err != nil {
		return err
	}
	if s.blind = !ok; s.blind {
		s.leads, err = blindLeads(ctx, t, muted)
		return err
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
	for _, count := range unread {
		if excluded, err := t.ExcludedID(ctx, count.ID); err != nil {
			return err
		} else if excluded {
			continue
		}
		l := newLead(t, count.ID, rankOf(conversations[count.ID], count.Mentions))
		l.LastRead = count.LastRead
		l.muted = slices.Contains(muted, count.ID)
		l.unread.LastRead = count.LastRead
		if l.Rank != rankDirect { // Slack counts every message of a DM as a mention
			l.unread.Mentions = count.Mentions
		}
		s.leads = append(s.leads, l)
	}
	s.threads = counts.UnreadThreads
	return nil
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

// follow fetches the unread messages of a conversation.
func (l *lead) follow(ctx context.Context) {
	if l.blind {
		conversation, err := l.team.Directory.Refresh(ctx, l.Channel)
		l.err = err
		if err != nil {
			return
		}
		// A bot has no read position, so the last day counts as new to it.
		lastRead := gjson.Get(conversation.Raw, "last_read")
		l.unread.LastRead = message.OptionalTS(lastRead.Str)
		if !lastRead.Exists() {
			l.unread.LastRead = message.At(l.team.Now().AddDate(0, 0, -1))
		}
	}
	request := slack.PageRequest{Channel: l.Channel, Range: message.Range{Since: l.unread.LastRead + 1}, Limit: countedPerUnread}
	if l.unread.Mentions > 0 { // one may lie far back
		request.Limit = slack.MaxPage
	}
	asked := l.team.Now()
	page, err := l.team.Slack.Messages(ctx, request)
	if err == nil { // the older ones are only searched for mentions, and left to sync
		_, err = l.team.Store(ctx, page.Records[max(len(page.Records)-countedPerUnread, 0):], asked)
	}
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
	l.unread.Count = len(mentions) + len(others)
	l.unread.Mentions = max(l.unread.Mentions, len(mentions))
	if len(mentions) > 0 {
		l.Rank = min(l.Rank, rankMention)
	}
	l.records = slices.Concat(mentions, others)[:min(l.unread.Count, shownPerUnread)]
}

// isWorthShowing holds for a mention that lies beyond what was fetched, too.
func (l *lead) isWorthShowing() bool {
	return len(l.records) > 0 || l.unread.More && l.unread.Mentions > 0
}

// mentionsUser also counts a user group of theirs and, unless they muted the
// channel, @channel, @everyone and an @here that Slack may have counted.
func (l *lead) mentionsUser(ctx context.Context, record message.Record) bool {
	me, text := l.team.Account.UserID, gjson.Get(record.Raw, "text").Str
	var mentioned markup.Refs
	if slices.ContainsFunc([]string{me, "subteam", "usergroup"}, func(sign string) bool { return strings.Contains(record.Raw, sign) }) {
		mentioned = markup.References(record.Raw) // which renders the whole message
	}
	toAll := strings.Contains(text, "<!channel") || strings.Contains(text, "<!everyone") || l.unread.Mentions > 0 && strings.Contains(text, "<!here")
	if slices.Contains(mentioned.People, me) || toAll && !l.muted {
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
