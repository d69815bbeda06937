package directory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// membership is what the user has joined, and which of that they have muted.
type membership struct {
	Joined []string
	Muted  []string
}

// Joined returns the conversations that the user is in, DMs included. Without a
// login it returns all that the archive holds.
func (d *Directory) Joined(ctx context.Context) ([]message.Conversation, error) {
	if d.slack == nil {
		return d.Known(ctx)
	}
	member, err := d.membership(ctx)
	if err != nil {
		return nil, err
	}
	joined, err := stored(ctx, member.Joined, d.archive.Conversation)
	for i := range joined {
		joined[i].Joined = true
	}
	return joined, err
}

// ExpireJoined makes the next Joined ask Slack, as it must after joining or creating a conversation.
func (d *Directory) ExpireJoined(ctx context.Context) error {
	last, ok, err := lastKept[membership](ctx, d, JoinedList)
	if !ok {
		return err
	}
	return d.archive.SetCache(ctx, string(JoinedList), last, glimpsed)
}

func (d *Directory) membership(ctx context.Context) (membership, error) {
	return cached(ctx, d, JoinedList, joinedLifetime, func() (membership, error) { return d.fetchMembership(ctx) })
}

// renewJoined fails where Joined would make do with an old list, since a name
// that an old list lacks is not a true miss.
func (d *Directory) renewJoined(ctx context.Context) error {
	member, err := d.fetchMembership(ctx)
	if err != nil {
		return err
	}
	return keep(ctx, d, JoinedList, member, joinedLifetime)
}

func (d *Directory) fetchMembership(ctx context.Context) (membership, error) {
	listed, muted, err := d.listJoined(ctx)
	if err != nil {
		return membership{}, err
	}
	member := membership{Muted: muted}
	conversations := make([]message.Conversation, len(listed))
	for i, raw := range listed {
		conversations[i] = parseWithMembership(raw, true)
		member.Joined = append(member.Joined, conversations[i].ID)
	}
	slices.Sort(member.Joined)
	member.Joined = slices.Compact(member.Joined)
	return member, d.archive.PutConversations(ctx, conversations, d.now())
}

func (d *Directory) listJoined(ctx context.Context) (listed []gjson.Result, muted []string, err error) {
	if d.hasSession() {
		boot, err := d.slack.Call(ctx, "client.userBoot", slack.Args{"return_all_relevant_mpdms": true})
		if boot.Get("channels").IsArray() {
			return append(boot.Get("channels").Array(), boot.Get("ims").Array()...), mutedIn(boot), nil
		}
		if err != nil && !slack.Refused(err) {
			return nil, nil, err
		}
	}
	args := slack.Args{"types": d.listableTypes(), "limit": slack.MaxPage}
	for {
		page, err := d.slack.Call(ctx, "users.conversations", args)
		if err != nil {
			return nil, nil, err
		}
		listed = append(listed, page.Get("channels").Array()...)
		if args["cursor"] = nextCursor(page); args["cursor"] == "" {
			return listed, nil, nil
		}
	}
}

// listableTypes leaves out the types that the token has no scope for, as one of them fails the whole call.
func (d *Directory) listableTypes() string {
	scopes := map[string]string{"public_channel": "channels:read", "private_channel": "groups:read", "mpim": "mpim:read", "im": "im:read"}
	all := slices.Sorted(maps.Keys(scopes))
	granted := slices.DeleteFunc(slices.Clone(all), func(kind string) bool { return !slices.Contains(d.account.Scopes, scopes[kind]) })
	return cmp.Or(strings.Join(granted, ","), strings.Join(all, ","))
}

func mutedIn(boot gjson.Result) (muted []string) {
	// Slack sends these preferences as a string of JSON.
	gjson.Get(boot.Get("prefs.all_notifications_prefs").Str, "channels").ForEach(func(id, prefs gjson.Result) bool {
		if prefs.Get("muted").Bool() {
			muted = append(muted, id.Str)
		}
		return true
	})
	return muted
}

// parseWithMembership reads an object from a method that leaves out is_member.
func parseWithMembership(raw gjson.Result, joined bool) message.Conversation {
	complete, _ := sjson.Set(raw.Raw, "is_member", joined)
	return message.ParseConversation(complete)
}
