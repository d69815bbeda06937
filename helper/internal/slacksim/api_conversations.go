package slacksim

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"slackhand/helper/message"
)

func (r *request) conversationsInfo() (object, error) {
	c, err := r.channel(r.arg("channel"))
	if err != nil {
		return nil, err
	}
	return object{"channel": r.detailedJSON(c)}, nil
}

func (r *request) detailedJSON(c *conversation) object {
	fields, own := r.conversationJSON(c), c.seats[r.user]
	delete(fields, "is_user_deleted") // only listings have it
	if own != nil {
		fields["last_read"] = marker(own.lastRead)
	}
	if c.Kind.IsDirect() {
		fields["is_open"] = !own.closed
	}
	if c.Kind != message.DM {
		fields["is_member"] = own != nil
	} else if len(c.history) > 0 {
		fields["latest"] = c.history[len(c.history)-1].json()
		fields["unread_count"] = len(c.unread(r.user))
		fields["unread_count_display"] = fields["unread_count"]
	}
	if r.flag("include_num_members") {
		fields["num_members"] = len(c.Members)
	}
	return fields
}

func (r *request) conversationsList() (object, error) {
	return r.listConversations(r.conversationOrder, func(c *conversation) object {
		fields := r.conversationJSON(c)
		if c.Kind != message.DM {
			fields["is_member"], fields["num_members"] = c.seats[r.user] != nil, len(c.Members)
		}
		return fields
	})
}

func (r *request) usersConversations() (object, error) {
	p := r.people[cmp.Or(r.arg("user"), r.user)]
	if p == nil {
		return nil, refusal("user_not_found")
	}
	return r.listConversations(p.joined, r.conversationJSON)
}

func (r *request) listConversations(all []*conversation, show func(*conversation) object) (object, error) {
	types := strings.Split(cmp.Or(r.arg("types"), "public_channel"), ",")
	var kinds []message.Kind
	for kind, names := range kindNames {
		if slices.Contains(types, names.listed) {
			if err := r.needScope(names.scope); err != nil {
				return nil, err
			}
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) != len(types) {
		return nil, refusal("invalid_types")
	}
	skipArchived, skipMuted := r.flag("exclude_archived"), r.flag("exclude_muted")
	listed := slices.DeleteFunc(slices.Clone(all), func(c *conversation) bool {
		return !slices.Contains(kinds, c.Kind) || !c.visibleTo(r.user) || skipArchived && c.Archived ||
			skipMuted && c.seats[r.user] != nil && c.seats[r.user].muted
	})
	return paged(r, "channels", listed, 100, 999, show)
}

func (r *request) conversationsMembers() (object, error) {
	c, err := r.channel(r.arg("channel"))
	if err != nil {
		return nil, err
	}
	return paged(r, "members", c.Members, 100, 1000, same)
}

func (r *request) conversationsOpen() (object, error) {
	c, err := r.directToOpen()
	if err != nil {
		return nil, err
	}
	answer := object{"channel": object{"id": c.ID}}
	if !r.call.Write {
		answer["no_op"], answer["already_open"] = true, !c.seats[r.user].closed
	}
	if !r.flag("prevent_creation") {
		c.seats[r.user].closed = false
	}
	if r.flag("return_im") || c.Kind == message.GroupDM {
		answer["channel"] = r.detailedJSON(c)
	}
	return answer, nil
}

func (r *request) directToOpen() (*conversation, error) {
	if id := r.arg("channel"); id != "" {
		c, err := r.channel(id)
		if err == nil && !c.Kind.IsDirect() {
			err = refusal("method_not_supported_for_channel_type")
		}
		return c, err
	}
	if r.arg("users") == "" {
		return nil, refusal("users_list_not_supplied")
	}
	members := []string{r.user}
	for id := range strings.SplitSeq(r.arg("users"), ",") {
		if r.people[id] == nil {
			return nil, refusal("user_not_found")
		}
		if r.people[id].Deactivated {
			return nil, refusal("user_disabled")
		}
		if !slices.Contains(members, id) {
			members = append(members, id)
		}
	}
	kind := message.DM
	if len(members) > 2 {
		kind = message.GroupDM
	}
	if err := r.needScope(kindNames[kind].scope); err != nil {
		return nil, err
	}
	switch {
	case len(members) > 9:
		return nil, refusal("too_many_users")
	case r.conversationKeys[membersKey(members)] != nil:
	case r.flag("prevent_creation"):
		return nil, refusal("channel_not_found")
	default:
		r.call.Write = true
	}
	return r.direct(kind, members), nil
}

func (r *request) conversationsMark() (object, error) {
	c, err := r.joined(r.arg("channel"))
	if err != nil {
		return nil, err
	}
	ts, err := message.ParseTS(r.arg("ts"))
	if err != nil {
		return nil, refusal("invalid_timestamp")
	}
	r.markRead(c, r.user, ts)
	return object{}, nil
}

func (r *request) conversationsCreate() (object, error) {
	name, kind := r.arg("name"), message.Public
	if r.flag("is_private") {
		kind = message.Private
	}
	special := func(c rune) bool { return c < utf8.RuneSelf && !strings.ContainsRune(nameLetters, c) }
	switch err := r.needScope(kindNames[kind].scope); {
	case err != nil:
		return nil, err
	case utf8.RuneCountInString(name) > 80:
		return nil, refusal("invalid_name_maxlength")
	case strings.ContainsFunc(name, special) || name != strings.ToLower(name):
		return nil, refusal("invalid_name_specials")
	case r.conversationKeys[name] != nil:
		return nil, refusal("name_taken")
	}
	c := r.putConversation(Conversation{Name: name, Kind: kind, Members: []string{r.user}, Created: r.now()})
	return object{"channel": r.detailedJSON(c)}, nil
}

func (r *request) conversationsInvite() (object, error) {
	c, err := r.joined(r.arg("channel"))
	users := strings.Split(r.arg("users"), ",")
	switch {
	case err != nil:
		return nil, err
	case c.Kind.IsDirect():
		return nil, refusal("method_not_supported_for_channel_type")
	case slices.Contains(users, r.user):
		return nil, refusal("cant_invite_self")
	case slices.ContainsFunc(users, func(id string) bool { return r.people[id] == nil }):
		return nil, refusal("user_not_found")
	case slices.ContainsFunc(users, func(id string) bool { return c.seats[id] != nil }):
		return nil, refusal("already_in_channel")
	}
	for _, id := range users {
		r.join(c, id)
	}
	return object{"channel": r.detailedJSON(c)}, nil
}
