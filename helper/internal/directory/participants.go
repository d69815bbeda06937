package directory

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

// Participants returns the sorted IDs of the others in a DM or group DM, as far
// as they are known without a call.
func (d *Directory) Participants(ctx context.Context, conversation message.Conversation) []string {
	if !conversation.Kind.IsDirect() {
		return nil
	}
	members := strs(gjson.Get(conversation.Raw, "members"))
	if others := d.others(members); len(others) > 0 {
		return others
	}
	if conversation.Peer != "" {
		return []string{conversation.Peer}
	}
	if len(members) > 0 { // notes to oneself
		return members[:1]
	}
	var ids []string
	for _, handle := range groupHandles(conversation) {
		id := handle
		named, _ := d.archive.PeopleNamed(ctx, handle)
		for _, person := range values(named) {
			if person.Handle == handle {
				id = person.ID
			}
		}
		if handle != d.account.UserName {
			ids = append(ids, id)
		}
	}
	return d.others(ids)
}

// groupHandles reads a group DM's name, which has the form mpdm-ana--bob--eve-1.
func groupHandles(conversation message.Conversation) []string {
	handles, ok := strings.CutPrefix(conversation.Name, "mpdm-")
	if end := strings.LastIndex(handles, "-"); ok && end > 0 {
		return strings.Split(handles[:end], "--")
	}
	return nil
}

func (d *Directory) others(ids []string) []string {
	ids = slices.DeleteFunc(slices.Sorted(slices.Values(ids)), func(id string) bool { return id == d.account.UserID })
	return slices.Compact(ids)
}

// Label names a conversation as a target does: #operations, @ana or @ana,@bob.
func (d *Directory) Label(ctx context.Context, conversation message.Conversation) string {
	ids := d.Participants(ctx, conversation)
	if len(ids) == 0 {
		if conversation.Name == "" || conversation.Kind == message.DM {
			return conversation.ID
		}
		return "#" + conversation.Name
	}
	people := d.People(ctx, ids)
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id
		if people[id].ID != "" {
			names[i] = people[id].Name()
		}
	}
	return "@" + strings.Join(names, ",@")
}
