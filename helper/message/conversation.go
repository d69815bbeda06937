package message

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// Kind tells conversations apart. An ID's first letter does not.
type Kind string

// The kinds of conversation.
const (
	Public  Kind = "public"
	Private Kind = "private"
	GroupDM Kind = "group_dm"
	DM      Kind = "dm"
)

// IsDirect reports whether the kind is a DM or a group DM.
func (k Kind) IsDirect() bool { return k == DM || k == GroupDM }

// Conversation is a channel, a group DM or a DM.
type Conversation struct {
	ID       string `json:"id"`
	Name     string `json:"name"` // Slack gives a DM none
	Kind     Kind   `json:"kind"`
	Peer     string `json:"peer,omitempty"` // the other person of a DM
	Topic    string `json:"topic,omitempty"`
	Purpose  string `json:"purpose,omitempty"`
	Members  int    `json:"members,omitempty"`
	Joined   bool   `json:"joined"`
	Archived bool   `json:"archived,omitempty"`
	External bool   `json:"external,omitempty"` // people of other organisations read it
	Raw      string `json:"-"`                  // Slack's JSON object, from which all the above is read
}

// ParseConversation reads one of Slack's conversation objects. A source that
// leaves out is_member, is_private, is_mpim or is_im adds it to raw first.
func ParseConversation(raw string) Conversation {
	field := gjson.Parse(raw).Map()
	conversation := Conversation{
		ID:       field["id"].Str,
		Name:     field["name"].Str,
		Kind:     Public,
		Topic:    field["topic"].Get("value").Str,
		Purpose:  field["purpose"].Get("value").Str,
		Members:  int(cmp.Or(field["num_members"].Int(), field["members"].Get("#").Int())),
		Joined:   field["is_member"].Bool(),
		Archived: field["is_archived"].Bool(),
		External: field["is_ext_shared"].Bool() || field["is_pending_ext_shared"].Bool(),
		Raw:      raw,
	}
	switch {
	case field["is_im"].Bool():
		conversation.Kind, conversation.Peer, conversation.Joined = DM, field["user"].Str, true
	case field["is_mpim"].Bool():
		conversation.Kind, conversation.Joined = GroupDM, true
	case field["is_private"].Bool() || field["is_group"].Bool():
		conversation.Kind = Private
	}
	return conversation
}
