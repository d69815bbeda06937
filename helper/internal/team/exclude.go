package team

import (
	"context"
	"slices"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// excludedState begins the keys under which the archive remembers which rule named a conversation.
const excludedState = "excluded/"

// Excluded reports whether the setting exclude names the conversation. One that
// a rule has named stays excluded when it is renamed, for as long as the rule stands.
func (t *Team) Excluded(ctx context.Context, conversation message.Conversation) (bool, error) {
	if len(t.Config.Exclude) == 0 {
		return false, nil
	}
	var earlier string
	if _, err := t.Archive.State(ctx, excludedState+conversation.ID, &earlier); err != nil {
		return true, err
	}
	return t.excludedSince(ctx, conversation, earlier)
}

func (t *Team) excludedSince(ctx context.Context, conversation message.Conversation, earlierRule string) (bool, error) {
	if earlierRule != "" && slices.Contains(t.Config.Exclude, earlierRule) {
		return true, nil
	}
	rule, err := t.firstMatch(ctx, t.Config.Exclude, conversation)
	if rule == "" {
		return err != nil, err
	}
	return true, t.Archive.SetState(ctx, excludedState+conversation.ID, rule)
}

// sift is Excluded for many conversations.
func (t *Team) sift(ctx context.Context, conversations []message.Conversation) (permitted []message.Conversation, excludedIDs []string, err error) {
	if len(t.Config.Exclude) == 0 {
		return conversations, nil, nil
	}
	earlier, err := t.Archive.States(ctx, excludedState)
	if err != nil {
		return nil, nil, err
	}
	for _, conversation := range conversations {
		excluded, err := t.excludedSince(ctx, conversation, gjson.ParseBytes(earlier[excludedState+conversation.ID]).Str)
		switch {
		case err != nil:
			return nil, nil, err
		case excluded:
			excludedIDs = append(excludedIDs, conversation.ID)
		default:
			permitted = append(permitted, conversation)
		}
	}
	return permitted, excludedIDs, nil
}

// Permitted returns the conversations that are not excluded.
func (t *Team) Permitted(ctx context.Context, conversations []message.Conversation) ([]message.Conversation, error) {
	permitted, _, err := t.sift(ctx, conversations)
	return permitted, err
}

// ExcludedID is Excluded by ID. A conversation that cannot be identified counts
// as excluded, since any rule might mean it.
func (t *Team) ExcludedID(ctx context.Context, id string) (bool, error) {
	if len(t.Config.Exclude) == 0 {
		return false, nil
	}
	conversation, err := t.Directory.Conversation(ctx, id)
	if fault.Is(err, fault.NotFound) {
		return true, nil
	} else if err != nil {
		return true, err
	}
	return t.Excluded(ctx, conversation)
}

// ExcludedIDs returns the IDs of the known conversations that are excluded.
func (t *Team) ExcludedIDs(ctx context.Context) (ids []string, err error) {
	if len(t.Config.Exclude) == 0 {
		return nil, nil
	}
	known, err := t.Directory.Known(ctx)
	if err != nil {
		return nil, err
	}
	_, ids, err = t.sift(ctx, known)
	return ids, err
}

// PermittedRecords returns the records that lie in no excluded conversation.
func (t *Team) PermittedRecords(ctx context.Context, records []message.Record) (permitted []message.Record, err error) {
	if len(t.Config.Exclude) == 0 {
		return records, nil
	}
	excluded := map[string]bool{}
	for _, record := range records {
		if _, checked := excluded[record.Channel]; !checked {
			if excluded[record.Channel], err = t.ExcludedID(ctx, record.Channel); err != nil {
				return nil, err
			}
		}
		if !excluded[record.Channel] {
			permitted = append(permitted, record)
		}
	}
	return permitted, nil
}
