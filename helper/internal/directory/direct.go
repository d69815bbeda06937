package directory

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Direct returns the user's DM with one person, or group DM with several. It
// never creates one.
func (d *Directory) Direct(ctx context.Context, names []string) (message.Conversation, error) {
	ids, err := d.idsOf(ctx, names)
	if err != nil {
		return message.Conversation{}, err
	}
	var matches []message.Conversation
	find := func() (bool, error) {
		known, err := d.Known(ctx)
		matches = slices.DeleteFunc(known, func(c message.Conversation) bool { return !d.isWith(ctx, c, ids) })
		return len(matches) > 0, err
	}
	ways := []func() error{nothing}
	if d.slack != nil {
		ways = append(ways, func() error { return d.findOpen(ctx, ids) }, func() error { return d.renewJoined(ctx) })
	}
	if _, err := firstToFind(find, ways...); err != nil {
		return message.Conversation{}, err
	}
	switch with := "@" + strings.Join(names, ", @"); len(matches) {
	case 0:
		return message.Conversation{}, fault.New(fault.NotFound, "you have no DM with %s in %s", with, d.account.Name).
			Then("search from:@%s to see what they wrote elsewhere", names[0])
	case 1:
		return matches[0], nil
	default: // an export holds everyone's DMs, and does not say who the user is
		var candidates []string
		for _, match := range matches[:min(len(matches), maxCandidates)] {
			candidates = append(candidates, match.ID+" ("+d.Label(ctx, match)+")")
		}
		return message.Conversation{}, fault.New(fault.Ambiguous, "%s is in several DMs", with).Suggest(candidates...).Then("give one by its ID")
	}
}

// IsWith reports whether the conversation is the user's DM with just these people.
func (d *Directory) IsWith(ctx context.Context, conversation message.Conversation, names []string) (bool, error) {
	ids, err := d.idsOf(ctx, names)
	return err == nil && d.isWith(ctx, conversation, ids), err
}

func (d *Directory) idsOf(ctx context.Context, names []string) (ids []string, err error) {
	for _, name := range names {
		person, err := d.Person(ctx, name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, person.ID)
	}
	if ids = d.others(ids); len(ids) == 0 {
		return []string{d.account.UserID}, nil // notes to oneself
	}
	return ids, nil
}

// findOpen also finds a DM that is closed, and so not among the joined conversations.
func (d *Directory) findOpen(ctx context.Context, ids []string) error {
	answer, err := d.slack.Call(ctx, "conversations.open", slack.Args{"users": strings.Join(ids, ","), "prevent_creation": true, "return_im": true})
	if id := answer.Get("channel.id").Str; err == nil && id != "" {
		_, err = d.Conversation(ctx, id)
	}
	if fault.Is(err, fault.NotFound) {
		return nil
	}
	return err
}

func (d *Directory) isWith(ctx context.Context, conversation message.Conversation, ids []string) bool {
	members := d.Participants(ctx, conversation)
	if d.account.UserID == "" && len(ids) == 1 {
		return conversation.Kind == message.DM && slices.Contains(members, ids[0])
	}
	return slices.Equal(members, ids)
}

// Participants returns the sorted IDs of the others in a DM or group DM, as far
// as they are known without a call.
func (d *Directory) Participants(ctx context.Context, conversation message.Conversation) []string {
	if !conversation.Kind.IsDirect() {
		return nil
	}
	if members := d.others(strs(gjson.Get(conversation.Raw, "members"))); len(members) > 0 {
		return members
	}
	if conversation.Peer != "" {
		return []string{conversation.Peer}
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
		if names[i] = id; people[id].ID != "" {
			names[i] = people[id].Name()
		}
	}
	return "@" + strings.Join(names, ",@")
}
