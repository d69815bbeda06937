package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

// Messages prints a page grouped by conversation, replies indented under their roots.
func Messages(page *workspace.Page) string {
	var text Text
	oneConversation := len(page.Messages) > 0 && !slices.ContainsFunc(page.Messages, func(m message.Message) bool {
		named := page.Scope == conversationOf(m) || strings.HasPrefix(page.Scope, "thread "+conversationOf(m)+"/")
		return !named || m.Channel != page.Messages[0].Channel
	})
	linked := "<ID>"
	if oneConversation {
		linked = page.Messages[0].Channel
	}
	text.reachHeading(page.Reach, len(page.Messages) > 0, linked)
	var list transcript
	for i, m := range page.Messages {
		if !oneConversation && (i == 0 || m.Channel != page.Messages[i-1].Channel) {
			text.Line("%s", placeOf(page, m))
			list = transcript{}
		}
		list.add(&text, m)
	}
	if len(page.Messages) == 0 {
		text.nothing("no messages", page.NextCursor)
	}
	text.End(page.Notes, page.NextCursor)
	return text.String()
}

// Results prints search results in their order, each with the target that opens its thread.
func Results(page *workspace.Page) string {
	var text Text
	text.reachHeading(page.Reach, len(page.Messages) > 0, "<ID>")
	for _, m := range page.Messages {
		text.Line("%s/%s %s %s %s", m.Channel, m.TS, join(" ", conversationOf(m), when(len(page.Workspaces) > 1, "in "+m.Workspace)),
			Minute(m.TS.Time()), body(m, false))
	}
	if len(page.Messages) == 0 {
		text.nothing("no matches", page.NextCursor)
	}
	text.End(page.Notes, page.NextCursor)
	return text.String()
}

func (t *Text) reachHeading(page workspace.Reach, withLinks bool, channel string) {
	var names, ages, links []string
	for _, origin := range page.Workspaces {
		names = append(names, origin.Name)
		links = append(links, origin.URL+"/archives/"+channel+"/p<ts without the dot>")
		if age := ageOf(origin); age != "" {
			ages = append(ages, when(len(page.Workspaces) > 1, "of "+origin.Name+" ")+age)
		}
	}
	t.Heading(page.Scope+" in "+strings.Join(names, ", "), join(" ", string(page.Source), strings.Join(ages, "; ")), span(page.Range), Zone(), DataWarning)
	if withLinks {
		t.Line("links: %s", strings.Join(links, " "))
	}
}

// ageOf says for which time the archive is complete.
func ageOf(origin workspace.Origin) string {
	return join(", ", when(origin.Since != 0, "from "+origin.Since.Time().Format(time.DateOnly)),
		when(!origin.AsOf.IsZero(), fmt.Sprintf("as of %s (%s)", Minute(origin.AsOf), humanize.Time(origin.AsOf))))
}

func conversationOf(m message.Message) string {
	if m.ChannelKind.IsDirect() || m.ChannelName == m.Channel {
		return m.ChannelName
	}
	return "#" + m.ChannelName
}

func placeOf(page *workspace.Page, m message.Message) string {
	return join(" ", conversationOf(m), m.Channel, when(len(page.Workspaces) > 1, "in "+m.Workspace))
}

// transcript prints one conversation's messages, with a line for each new day.
type transcript struct {
	day  string
	root message.TS
}

func (t *transcript) add(text *Text, m message.Message) {
	written := m.TS.Time()
	day, clock := written.Format(time.DateOnly), written.Format("15:04")
	if m.IsReply() && m.ThreadTS == t.root {
		text.Line("↳ %s %s %s", m.TS, join(" ", when(day != t.day, day), clock), body(m, true))
		return
	}
	if day != t.day {
		text.Line("%s", day)
	}
	t.day, t.root = day, cmp.Or(m.ThreadTS, m.TS)
	text.Line("%s %s %s", m.TS, clock, body(m, false))
}

func body(m message.Message, underRoot bool) string {
	var reactions []string
	for _, reaction := range m.Reactions {
		reactions = append(reactions, ":"+reaction.Name+":"+when(reaction.Count > 1, fmt.Sprintf("×%d", reaction.Count)))
	}
	return join(" ",
		join(" ", m.UserName, when(m.Bot, "(bot)"), when(m.Context, "(context)"))+":",
		when(m.Deleted, "[deleted]"), when(m.Continued, "[continued]"),
		cmp.Or(m.Snippet, m.Text),
		when(m.Snippet != "", "[excerpt]"), when(m.Continues, "[continues on the next page]"), when(m.Edited, "[edited]"),
		when(len(reactions) > 0, "["+strings.Join(reactions, " ")+"]"),
		when(m.ReplyCount > 0, "["+Count(m.ReplyCount, "reply", "replies")+"]"),
		when(m.IsReply() && !underRoot, "[in thread "+m.ThreadTS.String()+"]"))
}
