package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// Render turns records into messages, in order. It looks up all their names at
// once, and makes invisible and control characters visible.
func (t *Team) Render(ctx context.Context, records []message.Record) []message.Message {
	names := t.namesIn(ctx, records)
	labels := map[string]string{}
	messages := make([]message.Message, len(records))
	for i, record := range records {
		conversation := names.conversations[record.Channel]
		if labels[record.Channel] == "" {
			labels[record.Channel] = strings.TrimPrefix(t.Label(ctx, conversation), "#")
		}
		field := gjson.Parse(record.Raw).Map()
		messages[i] = message.Message{
			Workspace:   t.Account.Name,
			Channel:     record.Channel,
			ChannelName: labels[record.Channel],
			ChannelKind: conversation.Kind,
			TS:          record.TS,
			ThreadTS:    record.ThreadTS,
			User:        record.User,
			UserName:    markup.OneLine(names.author(record, field)),
			Text:        markup.Printable(archive.Scrub(markup.Markdown(record.Raw, names))),
			Permalink:   message.Permalink(t.URL(), record.Channel, record.TS, record.ThreadTS),
			Bot:         record.Subtype == "bot_message" || names.people[record.User].Bot,
			Edited:      record.Edited != 0,
			Deleted:     record.Deleted,
			ReplyCount:  record.ReplyCount,
			Reactions:   reactionsOf(field["reactions"]),
			Files:       filesOf(field),
		}
	}
	return messages
}

// names holds what the IDs in some messages stand for.
type names struct {
	people        map[string]message.Person
	conversations map[string]message.Conversation
	groups        []message.Group
}

func (t *Team) namesIn(ctx context.Context, records []message.Record) names {
	var people, conversations []string
	var hasGroups bool
	for _, record := range records {
		mentioned := markup.References(record.Raw)
		people = append(append(people, record.User), mentioned.People...)
		conversations = append(append(conversations, record.Channel), mentioned.Conversations...)
		hasGroups = hasGroups || len(mentioned.Groups) > 0
	}
	slices.Sort(conversations)
	found := names{conversations: t.Directory.Conversations(ctx, slices.Compact(conversations))}
	for _, conversation := range found.conversations {
		people = append(people, t.Directory.Participants(ctx, conversation)...)
	}
	found.people = t.Directory.People(ctx, people)
	if hasGroups {
		found.groups, _ = t.Directory.Groups(ctx) // the mention then keeps its label or ID
	}
	return found
}

func (n names) Person(id string) string       { return n.people[id].Name() }
func (n names) Conversation(id string) string { return n.conversations[id].Name }

func (n names) Group(id string) string {
	if i := slices.IndexFunc(n.groups, func(group message.Group) bool { return group.ID == id }); i >= 0 {
		return n.groups[i].Handle
	}
	return ""
}

func (n names) author(record message.Record, field map[string]gjson.Result) string {
	if name := n.Person(record.User); name != "" {
		return name
	}
	profile := field["user_profile"]
	return cmp.Or(profile.Get("display_name").Str, profile.Get("name").Str, profile.Get("real_name").Str,
		record.Signature(), record.User, n.Person(field["comment"].Get("user").Str), "unknown")
}

func reactionsOf(list gjson.Result) (reactions []message.Reaction) {
	for _, raw := range list.Array() {
		reaction := message.Reaction{Name: markup.OneLine(raw.Get("name").Str), Count: int(raw.Get("count").Int())}
		for _, user := range raw.Get("users").Array() {
			reaction.Users = append(reaction.Users, user.Str)
		}
		reactions = append(reactions, reaction)
	}
	return reactions
}

func filesOf(field map[string]gjson.Result) (files []message.File) {
	for _, raw := range slices.Concat(field["files"].Array(), field["file"].Array()) {
		files = append(files, message.File{
			ID:       raw.Get("id").Str,
			Name:     markup.OneLine(cmp.Or(raw.Get("name").Str, raw.Get("title").Str)),
			MIMEType: raw.Get("mimetype").Str,
			Size:     raw.Get("size").Int(),
		})
	}
	return files
}
