package workspace

import (
	"cmp"
	"context"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// ActivityRequest asks for what one person said and received.
type ActivityRequest struct {
	// Workspace is a workspace's name. Empty means the default one.
	Workspace string
	// Person is a handle, a name, an email address, an ID or "me".
	Person string
	// Since and Until are inclusive bounds, as message.ParseTime reads them.
	// Without Since, the range is the week before Until.
	Since, Until string
	// Context adds this many messages before and after each of theirs, up to 10.
	Context int
	// Threads adds the whole of each thread in which they appear.
	Threads bool
	// Offline leaves Slack alone, and answers from the archive.
	Offline bool
	Paging
}

const (
	usualActivityLimit = 100
	maxContext         = 10
	activityRunes      = 1000
)

// Activity returns the newest messages that a person wrote, that mention them,
// or that reached them in a DM of the user's. They are grouped by conversation,
// and each appears once. The cursor goes on to older ones.
func (c *Client) Activity(ctx context.Context, request ActivityRequest) (*Page, error) {
	ctx = c.begin(ctx)
	space, err := request.room(usualActivityLimit)
	if err != nil {
		return nil, err
	}
	if request.Context < 0 || request.Context > maxContext {
		return nil, fault.New(fault.Invalid, "context must be between 0 and %d", maxContext)
	}
	var cursor mergeCursor
	if cursor.Range, err = c.parseRange(request.Since, request.Until); err != nil {
		return nil, err
	}
	if message.Trim(request.Since) == "" {
		cursor.Range.Since = message.At(min(cursor.Range.End()+1, message.At(c.teams.Now())).Time().AddDate(0, 0, -7))
	}
	operation := operationOn("a", message.PersonName(request.Person))
	if err := c.redeemCursor(operation, request.Cursor, &cursor); err != nil {
		return nil, err
	}
	t, err := c.teams.Team(request.Workspace)
	if err != nil {
		return nil, err
	}
	t = offlineIf(request.Offline, t)
	person, err := t.Directory.Person(ctx, request.Person)
	if err != nil {
		return nil, err
	}
	inquiries, err := inquiriesAbout(ctx, t, person, cursor.Range)
	if err != nil {
		return nil, err
	}
	feeds, err := newMerger(ctx, inquiries, true, cursor)
	if err != nil {
		return nil, err
	}
	page := newPage("activity of @"+person.Name(), cursor.Range)
	// Few surroundings should be fetched and then not shown.
	hits := feeds.take(ctx, room{space.count, space.bytes / (1 + request.Context)}.most())
	if err := feeds.report(&page.Reach, len(hits)); err != nil {
		return nil, err
	}
	around := &surroundings{team: t, person: person.ID, distance: request.Context, wholeThreads: request.Threads}
	around.load(ctx, hits)
	delivered := page.addClusters(ctx, hits, around, feeds.shown(), space)
	if next, more := feeds.after(hits[delivered:], page.Messages); more {
		page.NextCursor = c.issueCursor(operation, next)
	}
	groupByConversation(page.Messages)
	return page, nil
}

// addClusters adds each hit with its surroundings for as long as they fit, and returns how many hits that was.
func (p *Page) addClusters(ctx context.Context, hits []hit, around *surroundings, shown map[string]bool, space room) int {
	isHit := map[message.Key]bool{}
	var records []message.Record
	var ends []int // of each hit's cluster in records
	for _, h := range hits {
		cluster, err := around.of(h.record)
		if err != nil {
			p.note("some surrounding messages are missing: %v", err)
		}
		if fault.Is(err, fault.RateLimited) && len(ends) > 0 {
			break
		}
		for _, record := range cluster {
			if identity := identityOf(around.team.Account.Name, record.Key()); !shown[identity] {
				shown[identity] = true
				records = append(records, record)
			}
		}
		isHit[h.record.Key()] = true
		ends = append(ends, len(records))
	}
	for i, m := range around.team.Render(ctx, records) {
		m.Context = !isHit[m.Key()] && m.User != around.person
		if m = excerpt(m, activityRunes); space.take(0, printedSize(m)+headingSize(m)) || i == 0 {
			p.Messages = append(p.Messages, m)
			continue
		}
		whole, _ := slices.BinarySearch(ends, i+1) // the clusters that end before this message
		if whole > 0 {
			p.Messages = p.Messages[:ends[whole-1]]
			return whole
		}
		p.note("what surrounds %s/%s is longer than a page; read it for the rest", m.Channel, hits[0].record.TS)
		return 1
	}
	return len(ends)
}

// inquiriesAbout asks for what the person wrote, what mentions them, and what reached them in DMs.
func inquiriesAbout(ctx context.Context, t *team.Team, person message.Person, span message.Range) ([]*inquiry, error) {
	inquire := func(text string) (*inquiry, error) {
		query, err := archive.ParseQuery(text, t.Now())
		if err != nil {
			return nil, err
		}
		return newInquiry(ctx, t, query, span)
	}
	written, writtenErr := inquire("from:@" + person.ID)
	mentions, mentionsErr := inquire("@" + person.ID)
	received, receivedErr := inquire("-from:@" + person.ID)
	if err := cmp.Or(writtenErr, mentionsErr, receivedErr); err != nil {
		return nil, err
	}
	joined, err := t.Joined(ctx)
	if err != nil {
		if joined, err = t.Offline().Joined(ctx); err != nil {
			return nil, err
		}
	}
	for _, conversation := range joined {
		if conversation.Kind.IsDirect() && (person.ID == t.Account.UserID || slices.Contains(t.Directory.Participants(ctx, conversation), person.ID)) {
			received.Channels = append(received.Channels, conversation.ID)
		}
	}
	if len(received.Channels) > maxSlackFilters {
		received.slackPlaces = "is:dm"
	}
	if len(received.Channels) == 0 {
		return []*inquiry{written, mentions}, nil
	}
	return []*inquiry{written, mentions, received}, nil
}

// groupByConversation puts the conversation that was active last first, and orders each as it is read.
func groupByConversation(messages []message.Message) {
	order := map[string]int{}
	for _, m := range messages {
		if _, seen := order[m.Channel]; !seen {
			order[m.Channel] = len(order)
		}
	}
	slices.SortFunc(messages, func(a, b message.Message) int {
		return cmp.Or(order[a.Channel]-order[b.Channel], cmp.Compare(cmp.Or(a.ThreadTS, a.TS), cmp.Or(b.ThreadTS, b.TS)), cmp.Compare(a.TS, b.TS))
	})
}
