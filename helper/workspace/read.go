package workspace

import (
	"context"
	"fmt"

	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// ReadRequest asks for the messages of conversations or threads.
type ReadRequest struct {
	// Workspace is a workspace's name. Empty means the default one; a permalink selects its own.
	Workspace string
	// Targets are each #name, name, @person, an ID, a glob, a permalink, or CONVERSATION/TS for a thread;
	// or several of those with commas between.
	Targets []string
	// Since and Until are inclusive bounds, as message.ParseTime reads them.
	Since, Until string
	// From keeps only the messages of one person or bot.
	From string
	// Threads puts each message's replies after it. They do not count towards Limit.
	Threads bool
	// Offline leaves Slack alone, and answers from the archive.
	Offline bool
	// IncludeDeleted also returns the messages that the archive saw deleted.
	IncludeDeleted bool
	Paging
}

const (
	usualReadLimit = 50
	// maxLiveStreams is how many conversations one page reads from Slack.
	maxLiveStreams = 20
)

// readCursor holds the streams that have more, in the order of their turns.
type readCursor struct {
	Range message.Range `json:"r,omitzero"`
	Queue []turn        `json:"q"`
}

// turn is where a stream goes on.
type turn struct {
	key string
	at  position
}

// MarshalText is terse, so that the cursor of one conversation stays short.
func (t turn) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%s %x %x %x", t.key, int64(t.at.top), int64(t.at.reply), t.at.offset), nil
}

// UnmarshalText is the inverse of MarshalText.
func (t *turn) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%s %x %x %x", &t.key, &t.at.top, &t.at.reply, &t.at.offset)
	if err != nil || min(t.at.top, t.at.reply) < 0 || t.at.offset < 0 {
		return errForeignCursor
	}
	return nil
}

// Read returns the newest messages of each conversation, or the first of each
// thread, in the order in which they were written. Its cursor goes on to older
// messages, and to later replies. Several targets share a page evenly, and take
// turns where it cannot hold them all. One that fails is noted, and spoils no other.
func (c *Client) Read(ctx context.Context, request ReadRequest) (*Page, error) {
	ctx = c.begin(ctx)
	space, err := request.room(usualReadLimit)
	if err != nil {
		return nil, err
	}
	var cursor readCursor
	if cursor.Range, err = c.parseRange(request.Since, request.Until); err != nil {
		return nil, err
	}
	if err := c.redeemCursor("r", request.Cursor, &cursor); err != nil {
		return nil, err
	}
	page := newPage("", cursor.Range)
	all, err := c.streamsOf(ctx, request, &page.Reach)
	if err != nil {
		return nil, err
	}
	streams, waiting := dueOf(cursor.resume(all))
	if len(streams) == 0 {
		return nil, errForeignCursor
	}
	load(ctx, streams, space)
	render(ctx, streams, space)
	fill(streams, space)
	if err := page.addStreams(ctx, streams); err != nil && (len(waiting) == 0 || mayPass(err)) {
		return nil, err
	}
	page.Scope = all[0].label(ctx)
	if len(all) > 1 {
		page.Scope = fmt.Sprintf("%d conversations", len(all))
	}
	if cursor.Queue = queueOf(streams, waiting, &page.Reach); len(cursor.Queue) > 0 {
		page.NextCursor = c.issueCursor("r", cursor)
	}
	return page, nil
}

// resume returns the streams that have more, each at its position.
func (c readCursor) resume(all []*stream) (open []*stream) {
	if c.Queue == nil {
		return all
	}
	byKey := make(map[string]*stream, len(all))
	for _, s := range all {
		byKey[s.key] = s
	}
	for _, turn := range c.Queue {
		if s := byKey[turn.key]; s != nil {
			s.at, open = turn.at, append(open, s)
			delete(byKey, turn.key)
		}
	}
	return open
}

// dueOf splits the streams into those of this page, and those that wait for a later one.
func dueOf(open []*stream) (due, waiting []*stream) {
	live := 0
	for i, s := range open {
		if s.team.Slack != nil {
			live++
		}
		if live > maxLiveStreams {
			return open[:i:i], open[i:]
		}
	}
	return open, nil
}

// queueOf puts the streams that got nothing onto this page before those that did, or failed.
func queueOf(streams, waiting []*stream, reach *Reach) []turn {
	var first, last []turn
	for _, s := range streams {
		next, open := s.next()
		if open && s.crowdedOut {
			first = append(first, turn{s.key, s.at})
		} else if open {
			last = append(last, turn{s.key, next})
		}
	}
	for _, s := range waiting {
		first = append(first, turn{s.key, s.at})
	}
	if len(first) > 0 {
		reach.note("conversations that wait for a later page: %d", len(first))
	}
	return append(first, last...)
}

// addStreams adds what the streams got onto the page. It fails if none of them could be read.
func (p *Page) addStreams(ctx context.Context, streams []*stream) error {
	var setbacks []setback
	fromArchive := map[*team.Team][]string{}
	for _, s := range streams {
		p.Messages = append(p.Messages, s.inReadingOrder()...)
		p.Source = p.Source.and(s.source)
		p.drawsOn(s.team)
		if s.source == Archive || s.trouble != nil {
			fromArchive[s.team] = append(fromArchive[s.team], s.channel)
		}
		if s.trouble != nil {
			p.note("the archive stood in for Slack: %v", s.trouble)
		}
		if s.hiddenByPlan {
			p.note("the workspace's plan hides older messages, so only those that the archive has can be read")
		}
		if s.expired {
			p.note("the archive has older messages that Slack no longer shows; repeat with offline for them")
		}
		if s.skipped > 0 {
			p.note("%d earlier replies are left out; read %s/%s for them", s.skipped, s.channel, s.thread)
		}
		if s.err != nil {
			setbacks = append(setbacks, setback{s.label(ctx), s.err})
		}
	}
	for t, channels := range fromArchive {
		p.date(t, coverageOf(ctx, t, channels))
	}
	p.noteSetbacks("incomplete", setbacks)
	if p.Source == "" && len(setbacks) > 0 {
		return setbacks[0].err
	}
	return nil
}
