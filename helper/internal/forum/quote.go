package forum

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

const maxQuotes = 50

// quote returns the linked messages as Markdown, and a line for the preview on each conversation that they come from.
func (f *Forum) quote(ctx context.Context, r *room, links []string) (text string, sources []string, err error) {
	if len(links) > maxQuotes {
		return "", nil, fault.New(fault.Invalid, "a task quotes at most %d messages, not %d", maxQuotes, len(links)).Then("put their text in the body")
	}
	var quotes []string
	for _, link := range links {
		target, err := message.ParseTarget(link)
		if err != nil || target.Message == 0 {
			return "", nil, fault.New(fault.Invalid, "%q names no message to quote", link).Then("give a permalink, or CONVERSATION/TS")
		}
		in, err := f.teams.For(r.Workspace, target)
		if err != nil {
			return "", nil, err
		}
		conversation, err := in.Resolve(ctx, target)
		if err != nil {
			return "", nil, err
		}
		record, err := oneMessage(ctx, in, conversation.ID, target)
		if err != nil {
			return "", nil, err
		}
		quoted, label := in.Render(ctx, []message.Record{record})[0], in.Label(ctx, conversation)
		quotes = append(quotes, fmt.Sprintf("%s in %s, %s (%s):\n> %s", quoted.UserName, label, quoted.TS.Time().UTC().Format("2006-01-02 15:04 MST"),
			quoted.Permalink, strings.ReplaceAll(quoted.Text, "\n", "\n> ")))
		source := "quotes from: " + label + " in " + in.Account.Name
		if conversation.Kind != message.Public {
			source += ", which is private"
		}
		if !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	return strings.Join(quotes, "\n\n"), sources, nil
}

func oneMessage(ctx context.Context, in *team.Team, channel string, target message.Target) (message.Record, error) {
	missing := fault.New(fault.NotFound, "there is no message %s/%s to quote", channel, target.Message).Then("read the conversation for its ts")
	if in.Slack == nil {
		record, found, err := in.Archive.Get(ctx, message.Key{Channel: channel, TS: target.Message})
		if err == nil && (!found || record.Deleted) {
			err = missing
		}
		return record, err
	}
	request := slack.PageRequest{Channel: channel, Thread: cmp.Or(target.Thread, target.Message), Range: message.Range{Since: target.Message, Until: target.Message}}
	for more := true; more; {
		page, err := in.Slack.Messages(ctx, request)
		if err != nil && slack.Code(err) != "thread_not_found" {
			return message.Record{}, err
		}
		for _, record := range page.Records {
			if record.TS == target.Message && record.Subtype != "tombstone" {
				return record, nil
			}
		}
		request.Cursor, more = page.Next, page.Next != ""
	}
	return message.Record{}, missing
}
