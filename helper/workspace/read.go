package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// ReadRequest asks for the messages of conversations or threads.
type ReadRequest struct {
	// Workspace is a workspace's name. Empty means the default one; a permalink selects its own.
	Workspace string
	// Targets are each #name, name, @person, an ID, a glob, a permalink, or CONVERSATION/TS for a thread.
	Targets []string
	// Since and Until are inclusive bounds, as message.ParseTime reads them.
	Since, Until string
	// From keeps only one person's messages.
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
	// maxLiveStreams is how many conversations one page reads from Slack. It also bounds the cursor.
	maxLiveStreams = 20
)

// readCursor resumes the streams that were begun, and then begins the rest.
type readCursor struct {
	Range message.Range       `json:"r,omitzero"`
	Begun string              `json:"b,omitempty"` // the key of the last stream that was begun, unless all were
	Open  map[string]position `json:"o,omitempty"`
}

// Read returns the newest messages of each conversation, or the first of each
// thread, in the order in which they were written. Its cursor goes on to older
// messages, and to later replies. Several targets share the page evenly.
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
	if err := decodeCursor("r", request.Cursor, &cursor); err != nil {
		return nil, err
	}
	all, err := c.streamsOf(ctx, request, cursor.Range)
	if err != nil {
		return nil, err
	}
	streams, waiting, err := cursor.resume(all, request.Cursor != "", request.MaxBytes > 0)
	if err != nil {
		return nil, err
	}
	page := newPage(fmt.Sprintf("%d conversations", len(all)), cursor.Range)
	load(ctx, streams, space)
	taken := fill(streams, space)

	cursor.Open = map[string]position{}
	var failure error
	for i, s := range streams {
		for _, answer := range s.answers {
			page.credit(ctx, s.fetcher, answer)
		}
		page.Messages = append(page.Messages, s.inReadingOrder(taken[i])...)
		next, open := s.after(taken[i])
		if s.skipped > 0 {
			page.note("%d earlier replies are left out; read %s/%s for them", s.skipped, s.channel, s.thread)
		}
		if s.err != nil {
			failure = cmp.Or(failure, s.err)
			open = !fault.Is(s.err, fault.NotFound, fault.Invalid)
			page.note("%s is incomplete: %v", s.label(ctx), s.err)
		}
		if open {
			cursor.Open[s.key] = next
		}
	}
	if failure != nil && page.Source == "" {
		return nil, failure
	}
	if len(all) == 1 {
		page.Scope = all[0].label(ctx)
	}
	if waiting > 0 {
		page.note("%d more conversations follow", waiting)
	}
	if waiting > 0 || len(cursor.Open) > 0 {
		page.NextCursor = encodeCursor("r", cursor)
	}
	return page, nil
}

// streamsOf resolves the targets to one stream for each conversation or thread.
func (c *Client) streamsOf(ctx context.Context, request ReadRequest, span message.Range) (streams []*stream, err error) {
	if len(request.Targets) == 0 {
		return nil, fault.New(fault.Invalid, "there is nothing to read").Then("give a target, such as #general, @ana or a permalink")
	}
	seen := map[string]bool{}
	for _, text := range request.Targets {
		target, err := parseTarget(text)
		if err != nil {
			return nil, err
		}
		t, err := c.teams.For(request.Workspace, target)
		if err != nil {
			return nil, err
		}
		t = offlineIf(request.Offline, t)
		conversations, err := t.ResolveAll(ctx, target)
		if err != nil {
			return nil, err
		}
		author, err := authorID(ctx, t, request.From)
		if err != nil {
			return nil, err
		}
		for _, conversation := range conversations {
			s := &stream{
				fetcher:      fetcher{team: t, channel: conversation.ID, includeDeleted: request.IncludeDeleted},
				conversation: conversation, thread: cmp.Or(target.Thread, target.Message), focus: target.Message,
				span: span, author: author, withReplies: request.Threads,
			}
			if s.key = conversation.ID; s.thread != 0 {
				s.key += "/" + s.focus.String()
			}
			if !seen[s.key] {
				seen[s.key], streams = true, append(streams, s)
			}
		}
	}
	return streams, nil
}

// authorID also takes a bot's ID, which no directory lists.
func authorID(ctx context.Context, t *team.Team, name string) (string, error) {
	if name == "" || name[0] == 'B' && message.IsPersonID("U"+name[1:]) {
		return name, nil
	}
	person, err := t.Directory.Person(ctx, name)
	return person.ID, err
}

// resume returns the streams of this page, and how many wait for a later one.
func (c *readCursor) resume(all []*stream, underWay, paged bool) (streams []*stream, waiting int, err error) {
	begun := slices.IndexFunc(all, func(s *stream) bool { return s.key == c.Begun }) + 1
	if underWay && c.Begun == "" {
		begun = len(all)
	}
	for _, s := range all[:begun] {
		if at, open := c.Open[s.key]; open {
			s.at, streams = at, append(streams, s)
		}
	}
	if underWay && len(streams) == 0 && (begun == 0 || c.Begun == "") {
		return nil, 0, errForeignCursor
	}
	for i, s := range all[begun:] {
		if len(streams) >= maxLiveStreams && (paged || s.team.Slack != nil) {
			return streams, len(all) - begun - i, nil
		}
		c.Begun, streams = s.key, append(streams, s)
	}
	c.Begun = ""
	return streams, 0, nil
}
