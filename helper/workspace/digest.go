package workspace

import (
	"cmp"
	"context"
	"slices"

	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Digest is what is unread: DMs first, then mentions, followed threads and the other channels.
type Digest struct {
	Conversations []Unread `json:"conversations"`
	Reach
}

// Unread is what others have written in one conversation or thread since the user read it.
type Unread struct {
	Workspace string     `json:"workspace"`
	Channel   string     `json:"channel"`
	Label     string     `json:"label"`
	Thread    message.TS `json:"thread_ts,omitempty"`
	LastRead  message.TS `json:"last_read"`
	Count     int        `json:"count"`
	// More is set when there are more unread messages than were counted.
	More     bool `json:"more,omitempty"`
	Mentions int  `json:"mentions"`
	// Messages are the mentions and the newest messages, oldest first.
	Messages []message.Message `json:"messages"`
}

func (d *Digest) noteLeft(followed int, left []*lead) {
	if slices.ContainsFunc(left, func(l *lead) bool { return l.blind }) {
		d.note("looked into %d conversations; %d are not checked yet", followed, len(left))
	} else {
		d.note("more conversations that are unread: %d", len(left))
	}
}

// fill gives every lead with anything unread its heading, and shares the rest of the page between their messages.
func (d *Digest) fill(ctx context.Context, leads []*lead, space room) {
	var setbacks []setback
	for _, l := range leads {
		if l.err != nil {
			setbacks = append(setbacks, setback{l.label(ctx), l.err})
		}
		l.choose(ctx)
	}
	d.noteSetbacks("left out", setbacks)
	leads = slices.DeleteFunc(leads, func(l *lead) bool { return !l.isWorthShowing() })
	slices.SortStableFunc(leads, func(a, b *lead) int { return cmp.Compare(a.Rank, b.Rank) })
	lists := renderEach(ctx, leads, func(l *lead) (*team.Team, []message.Record) { return l.team, l.records })
	for i, l := range leads {
		for j, m := range lists[i] {
			lists[i][j] = excerpt(m, unreadRunes)
		}
		l.unread.Label = l.label(ctx)
		space.bytes -= 2*lineBytes + len(l.unread.Label)
	}
	for i, taken := range share(lists, func(_ int, m message.Message) bool { return space.take(0, printedSize(m)) }) {
		unread := leads[i].unread
		unread.Messages = lists[i][:taken]
		slices.SortFunc(unread.Messages, func(a, b message.Message) int { return cmp.Compare(a.TS, b.TS) })
		d.Conversations = append(d.Conversations, unread)
	}
}
