package forum

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"slackhand/helper/fault"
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
		record, err := in.Message(ctx, conversation.ID, target.Message, target.Thread)
		if err == nil && record.Subtype == message.Tombstone {
			err = fault.New(fault.NotFound, "there is no message %s/%s to quote: it was deleted", conversation.ID, record.TS)
		}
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
