package directory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Counts is the state of the user's sidebar: their channels and open DMs.
type Counts struct {
	Conversations []Count
	// UnreadThreads is at least the number of followed threads with unread replies.
	UnreadThreads int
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
	if counts, ok, err = d.askForCounts(ctx); ok {
		ok, err = d.vouchFor(ctx, counts)
	}
	return counts, ok, err
}

// CountsAndMuted is Counts with the IDs of the muted conversations, which it
// renews meanwhile if they are old. Only a browser session learns of any.
func (d *Directory) CountsAndMuted(ctx context.Context) (counts Counts, muted []string, ok bool, err error) {
	var group errgroup.Group
	group.Go(func() error {
		member, err := d.membership(ctx)
		muted = member.Muted
		return err
	})
	counts, ok, err = d.askForCounts(ctx)
	if err = cmp.Or(group.Wait(), err); ok && err == nil {
		ok, err = d.vouchFor(ctx, counts)
	}
	return counts, muted, ok, err
}

func (d *Directory) askForCounts(ctx context.Context) (counts Counts, ok bool, err error) {
	if !d.hasSession() {
		return Counts{}, false, nil
	}
	answer, err := d.slack.Call(ctx, "client.counts", slack.Args{"thread_counts_by_channel": true, "org_wide_aware": true})
	if slack.Refused(err) || err == nil && !answer.Get("channels").IsArray() {
		return Counts{}, false, nil
	} else if err != nil {
		return Counts{}, false, err
	}
	if threads := answer.Get("threads"); threads.Get("has_unreads").Bool() {
		for _, count := range threads.Get("unread_count_by_channel").Map() { // of threads or of replies; nobody knows
			counts.UnreadThreads += int(count.Int())
		}
		counts.UnreadThreads = cmp.Or(counts.UnreadThreads, math.MaxInt)
	}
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
	return counts, true, nil
}

// vouchFor reports whether the counts are this workspace's. In an Enterprise organisation, Slack can answer about a sibling.
func (d *Directory) vouchFor(ctx context.Context, counts Counts) (bool, error) {
	familiar := func() (bool, error) { return d.mostlyJoined(ctx, counts) }
	if ok, err := familiar(); ok || err != nil {
		return ok, err
	}
	return firstToFind(familiar, func() error { return d.renewJoined(ctx) })
}

func (d *Directory) mostlyJoined(ctx context.Context, counts Counts) (bool, error) {
	member, ok, err := lastKept[membership](ctx, d, JoinedList)
	if !ok {
		return false, err
	}
	familiar := 0
	for _, count := range counts.Conversations {
		if _, joined := slices.BinarySearch(member.Value.Joined, count.ID); joined {
			familiar++
		}
	}
	return 2*familiar >= len(counts.Conversations), nil
}
