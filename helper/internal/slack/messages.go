package slack

import (
	"cmp"
	"context"
	"slices"

	"slackhand/helper/message"
)

// MaxPage is the most messages that Slack returns at once.
const MaxPage = 999

// PageRequest asks for one page of a conversation's history, or of a thread.
type PageRequest struct {
	Channel string
	Thread  message.TS // the thread's root; zero for the history
	Range   message.Range
	Limit   int // zero, or more than MaxPage, means MaxPage
	Cursor  string
}

// Page is one page of messages. History pages run from the newest backwards.
// Any page of a thread may hold the root, even when that is outside the range.
type Page struct {
	Records []message.Record // oldest first
	Next    string           // "" on the last page; a short page need not be the last
	Limited bool             // the workspace's plan hides older messages
}

// Messages fetches one page.
func (c *Client) Messages(ctx context.Context, wanted PageRequest) (Page, error) {
	method := "conversations.history"
	if wanted.Thread != 0 {
		method = "conversations.replies"
	}
	args := Args{
		"channel": wanted.Channel, "ts": wanted.Thread, "cursor": wanted.Cursor, "limit": min(cmp.Or(max(wanted.Limit, 0), MaxPage), MaxPage),
		"latest": wanted.Range.Until, "inclusive": true,
	}
	// Slack refuses a bound of zero seconds, and given oldest alone it pages from the other end.
	if wanted.Range.End().Time().Unix() == 0 {
		return Page{}, nil
	} else if wanted.Range.Since.Time().Unix() > 0 {
		args["oldest"] = wanted.Range.Since
		args["latest"] = wanted.Range.End()
	}
	reply, err := c.Call(ctx, method, args)
	if err != nil {
		return Page{}, err
	}
	page := Page{Next: reply.Get("response_metadata.next_cursor").Str, Limited: reply.Get("is_limited").Bool()}
	for _, raw := range reply.Get("messages").Array() {
		// What has no ts is not a message that anything could refer to.
		if record, err := message.ParseRecord(wanted.Channel, raw.Raw); err == nil {
			page.Records = append(page.Records, record)
		}
	}
	slices.SortFunc(page.Records, func(a, b message.Record) int { return cmp.Compare(a.TS, b.TS) })
	page.Records = slices.CompactFunc(page.Records, func(a, b message.Record) bool { return a.TS == b.TS })
	return page, nil
}

// AllMessages fetches every page. With an error it returns those that it got.
func (c *Client) AllMessages(ctx context.Context, wanted PageRequest) (records []message.Record, err error) {
	for {
		page, err := c.Messages(ctx, wanted)
		records = append(records, page.Records...)
		if err != nil || page.Next == "" {
			return records, err
		}
		wanted.Cursor = page.Next
	}
}
