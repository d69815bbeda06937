package slacksim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slackhand/helper/message"
)

// Conversation is a channel, a group DM or a DM.
type Conversation struct {
	ID       string       // made up when empty
	Name     string       // made up for a group DM; a DM has none
	Kind     message.Kind // public when empty
	Members  []string
	Topic    string
	Purpose  string
	Created  time.Time // a fixed day in 2015 when zero
	Archived bool
	External bool // shared with another organisation
	ReadOnly bool // posting gives restricted_action_read_only_channel
}

type conversation struct {
	Conversation
	seats   map[string]*seat
	posts   map[message.TS]*post
	history []*post // roots and broadcasts, oldest first
	canvas  string

	updated, historyInvalid message.TS
}

// seat is one member's own state in a conversation.
type seat struct {
	lastRead      message.TS
	muted, closed bool
}

// AddChannel adds a public channel and returns its ID.
func (w *Workspace) AddChannel(name string, members ...string) string {
	return w.PutConversation(Conversation{Name: name, Members: members})
}

// AddPrivateChannel adds a private channel and returns its ID, which starts with C too.
func (w *Workspace) AddPrivateChannel(name string, members ...string) string {
	return w.PutConversation(Conversation{Name: name, Kind: message.Private, Members: members})
}

// AddDM returns the ID of the DM of two people, or of one with themselves, and adds it if it is new.
func (w *Workspace) AddDM(one, other string) string {
	defer w.lock()()
	return w.direct(message.DM, []string{one, other}).ID
}

// AddGroupDM returns the ID of the group DM of these people, and adds it if it is new.
func (w *Workspace) AddGroupDM(members ...string) string {
	defer w.lock()()
	return w.direct(message.GroupDM, members).ID
}

func (w *Workspace) direct(kind message.Kind, members []string) *conversation {
	if c := w.conversationKeys[membersKey(members)]; c != nil {
		return c
	}
	return w.putConversation(Conversation{Kind: kind, Members: members})
}

// PutConversation adds a conversation, or changes the one with that ID and
// keeps its messages. It returns the ID.
func (w *Workspace) PutConversation(c Conversation) string {
	defer w.lock()()
	return w.putConversation(c).ID
}

func (w *Workspace) putConversation(c Conversation) *conversation {
	c.Kind = cmp.Or(c.Kind, message.Public)
	c.Created = cmp.Or(c.Created, time.Unix(1420070400, 0))
	switch {
	case c.ID != "":
	case c.Kind == message.DM:
		c.ID = w.newID("D")
	default:
		c.ID = w.newID("C")
	}
	if c.Kind == message.GroupDM && c.Name == "" {
		handles := each(c.Members, func(id string) string { return must(w.people, "person", id).Handle })
		c.Name = "mpdm-" + strings.Join(handles, "--") + "-1"
	}
	stored := w.conversations[c.ID]
	if stored == nil {
		stored = &conversation{seats: map[string]*seat{}, posts: map[message.TS]*post{}, updated: w.tick(), historyInvalid: w.tick()}
		w.conversations[c.ID] = stored
		w.conversationOrder = append(w.conversationOrder, stored)
	}
	delete(w.conversationKeys, stored.key())
	for _, id := range slices.Clone(stored.Members) {
		if !slices.Contains(c.Members, id) {
			w.leave(stored, id)
		}
	}
	members := c.Members
	c.Members = stored.Members
	stored.Conversation = c
	for _, id := range members {
		w.join(stored, id)
	}
	w.conversationKeys[stored.key()] = stored
	return stored
}

func (c *conversation) key() string {
	if c.Kind.IsDirect() {
		return membersKey(c.Members)
	}
	return c.Name
}

func membersKey(members []string) string {
	return "@" + strings.Join(slices.Compact(slices.Sorted(slices.Values(members))), ",")
}

// Conversation returns the conversation with that ID.
func (w *Workspace) Conversation(id string) Conversation {
	defer w.lock()()
	return w.conversation(id).snapshot()
}

// Conversations returns them all, in the order added.
func (w *Workspace) Conversations() []Conversation {
	defer w.lock()()
	return each(w.conversationOrder, (*conversation).snapshot)
}

func (c *conversation) snapshot() Conversation {
	copied := c.Conversation
	copied.Members = slices.Clone(c.Members)
	return copied
}

