package directory

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/nearest"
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
	return message.Conversation{}, fault.New(fault.NotFound, "%s has no conversation %s that you can see", d.account.Name, id).
		Then("check the ID and the workspace")
}

// Refresh asks Slack about a conversation now.
func (d *Directory) Refresh(ctx context.Context, id string) (message.Conversation, error) {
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
	found := make([]message.Conversation, len(ids))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, id := range ids {
		known, ok, _ := d.archive.Conversation(ctx, id)
		if found[i] = known.Value; ok && (d.isCurrent(known.Seen) || known.Seen.Equal(glimpsed)) {
			continue
		}
		group.Go(func() error {
			if known.Value.Joined {
				_, _ = d.Joined(ctx) // one call renews them all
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
// call for the name of each.
func (d *Directory) Glimpse(ctx context.Context, matches []gjson.Result) error {
	var conversations []message.Conversation
	for _, match := range matches {
		conversation := message.ParseConversation(match.Get("channel").Raw)
		if conversation.Kind != message.DM || conversation.Peer != "" {
			conversations = append(conversations, conversation)
		}
	}
	return d.archive.PutConversations(ctx, conversations, glimpsed)
}

// Channel returns the channel or group DM with the name. A near miss gives candidates.
func (d *Directory) Channel(ctx context.Context, name string) (message.Conversation, error) {
	name = strings.ToLower(strings.TrimPrefix(name, "#"))
	var holder archive.Known[message.Conversation]
	// Of several that have had the name, the one seen last has it now.
	findHolder := func() (bool, error) {
		named, err := d.archive.ConversationsNamed(ctx, name)
		if holder = (archive.Known[message.Conversation]{}); len(named) == 0 {
			return false, err
		}
		holder = slices.MaxFunc(named, func(a, b archive.Known[message.Conversation]) int { return a.Seen.Compare(b.Seen) })
		return d.isCurrent(holder.Seen), nil
	}
	if ok, err := findHolder(); ok || err != nil {
		return holder.Value, err
	}
	askErr := d.askOnce(ctx, "channel/"+name, func() (bool, error) {
		recheckHolder := func() (err error) {
			if holder.Value.ID != "" {
				_, err = d.Conversation(ctx, holder.Value.ID)
			}
			return err
		}
		return firstToFind(findHolder, recheckHolder,
			func() error { _, _, err := d.SearchChannels(ctx, name); return err },
			func() error { return d.renewJoined(ctx) },
			func() error { return d.glimpseByName(ctx, name) }, recheckHolder,
			func() error { return d.sampleChannels(ctx) })
	})
	if _, err := findHolder(); holder.Value.ID != "" || err != nil {
		return holder.Value, err
	}
	if askErr != nil {
		return message.Conversation{}, askErr
	}
	return message.Conversation{}, d.noSuchChannel(ctx, name)
}

func (d *Directory) noSuchChannel(ctx context.Context, name string) error {
	known, err := d.archive.Conversations(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range known {
		if !entry.Value.Kind.IsDirect() {
			names = append(names, "#"+entry.Value.Name)
		}
	}
	return fault.New(fault.NotFound, "%s has no channel #%s that you can see", d.account.Name, name).
		Suggest(nearest.Names(name, names, maxCandidates)...).
		Then("look up the conversations by name, or write @name for a DM")
}

// SearchChannels asks Slack for the channels whose names are like the query,
// joined or not. It is not ok unless the login is a browser session that may.
func (d *Directory) SearchChannels(ctx context.Context, query string) (found []message.Conversation, ok bool, err error) {
	if !d.hasSession() {
		return nil, false, nil
	}
	answer, err := d.slack.Edge(ctx, "channels/search", map[string]any{"query": query, "count": 25, "fuzz": 1, "check_membership": true})
	if slack.Refused(err) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	joined := strs(answer.Get("member_channels"))
	for _, raw := range answer.Get("results").Array() {
		found = append(found, parseWithMembership(raw, slices.Contains(joined, raw.Get("id").Str)))
	}
	return found, true, d.archive.PutConversations(ctx, found, d.now())
}

// glimpseByName finds a channel that is not joined through one of its messages.
func (d *Directory) glimpseByName(ctx context.Context, name string) error {
	if strings.ContainsAny(name, " \"") {
		return nil
	}
	answer, err := d.slack.Call(ctx, "search.messages", slack.Args{"query": "in:#" + name, "count": 1})
	if err != nil {
		return err
	}
	return d.Glimpse(ctx, answer.Get("messages.matches").Array())
}

// sampleChannels is an app token's only way to a channel that is neither joined
// nor written in. It reads one page an hour at most, and never on a session.
func (d *Directory) sampleChannels(ctx context.Context) error {
	if d.hasSession() {
		return nil
	}
	return d.askOnce(ctx, "channel-sample", func() (bool, error) {
		_, _, err := d.PublicChannels(ctx, "")
		return false, err
	})
}

// PublicChannels returns one page of all public channels, and the cursor of the next.
func (d *Directory) PublicChannels(ctx context.Context, cursor string) ([]message.Conversation, string, error) {
	answer, err := d.slack.Call(ctx, "conversations.list", slack.Args{"limit": 999, "cursor": cursor})
	if err != nil {
		return nil, "", err
	}
	var page []message.Conversation
	for _, raw := range answer.Get("channels").Array() {
		page = append(page, message.ParseConversation(raw.Raw))
	}
	return page, nextCursor(answer), d.archive.PutConversations(ctx, page, d.now())
}

// Known returns every conversation that the archive has heard of.
func (d *Directory) Known(ctx context.Context) ([]message.Conversation, error) {
	known, err := d.archive.Conversations(ctx)
	return values(known), err
}

func nextCursor(answer gjson.Result) string { return answer.Get("response_metadata.next_cursor").Str }

func strs(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}
