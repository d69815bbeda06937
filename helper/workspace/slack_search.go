package workspace

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Slack's search gives at most this many pages of this many results.
const (
	slackPageSize = 100
	slackMaxPages = 100
)

// maxSlackFilters is how many conversations or people a query names. Beyond that, vet alone filters.
const maxSlackFilters = 20

// fromSlack does not store what it finds, since Slack's results lack most of a message's fields.
func (q *inquiry) fromSlack(ctx context.Context, from mark) (hits []hit, more bool, err error) {
	page := int(from.Skip)/slackPageSize + 1
	args := slack.Args{"query": q.slackQuery(), "count": slackPageSize, "page": page}
	if q.Newest {
		args["sort"], args["sort_dir"] = "timestamp", "desc"
	}
	answer, err := q.team.Slack.Call(ctx, "search.messages", args)
	if err != nil {
		return nil, false, err
	}
	matches := answer.Get("messages.matches").Array()
	conversations, err := q.team.Directory.Glimpse(ctx, matches)
	if err != nil {
		return nil, false, err
	}
	for i := int(from.Skip) % slackPageSize; i < len(matches); i++ {
		h := hit{inquiry: q, next: mark{Skip: uint16((page-1)*slackPageSize + i + 1)}}
		if h.record, err = recordOfMatch(matches[i]); err != nil {
			h.unwanted = true // nothing could refer to it
		} else if err := q.vet(ctx, &h, conversations[h.record.Channel]); err != nil {
			return nil, false, err
		}
		hits = append(hits, h)
	}
	// A short page need not be the last, so a blank hit stands for its end.
	more = page < min(int(answer.Get("messages.paging.pages").Int()), slackMaxPages)
	return append(hits, hit{unwanted: true, next: mark{Skip: uint16(page * slackPageSize)}}), more, nil
}

// recordOfMatch adds the thread, which Slack gives only in the permalink.
func recordOfMatch(match gjson.Result) (message.Record, error) {
	raw := match.Raw
	if link, err := message.ParseTarget(match.Get("permalink").Str); err == nil && link.Thread != 0 {
		raw, _ = sjson.Set(raw, "thread_ts", link.Thread.String())
	}
	return message.ParseRecord(match.Get("channel.id").Str, raw)
}

// vet applies the filters exactly, where Slack's are loose, and prefers the
// archive's fuller record. The conversation is as the result describes it, if it does.
func (q *inquiry) vet(ctx context.Context, h *hit, conversation message.Conversation) (err error) {
	found := h.record
	inPlace := (len(q.Channels) == 0 || slices.Contains(q.Channels, found.Channel)) && !slices.Contains(q.NotChannels, found.Channel)
	switch {
	case !inPlace || !q.Range.Contains(found.TS) || !q.wantsAuthor(found):
		h.unwanted = true
	case conversation.ID != "":
		h.unwanted, err = q.team.Excluded(ctx, conversation)
	default:
		h.unwanted, err = q.team.ExcludedID(ctx, found.Channel)
	}
	if h.unwanted {
		return err
	}
	stored, ok, err := q.team.Archive.Get(ctx, found.Key())
	if ok && (stored.Deleted || gjson.Get(stored.Raw, "text").Str == gjson.Get(found.Raw, "text").Str) {
		h.record, h.unwanted = stored, stored.Deleted && !q.IncludeDeleted
	}
	return err
}

func (q *inquiry) slackQuery() string {
	words := strings.Fields(q.Query.Slack() + " " + q.slackPlaces)
	for i, word := range words {
		if not, name, _ := strings.Cut(word, "@"); (not == "" || not == "-") && message.IsPersonID(q.Mentions[name]) {
			words[i] = not + "<@" + q.Mentions[name] + ">"
		}
	}
	add := func(prefix string, ids []string) {
		if len(ids) <= maxSlackFilters {
			for _, id := range ids {
				words = append(words, prefix+id+">")
			}
		}
	}
	if q.slackPlaces == "" {
		add("in:<#", q.Channels)
	}
	add("-in:<#", q.NotChannels)
	// Slack's from: takes no bot's ID, and its name only as a last resort.
	if !slices.ContainsFunc(q.Users, func(id string) bool { return !message.IsPersonID(id) }) {
		add("from:<@", q.Users)
	} else if len(words) == 0 {
		words = append(words, "from:"+strconv.Quote(q.Query.From[0]))
	}
	add("-from:<@", slices.DeleteFunc(slices.Clone(q.NotUsers), func(id string) bool { return !message.IsPersonID(id) }))
	// Slack's bounds are whole days, exclusive, in a time zone that may not be ours.
	day := func(ts message.TS, days int) string { return ts.Time().UTC().AddDate(0, 0, days).Format(time.DateOnly) }
	if q.Range.Since != 0 {
		words = append(words, "after:"+day(q.Range.Since, -2))
	}
	if q.Range.Until != 0 {
		words = append(words, "before:"+day(q.Range.Until, 2))
	}
	return strings.Join(words, " ")
}