func (w *Workspace) conversation(id string) *conversation {
	return must(w.conversations, "conversation", id)
}

// Join makes a person a member.
func (w *Workspace) Join(channel, user string) {
	defer w.lock()()
	w.join(w.conversation(channel), user)
}

// Leave ends a membership.
func (w *Workspace) Leave(channel, user string) {
	defer w.lock()()
	w.leave(w.conversation(channel), user)
}

func (w *Workspace) join(c *conversation, user string) {
	if p := must(w.people, "person", user); c.seats[user] == nil {
		c.seats[user] = &seat{}
		c.Members = append(c.Members, user)
		p.joined = append(p.joined, c)
	}
}

func (w *Workspace) leave(c *conversation, user string) {
	p := must(w.people, "person", user)
	delete(c.seats, user)
	c.Members = slices.DeleteFunc(c.Members, func(id string) bool { return id == user })
	p.joined = slices.DeleteFunc(p.joined, func(other *conversation) bool { return other == c })
}

func (w *Workspace) seat(channel, user string) *seat {
	return must(w.conversation(channel).seats, "member", user)
}

// Mute mutes a conversation for a member.
func (w *Workspace) Mute(channel, user string) {
	defer w.lock()()
	w.seat(channel, user).muted = true
}

// CloseDM takes a DM out of a member's sidebar, and so out of client.counts, until its next message.
func (w *Workspace) CloseDM(channel, user string) {
	defer w.lock()()
	w.seat(channel, user).closed = true
}

// MarkRead sets how far a member has read. At first that is nothing; posting reads up to one's own message.
func (w *Workspace) MarkRead(channel, user string, ts message.TS) {
	defer w.lock()()
	w.markRead(w.conversation(channel), user, ts)
}

func (w *Workspace) markRead(c *conversation, user string, ts message.TS) {
	w.seat(c.ID, user).lastRead = ts
	w.publishTo(user, object{"type": c.family() + "_marked", "channel": c.ID, "ts": marker(ts)})
}

// LastRead returns how far a member has read.
func (w *Workspace) LastRead(channel, user string) message.TS {
	defer w.lock()()
	return w.seat(channel, user).lastRead
}

func (c *conversation) visibleTo(user string) bool {
	return c.Kind == message.Public || c.seats[user] != nil
}

// peer is the other person of a DM.
func (c *conversation) peer(user string) string {
	for _, id := range c.Members {
		if id != user {
			return id
		}
	}
	return user
}

// family is the word for the kind in the names of events.
func (c *conversation) family() string { return kindNames[c.Kind].family }

var kindNames = map[message.Kind]struct{ family, listed, scope string }{
	message.Public:  {"channel", "public_channel", "channels"},
	message.Private: {"group", "private_channel", "groups"},
	message.GroupDM: {"mpim", "mpim", "mpim"},
	message.DM:      {"im", "im", "im"},
}

// conversationJSON has the fields that every listing shares, which is_member is not among.
func (r *request) conversationJSON(c *conversation) object {
	fields := object{
		"id": c.ID, "created": c.Created.Unix(), "updated": c.Created.UnixMilli(), "context_team_id": r.TeamID,
		"is_archived": c.Archived, "is_im": c.Kind == message.DM, "is_org_shared": false,
	}
	if c.Kind == message.DM {
		peer := r.people[c.peer(r.user)]
		fields["user"], fields["is_user_deleted"], fields["priority"] = peer.ID, peer.Deactivated, 0
		if peer.External || c.External {
			fields["is_ext_shared"] = true
		}
		return fields
	}
	legacy := strings.HasPrefix(c.ID, "G")
	fields["name"], fields["name_normalized"] = c.Name, c.Name
	fields["is_channel"], fields["is_group"], fields["is_general"] = !legacy, legacy, c.Name == "general"
	fields["is_mpim"], fields["is_private"] = c.Kind == message.GroupDM, c.Kind != message.Public
	fields["is_shared"], fields["is_ext_shared"], fields["is_pending_ext_shared"] = c.External, c.External, false
	fields["topic"] = object{"value": c.Topic, "creator": "", "last_set": 0}
	fields["purpose"] = object{"value": c.Purpose, "creator": "", "last_set": 0}
	if c.canvas != "" {
		fields["properties"] = object{"tabs": []object{{"type": "canvas", "data": object{"file_id": c.canvas}}}}
	}
	return fields
}
