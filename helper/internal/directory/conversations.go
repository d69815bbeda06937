package directory

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Conversation returns the conversation with the ID. While Slack cannot say, it
// returns what was last known.
func (d *Directory) Conversation(ctx context.Context, id string) (message.Conversation, error) {
	known, ok, err := d.archive.Conversation(ctx, id)
	if err != nil || ok && d.isCurrent(known.Seen) {
		return known.Value, err
	}
	askErr := d.askOnce(ctx, "conversation/"+id, func() (bool, error) {
		_, err := d.Refresh(ctx, id)
		if slack.Code(err) == "channel_not_found" {
			return false, nil
		}
		return true, err
	})
	if known, ok, err = d.archive.Conversation(ctx, id); ok || err != nil {
		return known.Value, err
	}
	if askErr != nil {
		return message.Conversation{}, askErr
	}
	return message.Conversation{}, fault.New(fault.NotFound, "%s has no conversation %s that you can see", d.searched(), id).
		Then("check the ID and the workspace")
}

// Refresh asks Slack about a conversation now, or without a login the archive.
func (d *Directory) Refresh(ctx context.Context, id string) (message.Conversation, error) {
	if d.slack == nil {
		return d.Conversation(ctx, id)
	}
	answer, err := d.slack.Call(ctx, "conversations.info", slack.Args{"channel": id, "include_num_members": true})
	if err != nil {
		return message.Conversation{}, err
	}
	conversation := message.ParseConversation(answer.Get("channel").Raw)
	return conversation, d.archive.PutConversations(ctx, []message.Conversation{conversation}, d.now())
}

// Conversations describes each of the IDs well enough to show it. One that
// cannot be found has only its ID.
func (d *Directory) Conversations(ctx context.Context, ids []string) map[string]message.Conversation {
	renewJoined := sync.OnceFunc(func() { _, _ = d.membership(ctx) }) // one call renews them all
	found := make([]message.Conversation, len(ids))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, id := range ids {
		known, ok, _ := d.archive.Conversation(ctx, id)
		found[i] = known.Value
		if ok && (d.isCurrent(known.Seen) || known.Seen.Equal(glimpsed)) {
			continue
		}
		group.Go(func() error {
			if known.Value.Joined {
				renewJoined()
			}
			found[i], _ = d.Conversation(ctx, id)
			return nil
		})
	}
	_ = group.Wait()
	byID := make(map[string]message.Conversation, len(ids))
	for i, id := range ids {
		found[i].ID = id
		byID[id] = found[i]
	}
	return byID
}

// glimpsed dates a conversation of which Slack gave only a part, so that any
// full description replaces it.
var glimpsed = time.Unix(1, 0)

// Glimpse notes the conversations that search results lie in, which saves a
// call for each. It returns those that the results say enough about, by ID.
func (d *Directory) Glimpse(ctx context.Context, matches []gjson.Result) (map[string]message.Conversation, error) {
	described := map[string]message.Conversation{}
	for _, match := range matches {
		c := message.ParseConversation(match.Get("channel").Raw)
		// A result need not flag a DM or a group DM as one.
		looksDirect := strings.HasPrefix(c.ID, "D") || strings.HasPrefix(c.Name, "mpdm-")
		if c.Peer != "" || c.Kind == message.GroupDM || c.Kind != message.DM && c.Name != "" && !looksDirect {
			described[c.ID] = c
		}
	}
	return described, d.archive.PutConversations(ctx, slices.Collect(maps.Values(described)), glimpsed)
}

// Known returns every conversation that the archive has heard of.
func (d *Directory) Known(ctx context.Context) ([]message.Conversation, error) {
	known, err := d.archive.Conversations(ctx)
	return values(known), err
}
