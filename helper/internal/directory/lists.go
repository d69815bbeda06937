package directory

import (
	"context"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// listPage is one page of a list of the whole workspace. It is kept a while,
// since it fills many of our own pages.
type listPage struct {
	IDs  []string
	Next string
}

// A page of these is kept under the list's name and its cursor.
const (
	peoplePages  List = "everyone/"
	channelPages List = "channels/"
)

// sawOnlyPart reports whether a name was sought in less than the whole list, by a login that cannot search for names.
func (d *Directory) sawOnlyPart(ctx context.Context, pages List) bool {
	first, ok, _ := lastKept[listPage](ctx, d, pages)
	return d.slack != nil && !d.hasSession() && (!ok || first.Value.Next != "")
}

// Everyone returns one page of all people, and the cursor of the next.
func (d *Directory) Everyone(ctx context.Context, cursor string) ([]message.Person, string, error) {
	if d.slack == nil {
		known, err := d.archive.People(ctx)
		return values(known), "", err
	}
	page, err := cached(ctx, d, peoplePages+List(cursor), joinedLifetime, func() (listPage, error) {
		answer, err := d.slack.Call(ctx, "users.list", slack.Args{"limit": slack.MaxPage, "cursor": cursor})
		if err == nil {
			_, err = d.storePeople(ctx, answer.Get("members").Array())
		}
		return listPage{strs(answer.Get("members.#.id")), nextCursor(answer)}, err
	})
	if err != nil {
		return nil, "", err
	}
	people, err := stored(ctx, page.IDs, d.archive.Person)
	return people, page.Next, err
}

// PublicChannels returns one page of all public channels, and the cursor of the next.
func (d *Directory) PublicChannels(ctx context.Context, cursor string) ([]message.Conversation, string, error) {
	page, err := cached(ctx, d, channelPages+List(cursor), joinedLifetime, func() (listPage, error) {
		answer, err := d.slack.Call(ctx, "conversations.list", slack.Args{"limit": slack.MaxPage, "cursor": cursor})
		if err != nil {
			return listPage{}, err
		}
		var channels []message.Conversation
		for _, raw := range answer.Get("channels").Array() {
			channels = append(channels, message.ParseConversation(raw.Raw))
		}
		return listPage{strs(answer.Get("channels.#.id")), nextCursor(answer)}, d.archive.PutConversations(ctx, channels, d.now())
	})
	if err != nil {
		return nil, "", err
	}
	channels, err := stored(ctx, page.IDs, d.archive.Conversation)
	return channels, page.Next, err
}

// Emoji returns the custom emoji: each name with its image's URL, or "alias:other".
func (d *Directory) Emoji(ctx context.Context) (map[string]string, error) {
	return cached(ctx, d, EmojiList, nameLifetime, func() (map[string]string, error) {
		answer, err := d.slack.Call(ctx, "emoji.list", nil)
		emoji := map[string]string{}
		for name, image := range answer.Get("emoji").Map() {
			emoji[name] = image.Str
		}
		return emoji, err
	})
}

// Members returns one page of the IDs of a conversation's members, and the cursor of the next.
func (d *Directory) Members(ctx context.Context, conversation message.Conversation, cursor string) ([]string, string, error) {
	listed := strs(gjson.Get(conversation.Raw, "members"))
	if d.slack == nil {
		return listed, "", nil
	}
	answer, err := d.slack.Call(ctx, "conversations.members", slack.Args{"channel": conversation.ID, "limit": slack.MaxPage, "cursor": cursor})
	if slack.Refused(err) && len(listed) > 0 {
		return listed, "", nil
	}
	return strs(answer.Get("members")), nextCursor(answer), err
}

// ProfileLabels returns the labels of the custom profile fields by ID, without those that the workspace hides.
func (d *Directory) ProfileLabels(ctx context.Context) (map[string]string, error) {
	return cached(ctx, d, "profile-labels", nameLifetime, func() (map[string]string, error) {
		answer, err := d.slack.Call(ctx, "team.profile.get", nil)
		labels := map[string]string{}
		for _, field := range answer.Get("profile.fields").Array() {
			if !field.Get("is_hidden").Bool() {
				labels[field.Get("id").Str] = field.Get("label").Str
			}
		}
		return labels, err
	})
}

// ProfileFields returns a person's custom profile fields under the labels.
func (d *Directory) ProfileFields(ctx context.Context, id string, labels map[string]string) (map[string]string, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	return cached(ctx, d, List("profile/"+id), nameLifetime, func() (map[string]string, error) {
		answer, err := d.slack.Call(ctx, "users.profile.get", slack.Args{"user": id})
		fields := map[string]string{}
		for id, field := range answer.Get("profile.fields").Map() {
			value, alt := field.Get("value").Str, field.Get("alt").Str
			if alt != "" {
				value = alt + " (" + value + ")"
			}
			if labels[id] != "" && value != "" {
				fields[labels[id]] = value
			}
		}
		return fields, err
	})
}

// Groups returns the user groups, of which a free workspace has none.
func (d *Directory) Groups(ctx context.Context) ([]message.Group, error) {
	return cached(ctx, d, GroupList, nameLifetime, func() (groups []message.Group, err error) {
		answer, err := d.slack.Call(ctx, "usergroups.list", slack.Args{"include_users": true})
		if slack.Code(err) == "plan_upgrade_required" {
			return nil, nil
		}
		for _, raw := range answer.Get("usergroups").Array() {
			groups = append(groups, message.Group{
				ID: raw.Get("id").Str, Handle: raw.Get("handle").Str, Name: raw.Get("name").Str, Users: strs(raw.Get("users")),
			})
		}
		return groups, err
	})
}
