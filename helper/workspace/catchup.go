package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"slackhand/helper/message"
)

// CatchUpRequest asks for what the user has not read. Its Limit counts conversations.
type CatchUpRequest struct {
	// Workspace is a workspace's name, or "all". Empty means the default one.
	Workspace string
	Paging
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
	// Again is the conversations among the earlier leads that Slack did not answer for.
	Again []string `json:"g,omitempty"`
}

func (c *catchUpCursor) hasPassed(l *lead) bool {
	return l.compare(c.After) <= 0 && (l.Thread != 0 || !slices.Contains(c.Again, l.Channel))
}

// advance moves the cursor past the first leads, which were tried. It returns
// those of them that are done with, and all the leads that are left.
func (c *catchUpCursor) advance(leads []*lead, tried int) (done, left []*lead) {
	if tried > 0 && leads[tried-1].compare(c.After) > 0 {
		c.After = leads[tried-1].place
	}
	c.Again = nil
	for i, l := range leads {
		if i < tried && !mayPass(l.err) {
			done = append(done, l)
		} else if left = append(left, l); l.compare(c.After) <= 0 {
			c.Again = append(c.Again, l.Channel)
		}
	}
	return done, left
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
	if err := c.redeemCursor("u", request.Cursor, &cursor); err != nil {
		return nil, err
	}
	digest := &Digest{Conversations: []Unread{}, Reach: Reach{Scope: "unread", Source: Live}}
	leads, err := c.allLeads(ctx, request.Workspace, &digest.Reach)
	if err != nil {
		return nil, err
	}
	leads = slices.DeleteFunc(leads, cursor.hasPassed)
	slices.SortFunc(leads, func(a, b *lead) int { return a.compare(b.place) })

	count := affordable(leads, min(space.count, space.bytes/unreadBytes))
	inParallel(leads[:count], func(l *lead) { l.follow(ctx) })
	followed, left := cursor.advance(leads, count)
	if len(left) > 0 {
		if len(followed) == 0 {
			return nil, left[0].err
		}
		digest.NextCursor = c.issueCursor("u", cursor)
		digest.noteLeft(len(followed), left)
	}
	digest.fill(ctx, followed, space)
	return digest, nil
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
