package workspace

import (
	"context"
	"strconv"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// savedPerCall is the most that Slack lists at once.
const savedPerCall = 50

// Saved returns the messages that the user has saved for later.
func (c *Client) Saved(ctx context.Context, request CatchUpRequest) (*Page, error) {
	ctx = c.begin(ctx)
	space, err := request.room(usualSearchLimit)
	if err != nil {
		return nil, err
	}
	var cursor listCursor
	if err := c.redeemCursor("v", request.Cursor, &cursor); err != nil {
		return nil, err
	}
	teams, err := c.teams.Select(request.Workspace)
	if err != nil {
		return nil, err
	}
	if len(teams) > 1 {
		return nil, fault.New(fault.Invalid, "saved messages are listed for one workspace at a time").Then("name one")
	}
	t := teams[0]
	if err := t.NeedLogin("listing saved messages"); err != nil {
		return nil, err
	}
	if t.Account.Kind == account.Bot {
		return nil, fault.New(fault.Invalid, "%s is signed in as a bot, which has no saved messages", t.Account.Name).Then("sign in as yourself with `slackhand login`")
	}
	records, next, err := savedRecords(ctx, t, cursor.Page)
	if err != nil {
		return nil, err
	}
	if records, err = t.PermittedRecords(ctx, records); err != nil {
		return nil, err
	}
	page := newPage("saved for later", message.Range{})
	page.Source = Live
	page.drawsOn(t)
	messages := t.Render(ctx, records)
	for i, m := range messages {
		messages[i] = excerpt(m, activityRunes)
	}
	page.Messages, cursor = pageOf(messages, cursor, next, space, func(m message.Message) int { return printedSize(m) + headingSize(m) })
	page.NextCursor = c.issueListCursor("v", cursor)
	return page, nil
}

func savedRecords(ctx context.Context, t *team.Team, cursor string) (records []message.Record, next string, err error) {
	if t.Account.Kind == account.Session {
		if records, next, err = listSaved(ctx, t, cursor); !slack.Refused(err) {
			return records, next, err
		}
	}
	answer, err := t.Slack.Call(ctx, "search.messages", slack.Args{"query": "is:saved", "sort": "timestamp", "count": savedPerCall, "page": cursor})
	if err != nil {
		return nil, "", err
	}
	matches := answer.Get("messages.matches").Array()
	for _, match := range matches {
		if record, err := recordOfMatch(match); err == nil {
			records = append(records, record)
		}
	}
	if page := answer.Get("messages.paging.page").Int(); page < answer.Get("messages.paging.pages").Int() {
		next = strconv.FormatInt(page+1, 10)
	}
	_, err = t.Directory.Glimpse(ctx, matches)
	return records, next, err
}

// listSaved takes two calls, as Slack's list holds no text.
func listSaved(ctx context.Context, t *team.Team, cursor string) (records []message.Record, next string, err error) {
	list, err := t.Slack.Call(ctx, "saved.list", slack.Args{"filter": "saved", "limit": savedPerCall, "cursor": cursor})
	items := list.Get(`saved_items.#(item_type=="message")#`).Array()
	next = list.Get("response_metadata.next_cursor").Str
	if len(items) == 0 {
		return nil, next, err
	}
	timestamps := map[string][]string{}
	for _, item := range items {
		channel := item.Get("item_id").Str
		timestamps[channel] = append(timestamps[channel], item.Get("ts").Str)
	}
	var wanted []map[string]any
	for channel, own := range timestamps {
		wanted = append(wanted, map[string]any{"channel": channel, "timestamps": own})
	}
	answer, err := t.Slack.Call(ctx, "messages.list", slack.Args{"message_ids": wanted})
	byChannel := answer.Get("messages_data").Map()
	for _, item := range items {
		channel := item.Get("item_id").Str
		byChannel[channel].Get("messages").ForEach(func(_, raw gjson.Result) bool {
			if record, err := message.ParseRecord(channel, raw.Raw); err == nil && record.TS.String() == item.Get("ts").Str {
				records = append(records, record)
			}
			return true
		})
	}
	return records, next, err
}
