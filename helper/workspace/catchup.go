package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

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
	// Threads is by workspace.
	Threads map[string]followedMark `json:"t,omitempty"`
}

func (c *catchUpCursor) hasPassed(l *lead) bool {
	return l.compare(c.After) <= 0 && !slices.Contains(c.Again, l.Channel)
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
			continue
		}
		left = append(left, l)
		if l.compare(c.After) <= 0 {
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
}

// compare puts what the user read last first within a rank: they are likeliest to care about it.
func (a place) compare(b place) int {
	return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(b.LastRead, a.LastRead),
		strings.Compare(a.Workspace, b.Workspace), strings.Compare(a.Channel, b.Channel))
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
	cursor := catchUpCursor{Threads: map[string]followedMark{}}
	if err := c.redeemCursor("u", request.Cursor, &cursor); err != nil {
		return nil, err
	}
	digest := &Digest{Conversations: []Unread{}, Reach: Reach{Scope: "unread", Source: Live}}
	sidebars, err := c.sidebars(ctx, request.Workspace, &digest.Reach)
	if err != nil {
		return nil, err
	}
	leads, lists := cursor.resume(sidebars)
	tried := followPage(ctx, leads, lists, min(space.count, space.bytes/unreadBytes))
	done, left := cursor.advance(leads, tried)
	var stop error
	if len(left) > 0 {
		stop = left[0].err
		digest.noteLeft(len(done), left)
	}
	more := len(left) > 0
	for _, list := range lists {
		done = append(done, list.leads...)
		cursor.Threads[list.team.Account.Name] = list.at
		if !list.at.Done {
			more, stop = true, cmp.Or(stop, list.err)
			digest.note("more followed threads may be unread")
		} else if list.err != nil {
			digest.note("unread threads are missing: %v", list.err)
		}
	}
	if stop != nil && len(done) == 0 {
		return nil, stop
	} else if stop != nil {
		digest.note("stopped early: %v", stop)
	}
	if more {
		digest.NextCursor = c.issueCursor("u", cursor)
	}
	digest.fill(ctx, done, space)
	return digest, nil
}

// sidebars passes over a workspace that cannot be asked, unless none can.
func (c *Client) sidebars(ctx context.Context, workspace string, reach *Reach) (loaded []*sidebar, err error) {
	teams, err := c.teams.Select(workspace)
	if err != nil {
		return nil, err
	}
	all := make([]*sidebar, len(teams))
	for i, t := range teams {
		all[i] = &sidebar{team: t}
	}
	inParallel(all, func(s *sidebar) { s.err = s.load(ctx) })
	for _, s := range all {
		if s.err != nil {
			reach.note("%s is left out: %v", s.team.Account.Name, s.err)
			continue
		}
		if s.blind {
			reach.note("this login is not told what is unread in threads")
		}
		reach.drawsOn(s.team)
		loaded = append(loaded, s)
	}
	if len(loaded) == 0 {
		return nil, all[0].err
	}
	return loaded, nil
}

// resume returns the leads that are left, in order, and the lists that may have more unread threads.
func (c *catchUpCursor) resume(sidebars []*sidebar) (leads []*lead, lists []*followed) {
	for _, s := range sidebars {
		leads = append(leads, slices.DeleteFunc(s.leads, c.hasPassed)...)
		if at := c.Threads[s.team.Account.Name]; s.threads > 0 && !at.Done {
			lists = append(lists, &followed{team: s.team, want: min(s.threads, threadsPerCall), at: at})
		}
	}
	slices.SortFunc(leads, func(a, b *lead) int { return a.compare(b.place) })
	return leads, lists
}

// followPage fetches conversations and threads for so many places, all at once,
// and returns how many of the leads it tried. Threads get the places that DMs
// and mentions leave, and the other channels those that threads leave.
func followPage(ctx context.Context, leads []*lead, lists []*followed, places int) int {
	urgent, _ := slices.BinarySearchFunc(leads, rankChannel, func(l *lead, r rank) int { return cmp.Compare(l.Rank, r) })
	var threads sync.WaitGroup
	for _, list := range lists {
		list.want = min(list.want, max(places-urgent, 0))
		places -= list.want
		threads.Go(func() { list.read(ctx) })
	}
	follow := func(l *lead) { l.follow(ctx) }
	certain := affordable(leads, places)
	inParallel(leads[:certain], follow)
	threads.Wait()
	for _, list := range lists {
		places += list.want - len(list.leads)
	}
	tried := affordable(leads, places)
	inParallel(leads[certain:tried], follow)
	return tried
}

// affordable returns how many leads one page follows. A blind one is mostly empty, and so counts half.
func affordable(leads []*lead, conversations int) int {
	halves := 2 * conversations
	for i, l := range leads {
		halves -= 2
		if l.blind {
			halves++
		}
		if halves < 0 {
			return i
		}
	}
	return len(leads)
}
