package workspace

import (
	"context"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// inquiry is a query with its names resolved in one workspace, ready for the
// archive and for Slack's own search.
type inquiry struct {
	archive.Search
	team          *team.Team
	from, notFrom []author
	// slackPlaces says Channels in Slack's syntax, where one term does that better than a list.
	slackPlaces string

	covered coverage
	bounded bool
}

func newInquiry(ctx context.Context, t *team.Team, query archive.Query, span message.Range) (q *inquiry, err error) {
	q = &inquiry{team: t, Search: archive.Search{Query: query, Range: span, Mentions: map[string]string{}}}
	if q.Channels, err = placeIDs(ctx, t, query.In); err != nil {
		return nil, err
	}
	if q.NotChannels, err = placeIDs(ctx, t, query.NotIn); err != nil {
		return nil, err
	}
	if q.from, err = authorsNamed(ctx, t, query.From); err != nil {
		return nil, err
	}
	if q.notFrom, err = authorsNamed(ctx, t, query.NotFrom); err != nil {
		return nil, err
	}
	for _, a := range q.from {
		q.Users = append(q.Users, a.ids...)
	}
	for _, a := range q.notFrom {
		if a.signature == "" {
			q.NotUsers = append(q.NotUsers, a.ids...)
		}
	}
	for _, name := range query.Mentions {
		if q.Mentions[name], err = mentionedID(ctx, t, name); err != nil {
			return nil, err
		}
	}
	return q, nil
}

// mentionedID finds a person or a user group. Anything else after an @ is an ordinary word, and has no ID.
func mentionedID(ctx context.Context, t *team.Team, name string) (string, error) {
	person, err := t.Directory.Person(ctx, name)
	if err == nil && (person.ID == name || strings.EqualFold(person.Handle, name)) {
		return person.ID, nil
	}
	groups, _ := t.Directory.Groups(ctx) // a login that may not list them still finds people
	if i := slices.IndexFunc(groups, func(g message.Group) bool { return strings.EqualFold(g.Handle, name) }); i >= 0 {
		return groups[i].ID, nil
	}
	if fault.Is(err, fault.Ambiguous, fault.RateLimited) {
		return "", err
	}
	return person.ID, nil
}

func placeIDs(ctx context.Context, t *team.Team, names []string) (ids []string, err error) {
	for _, name := range names {
		target, err := parseTarget(name)
		if err != nil {
			return nil, err
		}
		conversations, err := t.ResolveAll(ctx, target)
		if err != nil {
			return nil, err
		}
		for _, conversation := range conversations {
			ids = append(ids, conversation.ID)
		}
	}
	return ids, nil
}

// needsSlack reports whether Slack's own search could add anything. A bot token has none.
func (q *inquiry) needsSlack() bool {
	return q.team.Slack != nil && q.team.Account.Kind != account.Bot && !q.covered.holds(q.team, q.Range)
}

func (q *inquiry) wantsAuthor(record message.Record) bool {
	wrote := func(a author) bool { return a.wrote(record) }
	return (len(q.from) == 0 || slices.ContainsFunc(q.from, wrote)) && !slices.ContainsFunc(q.notFrom, wrote)
}

func (q *inquiry) fromArchive(ctx context.Context, from mark, want int) ([]hit, bool, error) {
	excluded, err := q.team.ExcludedIDs(ctx)
	if err != nil {
		return nil, false, err
	}
	search := q.Search
	search.Cursor = from.Cursor
	search.Limit = want
	search.NotChannels = slices.Concat(q.NotChannels, excluded)
	found, err := q.team.Archive.Search(ctx, search)
	if err != nil {
		return nil, false, err
	}
	// The list of excluded conversations cannot hold one that was never identified.
	permitted, err := q.team.Offline().PermittedRecords(ctx, found.Records)
	isPermitted := map[string]bool{}
	for _, record := range permitted {
		isPermitted[record.Channel] = true
	}
	hits := make([]hit, len(found.Records))
	for i, record := range found.Records {
		hits[i] = hit{inquiry: q, record: record, next: mark{Cursor: found.Cursors[i]}, unwanted: !isPermitted[record.Channel] || !q.wantsAuthor(record)}
	}
	q.bounded = q.bounded || found.Bounded
	return hits, found.More, err
}
