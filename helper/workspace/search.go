package workspace

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

// SearchRequest asks for the messages that match a query.
type SearchRequest struct {
	// Workspace is a workspace's name, or "all". Empty means the default one.
	Workspace string
	// Query is in Slack's syntax: words, "phrases", -not, OR, prefix*, in:, from:, has:, is:, before:, after: and on:.
	Query string
	// Since and Until are inclusive bounds, as message.ParseTime reads them.
	Since, Until string
	// Sort is "relevance", the default, or "newest".
	Sort string
	// Offline leaves Slack alone, and searches only the archive.
	Offline bool
	// IncludeDeleted also finds the messages that the archive saw deleted.
	IncludeDeleted bool
	Paging
}

const (
	usualSearchLimit = 20
	// snippetRunes is the length past which a result shows only what surrounds its matches.
	snippetRunes = 300
)

// Search searches the archive. Where that does not cover what was asked, it
// merges in the results of Slack's own search, each message once.
func (c *Client) Search(ctx context.Context, request SearchRequest) (*Page, error) {
	ctx = c.begin(ctx)
	space, err := request.room(usualSearchLimit)
	if err != nil {
		return nil, err
	}
	sort := strings.ToLower(message.Trim(request.Sort))
	if sort != "" && sort != "relevance" && sort != "newest" {
		return nil, fault.New(fault.Invalid, "sort must be relevance or newest, not %q", request.Sort)
	}
	query, err := archive.ParseQuery(request.Query, c.teams.Now())
	if err != nil {
		return nil, err
	}
	span, err := c.parseRange(request.Since, request.Until)
	if err != nil {
		return nil, err
	}
	cursor := mergeCursor{Range: span.Intersect(query.Range)}
	if cursor.Range.IsEmpty() {
		return nil, fault.New(fault.Invalid, "the dates in the query, with since and until, leave no time to search").
			Then("check their order; after: and before: leave out the day that they name")
	}
	newest := sort == "newest"
	operation := operationOn("s", request.Query, fmt.Sprint(newest))
	if err := c.redeemCursor(operation, request.Cursor, &cursor); err != nil {
		return nil, err
	}
	page := newPage(searchScope(request.Query), cursor.Range)
	inquiries, err := c.inquiriesOf(ctx, request, query, page)
	if err != nil {
		return nil, err
	}
	feeds, err := newMerger(ctx, inquiries, newest, cursor)
	if err != nil {
		return nil, err
	}
	hits := feeds.take(ctx, space.most())
	if err := feeds.report(&page.Reach, len(hits)); err != nil {
		return nil, err
	}
	for i, m := range renderHits(ctx, hits) {
		if snippet := query.Snippet(m.Text, snippetRunes); snippet != m.Text {
			m.Snippet = snippet
		}
		if !space.take(1, printedSize(m)+headingSize(m)) && i > 0 {
			break
		}
		page.Messages = append(page.Messages, m)
	}
	var shown []message.Message
	if feeds.mayRepeat() {
		shown = page.Messages
	}
	if next, more := feeds.after(hits[len(page.Messages):], shown); more {
		page.NextCursor = c.issueCursor(operation, next)
	}
	return page, nil
}

func searchScope(query string) string {
	if query = fmt.Sprintf("%.200s", strings.Join(strings.Fields(query), " ")); strings.Contains(query, `"`) {
		return "search " + query
	}
	return `search "` + query + `"`
}

// inquiriesOf passes over a workspace that lacks a conversation or person of the query, unless all do.
func (c *Client) inquiriesOf(ctx context.Context, request SearchRequest, query archive.Query, page *Page) (inquiries []*inquiry, failure error) {
	teams, err := c.teams.Select(request.Workspace)
	if err != nil {
		return nil, err
	}
	for _, t := range teams {
		q, err := newInquiry(ctx, offlineIf(request.Offline, t), query, page.Range)
		if err != nil {
			failure = cmp.Or(failure, err)
			page.note("%s was not searched: %s", t.Account.Name, fault.From(err).Message)
			continue
		}
		q.IncludeDeleted = request.IncludeDeleted
		inquiries = append(inquiries, q)
	}
	if len(inquiries) == 0 {
		return nil, failure
	}
	return inquiries, nil
}
