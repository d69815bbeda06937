package workspace

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// inquiry is a query with its names resolved in one workspace, ready for the
// archive and for Slack's own search.
type inquiry struct {
	archive.Search
	team *team.Team
	// slackPlaces says Channels in Slack's syntax, where one term does that better than a list.
	slackPlaces string

	covered coverage
	bounded bool
}

// Slack's search gives at most this many pages of this many results.
const (
	slackPageSize = 100
	slackMaxPages = 100
)

func newInquiry(ctx context.Context, t *team.Team, query archive.Query, span message.Range) (q *inquiry, err error) {
	q = &inquiry{team: t, Search: archive.Search{Query: query, Range: span, Mentions: map[string]string{}}}
	if q.Channels, err = placeIDs(ctx, t, query.In); err != nil {
		return nil, err
	}
	if q.NotChannels, err = placeIDs(ctx, t, query.NotIn); err != nil {
		return nil, err
	}
	if q.Users, err = authorIDs(ctx, t, query.From); err != nil {
		return nil, err
	}
	if q.NotUsers, err = authorIDs(ctx, t, query.NotFrom); err != nil {
		return nil, err
	}
	for _, name := range query.Mentions {
		// Anything else after an @ is an ordinary word.
		person, err := t.Directory.Person(ctx, name)
		if fault.Is(err, fault.Ambiguous) {
			return nil, err
		} else if err == nil {
			q.Mentions[name] = person.ID
		}
	}
	return q, nil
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

func authorIDs(ctx context.Context, t *team.Team, names []string) (ids []string, err error) {
	ids = make([]string, len(names))
	for i, name := range names {
		if ids[i], err = authorID(ctx, t, name); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// needsSlack reports whether Slack's own search could add anything. A bot token has none.
func (q *inquiry) needsSlack() bool {
	return q.team.Slack != nil && q.team.Account.Kind != account.Bot && !q.covered.holds(q.team, q.Range)
}

func (q *inquiry) fromArchive(ctx context.Context, from mark, want int) ([]hit, bool, error) {
	excluded, err := q.team.ExcludedIDs(ctx)
	if err != nil {
		return nil, false, err
	}
	search := q.Search
	search.Cursor, search.Limit, search.NotChannels = from.Cursor, want, slices.Concat(q.NotChannels, excluded)
	found, err := q.team.Archive.Search(ctx, search)
	hits := make([]hit, len(found.Records))
	for i, record := range found.Records {
		hits[i] = hit{inquiry: q, record: record, next: mark{Cursor: found.Cursors[i]}}
	}
	q.bounded = q.bounded || found.Bounded
	return hits, found.More, err
}

// fromSlack does not store what it finds, since Slack's results lack most of a message's fields.
func (q *inquiry) fromSlack(ctx context.Context, from mark, _ int) (hits []hit, more bool, err error) {
	page := from.Skip/slackPageSize + 1
	args := slack.Args{"query": q.slackQuery(), "count": slackPageSize, "page": page}
	if q.Newest {
		args["sort"], args["sort_dir"] = "timestamp", "desc"
	}
	answer, err := q.team.Slack.Call(ctx, "search.messages", args)
	if err != nil {
		return nil, false, err
	}
	matches := answer.Get("messages.matches").Array()
	if err := q.team.Directory.Glimpse(ctx, matches); err != nil {
		return nil, false, err
	}
	for i := from.Skip % slackPageSize; i < len(matches); i++ {
		h := hit{inquiry: q, next: mark{Skip: (page-1)*slackPageSize + i + 1}}
		if i == len(matches)-1 { // a short page need not be the last
			h.next.Skip = page * slackPageSize
		}
		if h.record, err = recordOfMatch(matches[i]); err != nil {
			return nil, false, err
		}
		if err := q.vet(ctx, &h); err != nil {
			return nil, false, err
		}
		hits = append(hits, h)
	}
	return hits, page < min(int(answer.Get("messages.paging.pages").Int()), slackMaxPages), nil
}

// recordOfMatch adds the thread, which Slack gives only in the permalink.
func recordOfMatch(match gjson.Result) (message.Record, error) {
	raw := match.Raw
	if link, err := message.ParseTarget(match.Get("permalink").Str); err == nil && link.Thread != 0 {
		raw, _ = sjson.Set(raw, "thread_ts", link.Thread.String())
	}
	return message.ParseRecord(match.Get("channel.id").Str, raw)
}

// vet applies the filters exactly, where Slack's are loose, and prefers the archive's fuller record.
func (q *inquiry) vet(ctx context.Context, h *hit) (err error) {
	passes := func(id string, only, not []string) bool {
		return (len(only) == 0 || slices.Contains(only, id)) && !slices.Contains(not, id)
	}
	found := h.record
	h.unwanted = !q.Range.Contains(found.TS) || !passes(found.Channel, q.Channels, q.NotChannels) || !passes(found.User, q.Users, q.NotUsers)
	if h.unwanted {
		return nil
	}
	if h.unwanted, err = q.team.ExcludedID(ctx, found.Channel); h.unwanted {
		return err
	}
	stored, ok, err := q.team.Archive.Get(ctx, found.Key())
	if ok && (stored.Deleted || gjson.Get(stored.Raw, "text").Str == gjson.Get(found.Raw, "text").Str) {
		h.record, h.unwanted = stored, stored.Deleted && !q.IncludeDeleted
	}
	return err
}

// maxSlackFilters is how many conversations a query names. Beyond that, vet alone filters.
const maxSlackFilters = 20

func (q *inquiry) slackQuery() string {
	terms := append(strings.Fields(q.Query.Slack()), q.slackPlaces)
	for i, term := range terms {
		if not, name, ok := strings.Cut(term, "@"); ok && (not == "" || not == "-") && q.Mentions[name] != "" {
			terms[i] = not + "<@" + q.Mentions[name] + ">"
		}
	}
	add := func(prefix string, ids []string) {
		for _, id := range ids {
			if len(ids) <= maxSlackFilters {
				terms = append(terms, prefix+id+">")
			}
		}
	}
	if q.slackPlaces == "" {
		add("in:<#", q.Channels)
	}
	add("-in:<#", q.NotChannels)
	add("from:<@", q.Users)
	add("-from:<@", q.NotUsers)
	// Slack's bounds are whole days, exclusive, in a time zone that may not be ours.
	day := func(ts message.TS, days int) string { return ts.Time().UTC().AddDate(0, 0, days).Format(time.DateOnly) }
	if q.Range.Since != 0 {
		terms = append(terms, "after:"+day(q.Range.Since, -2))
	}
	if q.Range.Until != 0 {
		terms = append(terms, "before:"+day(q.Range.Until, 2))
	}
	return strings.Join(slices.DeleteFunc(terms, func(term string) bool { return term == "" }), " ")
}
