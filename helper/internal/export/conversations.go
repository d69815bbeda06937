package export

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/message"
)

// storeConversations returns the archive's ID for each of the export's
// conversations that is not excluded.
func (run *importer) storeConversations(ctx context.Context, options Options) (map[string]string, error) {
	owner := options.UserID
	if owner == "" {
		owner = run.source.owner()
	}
	var all []message.Conversation
	idsInExport := map[string][]string{}
	for _, conversation := range run.source.Conversations {
		completed, err := run.complete(ctx, conversation, owner)
		if err != nil {
			return nil, err
		}
		all, idsInExport[completed.ID] = append(all, completed), append(idsInExport[completed.ID], conversation.ID)
	}
	// Excluded ones are stored too, since the rules that exclude them are resolved through the archive.
	if err := run.into.PutConversations(ctx, all, run.observed); err != nil {
		return nil, err
	}
	admitted, err := options.admitted(all)
	run.Excluded = len(all) - len(admitted)
	ids := map[string]string{}
	for _, conversation := range admitted {
		for _, id := range idsInExport[conversation.ID] {
			ids[id] = conversation.ID
		}
	}
	return ids, err
}

// complete adds what an export does not say of a conversation and the archive
// or the other lists do: the ID of an unlisted folder, membership, a DM's peer.
func (run *importer) complete(ctx context.Context, conversation message.Conversation, owner string) (message.Conversation, error) {
	if strings.HasPrefix(conversation.ID, madeUpPrefix) {
		named, err := run.into.ConversationsNamed(ctx, conversation.Name)
		if err != nil {
			return conversation, err
		} else if len(named) == 1 {
			return named[0].Value, nil
		}
	}
	stored, found, err := run.into.Conversation(ctx, conversation.ID)
	if err != nil || found && conversation.Name == conversation.ID {
		return stored.Value, err
	}
	raw := conversation.Raw
	set := func(key string, value any) {
		if !gjson.Get(raw, key).Exists() {
			raw, _ = sjson.Set(raw, key, value) // fails only for a malformed path
		}
	}
	if stored.Value.Joined && !conversation.Joined {
		set("is_member", true)
	}
	if members := membersOf(conversation); conversation.Kind == message.DM && conversation.Peer == "" {
		switch at := slices.Index(members, owner); {
		case stored.Value.Peer != "":
			set("user", stored.Value.Peer)
		case at >= 0:
			set("user", members[len(members)-1-at])
		case len(members) > 0:
			name := "dm"
			for _, id := range members {
				name += "--" + strings.ToLower(cmp.Or(run.handles[id], id))
			}
			set("name", name)
		}
	}
	return message.ParseConversation(raw), nil
}

func membersOf(conversation message.Conversation) (ids []string) {
	if conversation.Kind == message.DM {
		for _, id := range gjson.Get(conversation.Raw, "members").Array() {
			ids = append(ids, id.Str)
		}
	}
	return ids
}

// owner returns the one person who is in every DM, as in an export of their own.
func (e *Export) owner() string {
	var common []string
	for _, conversation := range e.Conversations {
		members := slices.Compact(membersOf(conversation))
		if common == nil {
			common = members
		} else if len(members) > 0 {
			common = slices.DeleteFunc(common, func(id string) bool { return !slices.Contains(members, id) })
		}
	}
	if len(common) != 1 {
		return ""
	}
	return common[0]
}
