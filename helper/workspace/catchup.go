package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// CatchUpRequest asks for what the user has not read. Its Limit counts conversations.
type CatchUpRequest struct {
	// Workspace is a workspace's name, or "all". Empty means the default one.
	Workspace string
	Paging
}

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

const (
	usualCatchUpLimit = 15
	shownPerUnread    = 5
	unreadRunes       = 280
	// unreadBytes is a conversation's heading and one message.
	unreadBytes = 450
)

// catchUpCursor says which leads were followed.
type catchUpCursor struct {
	After place `json:"a"`
	// Again is the earlier leads that a rate limit withheld.
	Again []place `json:"g,omitempty"`
}

// place orders the leads in a way that does not change when messages arrive.
type place struct {
	Rank      rank       `json:"r"`
	LastRead  message.TS `json:"l,omitempty"`
	Workspace string     `json:"w"`
	Channel   string     `json:"c"`
	Thread    message.TS `json:"t,omitempty"`
}

// compare puts what the user read last first within a rank: they are likeliest to care about it.
func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(b.LastRead, a.LastRead),
		strings.Compare(a.Workspace, b.Workspace), strings.Compare(a.Channel, b.Channel), cmp.Compare(b.Thread, a.Thread))
}

// CatchUp returns the unread conversations and followed threads, without the
// user's own messages or muted channels. It marks nothing read. A browser
// session learns what is unread in one call; any other login has to look into
// each conversation, and the result says how far that got.
func (c *Client) CatchUp(ctx context.Context, request CatchUpRequest) (*Digest, error) {
	ctx = c.begin(ctx)
	space, err := request.room(usualCatchUpLimit)
	if err != nil {
		return nil, err
	}
	var cursor catchUpCursor
	if err := decodeCursor("u", request.Cursor, &cursor); err != nil {
		return nil, err
	}
	digest := &Digest{Conversations: []Unread{}, Reach: Reach{Scope: "unread", Source: Live}}
	leads, err := c.allLeads(ctx, request.Workspace, &digest.Reach)
	if err != nil {
		return nil, err
	}
	leads = slices.DeleteFunc(leads, func(l *lead) bool { return l.compare(cursor.After) <= 0 && !slices.Contains(cursor.Again, l.place) })
	slices.SortFunc(leads, func(a, b *lead) int { return a.compare(b.place) })

	count := affordable(leads, min(space.count, space.bytes/unreadBytes))
	inParallel(leads[:count], func(l *lead) { l.follow(ctx) })
	var followed, left []*lead
	cursor.Again = nil
	for i, l := range leads {
		if i < count && l.compare(cursor.After) > 0 {
			cursor.After = l.place
		}
		if i < count && !fault.Is(l.err, fault.RateLimited, fault.AuthFailed) {
			followed = append(followed, l)
			continue
		}
		if left = append(left, l); l.compare(cursor.After) <= 0 {
			cursor.Again = append(cursor.Again, l.place)
		}
	}
	if len(left) > 0 {
		if len(followed) == 0 {
			return nil, left[0].err
		}
		digest.NextCursor = encodeCursor("u", cursor)
		digest.noteLeft(len(followed), left)
	}
	digest.fill(ctx, followed, space)
	return digest, nil
}

func (d *Digest) noteLeft(followed int, left []*lead) {
	if left[0].err != nil {
		d.note("stopped early: %v", left[0].err)
	}
	if slices.ContainsFunc(left, func(l *lead) bool { return l.blind }) {
		d.note("looked into %d conversations; %d are not checked yet", followed, len(left))
	} else {
		d.note("%d more are unread", len(left))
	}
}

// allLeads passes over a workspace that cannot be asked, unless none can.
func (c *Client) allLeads(ctx context.Context, workspace string, reach *Reach) (leads []*lead, failure error) {
	teams, err := c.teams.Select(workspace)
	if err != nil {
		return nil, err
	}
	for _, t := range teams {
		own, err := leadsOf(ctx, t, reach)
		if err != nil {
			failure = cmp.Or(failure, err)
			reach.note("%s is left out: %v", t.Account.Name, err)
			continue
		}
		reach.drawsOn(t)
		leads = append(leads, own...)
	}
	if len(reach.Workspaces) == 0 {
		return nil, failure
	}
	return leads, nil
}

// affordable returns how many leads one page follows. A blind one is mostly empty, and so counts half.
func affordable(leads []*lead, conversations int) int {
	halves := 2 * conversations
	for i, l := range leads {
		if halves -= 2; l.blind {
			halves++
		}
		if halves < 0 {
			return i
		}
	}
	return len(leads)
}

func (d *Digest) fill(ctx context.Context, leads []*lead, space room) {
	records := map[*team.Team][]message.Record{}
	for _, l := range leads {
		if l.err != nil {
			d.note("%s could not be read: %v", l.Channel, l.err)
		}
		l.choose()
		records[l.team] = append(records[l.team], l.records...)
	}
	leads = slices.DeleteFunc(leads, func(l *lead) bool { return len(l.records) == 0 })
	slices.SortStableFunc(leads, func(a, b *lead) int { return cmp.Compare(a.Rank, b.Rank) })
	rendered := map[*team.Team]map[message.Key]message.Message{}
	for t, own := range records {
		rendered[t] = map[message.Key]message.Message{}
		for _, m := range t.Render(ctx, own) {
			rendered[t][m.Key()] = excerpt(m, unreadRunes)
		}
	}
	lists := make([][]message.Message, len(leads))
	for i, l := range leads {
		for _, record := range l.records {
			lists[i] = append(lists[i], rendered[l.team][record.Key()])
		}
		l.unread.Label = l.team.Label(ctx, l.team.Directory.Conversations(ctx, []string{l.Channel})[l.Channel])
		space.bytes -= 2*lineBytes + len(l.unread.Label)
	}
	for i, taken := range share(lists, func(_ int, m message.Message) bool { return space.take(0, printedSize(m)) }) {
		unread := leads[i].unread
		unread.Messages = lists[i][:taken]
		slices.SortFunc(unread.Messages, func(a, b message.Message) int { return cmp.Compare(a.TS, b.TS) })
		d.Conversations = append(d.Conversations, unread)
	}
}
