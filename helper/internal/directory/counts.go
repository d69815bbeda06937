package directory

import (
	"context"
	"slices"
	"time"

	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Counts is the state of the user's sidebar: their channels and open DMs.
type Counts struct {
	Conversations []Count
	UnreadThreads bool
}

// Count is the state of one conversation.
type Count struct {
	ID               string
	LastRead, Latest message.TS
	// Updated and HistoryInvalid move when older messages change. Empty means unknown.
	Updated, HistoryInvalid string
	Mentions                int
	Unread                  bool
}

// Counts asks for the state of all conversations in one call. It is not ok
// unless the login is a browser session that Slack answers truly.
func (d *Directory) Counts(ctx context.Context) (counts Counts, ok bool, err error) {
	if !d.hasSession() {
		return Counts{}, false, nil
	}
	answer, err := d.slack.Call(ctx, "client.counts", slack.Args{"thread_counts_by_channel": true, "org_wide_aware": true})
	if slack.Refused(err) || err == nil && !answer.Get("channels").IsArray() {
		return Counts{}, false, nil
	} else if err != nil {
		return Counts{}, false, err
	}
	counts.UnreadThreads = answer.Get("threads.has_unreads").Bool()
	for _, raw := range slices.Concat(answer.Get("channels").Array(), answer.Get("mpims").Array(), answer.Get("ims").Array()) {
		field := raw.Map()
		counts.Conversations = append(counts.Conversations, Count{
			ID:             field["id"].Str,
			LastRead:       message.OptionalTS(field["last_read"].Str),
			Latest:         message.OptionalTS(field["latest"].Str),
			Updated:        field["updated"].Str,
			HistoryInvalid: field["history_invalid"].Str,
			Mentions:       int(field["mention_count"].Int()),
			Unread:         field["has_unreads"].Bool(),
		})
	}
	// In an Enterprise organisation, Slack can answer about a sibling workspace.
	if ok, err = d.mostlyJoined(ctx, counts); ok || err != nil {
		return counts, ok, err
	}
	ok, err = firstToFind(func() (bool, error) { return d.mostlyJoined(ctx, counts) }, func() error { return d.renewJoined(ctx) })
	return counts, ok, err
}

func (d *Directory) mostlyJoined(ctx context.Context, counts Counts) (bool, error) {
	var member membership
	if ok, err := d.archive.Cache(ctx, membershipKey, &member, time.Time{}); !ok {
		return false, err
	}
	familiar := 0
	for _, count := range counts.Conversations {
		if _, joined := slices.BinarySearch(member.Joined, count.ID); joined {
			familiar++
		}
	}
	return 2*familiar >= len(counts.Conversations), nil
}
