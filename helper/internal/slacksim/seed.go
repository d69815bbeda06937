package slacksim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/export"
	"slackhand/helper/message"
)

// addExported adds a workspace that holds all of an export, under its team ID.
func (s *site) addExported(options Options) (*Workspace, error) {
	source, err := export.Open(options.Export)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	options.TeamID = cmp.Or(options.TeamID, source.TeamID)
	w := s.AddWorkspace(options)
	for _, p := range source.People {
		w.putPerson(Person{
			ID: p.ID, Handle: p.Handle, DisplayName: p.DisplayName, RealName: p.RealName, Email: p.Email, Title: p.Title,
			Status: p.Status, TimeZone: p.TimeZone, Deactivated: p.Deactivated, BotID: gjson.Get(p.Raw, "profile.bot_id").Str,
		})
	}
	records := map[string]map[message.TS]message.Record{}
	for _, c := range source.Conversations {
		members := each(gjson.Get(c.Raw, "members").Array(), gjson.Result.String)
		w.putConversation(Conversation{
			ID: c.ID, Name: c.Name, Kind: c.Kind, Topic: c.Topic, Purpose: c.Purpose, Archived: c.Archived, External: c.External,
			Members: slices.DeleteFunc(members, func(id string) bool { return w.people[id] == nil }),
			Created: time.Unix(gjson.Get(c.Raw, "created").Int(), 0),
		})
		records[c.ID] = map[message.TS]message.Record{}
	}
	for record := range source.Records() {
		// A message can come twice. Its deletion or its newest edit counts.
		if old := records[record.Channel][record.TS]; !old.Deleted && (record.Deleted || record.Edited >= old.Edited) {
			records[record.Channel][record.TS] = record
		}
	}
	for _, c := range w.conversationOrder {
		for _, ts := range slices.Sorted(maps.Keys(records[c.ID])) {
			if record := records[c.ID][ts]; !record.Deleted {
				w.seed(c, record)
			}
		}
	}
	return w, nil
}

// seed adds a record, and what an export can leave out: its author and its root.
func (w *Workspace) seed(c *conversation, record message.Record) {
	if user := gjson.Get(record.Raw, "user").Str; user != "" && w.people[user] == nil {
		profile := gjson.Get(record.Raw, "user_profile").Map()
		w.putPerson(Person{
			ID: user, Handle: cmp.Or(profile["name"].Str, user), DisplayName: profile["display_name"].Str, RealName: profile["real_name"].Str,
		})
	}
	if record.IsReply() && c.posts[record.ThreadTS] == nil {
		w.add(Message{Channel: c.ID, Raw: tombstone(record.ThreadTS)})
	}
	w.add(Message{Channel: c.ID, Raw: record.Raw}).stored = record.TS
}
