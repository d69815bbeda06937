package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/directory"
	"slackhand/helper/internal/nearest"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// LookupRequest asks for a list of conversations, people or the like.
type LookupRequest struct {
	// Workspace is a workspace's name. Empty means the default one.
	Workspace string
	// Kind says what to list, and what Query then means:
	//
	//	conversations  a vague name or a glob; empty lists the joined ones
	//	people         handles, names, emails or IDs, with commas between; * lists everyone
	//	members        a conversation
	//	groups         a vague name, or nothing
	//	emoji          a vague name, or nothing
	//	reactions      a message: a permalink or CONVERSATION/TS
	Kind  string
	Query string
	// Type keeps conversations of one message.Kind.
	Type string
	// MinMembers keeps conversations with at least so many members.
	MinMembers int
	// Unjoined also lists the public channels that the user is not in.
	Unjoined bool
	Paging
}

// Listing is the answer to a lookup. Only the field of the kind asked for is set; members are People.
type Listing struct {
	Conversations []Place            `json:"conversations,omitzero"`
	People        []Profile          `json:"people,omitzero"`
	Groups        []message.Group    `json:"groups,omitzero"`
	Emoji         []Emoji            `json:"emoji,omitzero"`
	Reactions     []message.Reaction `json:"reactions,omitzero"`
	Reach
}

// Emoji is a custom emoji.
type Emoji struct {
	Name  string `json:"name"`
	Alias string `json:"alias_for,omitempty"`
}

// lookup is one request under way.
type lookup struct {
	LookupRequest
	Listing
	team         *team.Team
	target       message.Target
	cursor, next listCursor
	space        room
	began        time.Time
	onlyJoined   bool // no other conversations were sought
}

const usualLookupLimit = 100

var lookups = map[string]func(*lookup, context.Context) error{
	"conversations": (*lookup).conversations, "people": (*lookup).people, "members": (*lookup).members,
	"groups": (*lookup).groups, "emoji": (*lookup).emoji, "reactions": (*lookup).reactions,
}

var kindSynonyms = map[string]string{
	"conversation": "conversations", "channel": "conversations", "channels": "conversations",
	"person": "people", "user": "people", "users": "people", "group": "groups", "usergroups": "groups", "emojis": "emoji",
}

// Lookup lists conversations, people, members, user groups, emoji or reactions.
// It lists all of a workspace's channels or people only when asked for just that.
func (c *Client) Lookup(ctx context.Context, request LookupRequest) (listing *Listing, err error) {
	ctx = c.begin(ctx)
	kind := strings.ToLower(message.Trim(request.Kind))
	kind = cmp.Or(kindSynonyms[kind], kind)
	if lookups[kind] == nil {
		return nil, fault.New(fault.Invalid, "cannot look up %q", request.Kind).Suggest(slices.Sorted(maps.Keys(lookups))...)
	}
	l := &lookup{LookupRequest: request, began: c.teams.Now().Truncate(time.Microsecond)}
	l.Query = message.Trim(l.Query)
	if kind != "people" {
		l.Query = strings.Join(strings.Fields(l.Query), " ")
	}
	if l.space, err = request.room(usualLookupLimit); err != nil {
		return nil, err
	}
	operation := operationOn("l", kind, l.Query, l.Type)
	if err := c.redeemCursor(operation, request.Cursor, &l.cursor); err != nil {
		return nil, err
	}
	if kind == "members" || kind == "reactions" {
		if l.target, err = parseTarget(l.Query); err != nil {
			return nil, err
		}
	}
	if l.team, err = c.teamOf(ctx, request.Workspace, l.target); err != nil {
		return nil, err
	}
	l.Scope = kind
	if l.team.Slack == nil {
		l.Source = Archive
	}
	l.drawsOn(l.team)
	if err := lookups[kind](l, ctx); err != nil {
		return nil, err
	}
	l.Source = cmp.Or(l.Source, Live)
	l.NextCursor = c.issueListCursor(operation, l.next)
	return &l.Listing, nil
}

// dateBy credits the listing to Slack or to the archive, by when Slack gave a part of it.
func (l *lookup) dateBy(given time.Time) {
	if !given.Before(l.began) {
		l.Source = l.Source.and(Live)
		return
	}
	l.Source = l.Source.and(Archive)
	if origin := l.drawsOn(l.team); given.Unix() > 1 && (origin.AsOf.IsZero() || given.Before(origin.AsOf)) {
		origin.AsOf = given
	}
}

// dateList fails for a list that no export holds and Slack was never asked for, which is not an empty one.
func (l *lookup) dateList(ctx context.Context, list directory.List) error {
	given := l.team.Directory.ListedAt(ctx, list)
	if given.IsZero() {
		return l.team.NeedLogin("listing the " + l.Scope)
	}
	l.dateBy(given)
	return nil
}

func (l *lookup) groups(ctx context.Context) error {
	groups, err := l.team.Directory.Groups(ctx)
	if l.Query != "" {
		groups = nearest.Rank(l.Query, groups, func(g message.Group) []string { return []string{g.Handle, g.Name, g.ID} })
	}
	l.Groups, l.next = pageOf(groups, l.cursor, "", l.space, func(g message.Group) int { return lineBytes + len(g.Handle+g.Name) })
	if len(groups) == 1 && len(l.Groups) == 1 { // one group is worth the names of its members
		members := l.Groups[0].Users
		l.People = l.profiles(ctx, members[:min(len(members), l.space.bytes/profileBytes, usualLookupLimit)])
		if len(l.People) < len(members) {
			l.note("only the first %d members are named", len(l.People))
		}
	}
	return cmp.Or(err, l.dateList(ctx, directory.GroupList))
}

func (l *lookup) emoji(ctx context.Context) error {
	images, err := l.team.Directory.Emoji(ctx)
	var emoji []Emoji
	for _, name := range slices.Sorted(maps.Keys(images)) {
		entry := Emoji{Name: name}
		if other, ok := strings.CutPrefix(images[name], "alias:"); ok {
			entry.Alias = other
		}
		emoji = append(emoji, entry)
	}
	if query := strings.Trim(l.Query, ":*"); query != "" {
		emoji = nearest.Rank(query, emoji, func(e Emoji) []string { return []string{e.Name} })
	}
	l.Emoji, l.next = pageOf(emoji, l.cursor, "", l.space, func(e Emoji) int { return len(e.Name+e.Alias) + 8 })
	return cmp.Or(err, l.dateList(ctx, directory.EmojiList))
}
