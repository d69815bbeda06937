package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/directory"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/nearest"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Place is a conversation with the name under which it can be read.
type Place struct {
	message.Conversation
	Label string `json:"label"`
	// NotJoined differs from !Joined for an imported workspace, which does not know what the user has joined.
	NotJoined bool `json:"-"`
}

// maxUncounted bounds the calls made to learn member counts that Slack's list left out.
const maxUncounted = 40

func (l *lookup) conversations(ctx context.Context) error {
	kind := message.Kind(strings.ToLower(message.Trim(l.Type)))
	if !slices.Contains([]message.Kind{"", message.Public, message.Private, message.DM, message.GroupDM}, kind) {
		return fault.New(fault.Invalid, "type must be public, private, dm or group_dm, not %q", l.Type)
	}
	if err := team.CheckGlob(l.Query); err != nil {
		return err
	}
	found, next, err := l.candidates(ctx)
	if err != nil {
		return err
	}
	if found, err = l.team.Permitted(ctx, found); err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(c message.Conversation) bool { return kind != "" && c.Kind != kind })
	slices.SortFunc(found, func(a, b message.Conversation) int {
		return cmp.Or(cmp.Compare(shelfOf(a), shelfOf(b)), strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
	})
	switch query := strings.ToLower(strings.TrimPrefix(l.Query, "#")); {
	case query == "" || query == "*":
	case isGlob(query):
		found = slices.DeleteFunc(found, func(c message.Conversation) bool { return !team.MatchesGlob(query, c) })
	default:
		if kind.IsDirect() {
			l.learnParticipants(ctx, found)
		}
		known := l.team.Offline()
		found = nearest.Rank(query, found, func(c message.Conversation) []string { return []string{known.Label(ctx, c), c.ID} })
	}
	if l.MinMembers > 0 {
		found = l.withMembers(ctx, found)
	}
	found, l.next = pageOf(found, l.cursor, next, l.space, func(c message.Conversation) int {
		return lineBytes + len(c.Name) + len(cmp.Or(c.Topic, c.Purpose))
	})
	l.learnParticipants(ctx, found)
	l.Conversations = make([]Place, len(found))
	for i, c := range found {
		c.Topic = markup.Printable(markup.Text(c.Topic, nil))
		c.Purpose = markup.Printable(markup.Text(c.Purpose, nil))
		l.Conversations[i] = Place{c, l.team.Label(ctx, c), !c.Joined && l.team.Slack != nil}
		if known, ok, _ := l.team.Archive.Conversation(ctx, c.ID); ok {
			l.dateBy(known.Seen)
		}
	}
	if l.onlyJoined && l.Query != "" && len(found) == 0 {
		l.note("only the conversations that you have joined were searched; repeat with unjoined for the others")
	}
	return nil
}

// learnParticipants takes one call, where each label would make its own.
func (l *lookup) learnParticipants(ctx context.Context, conversations []message.Conversation) {
	var people []string
	for _, conversation := range conversations {
		people = append(people, l.team.Directory.Participants(ctx, conversation)...)
	}
	l.team.Directory.People(ctx, people)
}

func isGlob(query string) bool { return strings.ContainsAny(query, "*?[") }

// shelfOf lists channels before DMs, and both before what is archived.
func shelfOf(c message.Conversation) int {
	switch {
	case c.Archived:
		return 2
	case c.Kind.IsDirect():
		return 1
	}
	return 0
}

// candidates returns the conversations to choose from, and the cursor of Slack's next page of them.
func (l *lookup) candidates(ctx context.Context) (found []message.Conversation, next string, err error) {
	var searched bool
	if message.IsConversationID(l.Query) {
		if conversation, err := l.team.Directory.Conversation(ctx, l.Query); err == nil {
			return []message.Conversation{conversation}, "", nil
		}
	}
	if l.Query != "" && !isGlob(l.Query) {
		if found, searched, err = l.team.Directory.SearchChannels(ctx, strings.TrimPrefix(l.Query, "#")); err != nil {
			l.note("channels that you have not joined are missing: %v", err)
		}
	}
	if l.Unjoined && !searched && l.team.Slack != nil {
		if found, next, err = l.team.Directory.PublicChannels(ctx, l.cursor.Page); err != nil || l.cursor.Page != "" {
			return slices.DeleteFunc(found, func(c message.Conversation) bool { return c.Joined }), next, err
		}
	}
	joined, err := l.team.Directory.Joined(ctx)
	if l.team.Slack != nil && err == nil {
		l.onlyJoined = !searched && !l.Unjoined
		l.dateBy(l.team.Directory.ListedAt(ctx, directory.JoinedList))
	}
	isJoined := map[string]bool{}
	for _, conversation := range joined {
		isJoined[conversation.ID] = true
	}
	return append(joined, slices.DeleteFunc(found, func(c message.Conversation) bool { return isJoined[c.ID] })...), next, err
}

func (l *lookup) withMembers(ctx context.Context, found []message.Conversation) []message.Conversation {
	var uncounted []*message.Conversation
	for i := range found {
		if c := &found[i]; c.Kind == message.DM {
			c.Members = 2
		} else if c.Members == 0 && l.team.Slack != nil {
			uncounted = append(uncounted, c)
		}
	}
	inParallel(uncounted[:min(len(uncounted), maxUncounted)], func(c *message.Conversation) {
		if counted, err := l.team.Directory.Refresh(ctx, c.ID); err == nil {
			c.Members = counted.Members
		}
	})
	if unknown := slices.DeleteFunc(uncounted, func(c *message.Conversation) bool { return c.Members > 0 }); len(unknown) > 0 {
		l.note("%d conversations are left out because their members are not counted yet; repeat to count more", len(unknown))
	}
	return slices.DeleteFunc(found, func(c message.Conversation) bool { return c.Members < l.MinMembers })
}
