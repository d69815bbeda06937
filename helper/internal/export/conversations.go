package export

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/internal/archive"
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
		if err := run.adoptUnlisted(ctx, conversation); err != nil {
			return nil, err
		}
	}
	return ids, err
}

// adoptUnlisted moves the messages of a folder that an earlier export did not
// list to its conversation, now that the ID is known.
func (run *importer) adoptUnlisted(ctx context.Context, conversation message.Conversation) error {
	madeUp := madeUpID(conversation.Name)
	if _, found, err := run.into.Conversation(ctx, madeUp); !found || madeUp == conversation.ID {
		return err
	}
	page := archive.Filter{Channels: []string{madeUp}, IncludeDeleted: true, Limit: pageSize}
	var observed time.Time
	for {
		records, err := run.into.List(ctx, page)
		if err != nil {
			return err
		} else if len(records) == 0 {
			_, err := run.into.Purge(ctx, []string{madeUp}, message.Latest)
			return err
		}
		if observed.IsZero() {
			observed = records[0].TS.Time()
		}
		for i, record := range records {
			records[i].Channel, page.Range.Until = conversation.ID, record.TS-1
		}
		if _, err := run.into.Merge(ctx, records, observed); err != nil {
			return err
		}
	}
}

// complete adds what an export does not say of a conversation and the archive
// or the other lists do: the ID of an unlisted folder, membership, a DM's peer.
func (run *importer) complete(ctx context.Context, conversation message.Conversation, owner string) (message.Conversation, error) {
	if strings.HasPrefix(conversation.ID, madeUpPrefix) {
		named, err := run.into.ConversationsNamed(ctx, conversation.Name)
		if err != nil {
			return conversation, err
		} else if len(named) == 1 && folderKey(named[0].Value.Name) == folderKey(conversation.Name) {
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
			for i, id := range members {
				members[i] = cmp.Or(run.handles[id], id)
			}
			set("name", "dm--"+strings.ToLower(strings.Join(members, "--")))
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
