package directory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/internal/nearest"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Channel returns the channel or group DM with the name. Accents may be left
// out where no other channel has that very name. A near miss gives candidates.
func (d *Directory) Channel(ctx context.Context, name string) (message.Conversation, error) {
	name = strings.ToLower(strings.TrimPrefix(name, "#"))
	holder, ok, err := d.holderOf(ctx, name)
	if err != nil || ok && d.isCurrent(holder.Seen) {
		return holder.Value, err
	}
	askErr := d.askAboutChannel(ctx, name)
	if holder, ok, err = d.holderOf(ctx, name); ok || err != nil {
		return holder.Value, err
	}
	alike, err := d.archive.ConversationsNamed(ctx, name)
	if len(alike) == 1 && !fault.Is(askErr, fault.RateLimited) {
		return alike[0].Value, nil
	}
	if err := cmp.Or(err, askErr); err != nil {
		return message.Conversation{}, err
	}
	return message.Conversation{}, d.noSuchChannel(ctx, name)
}

// IsNamed reports whether the name means the conversation, as Channel reads it. It calls nobody.
func (d *Directory) IsNamed(ctx context.Context, conversation message.Conversation, name string) (bool, error) {
	if sameName(conversation.Name, name) {
		return true, nil
	}
	if terms.Fold(conversation.Name) != terms.Fold(name) {
		return false, nil
	}
	_, taken, err := d.holderOf(ctx, name)
	return !taken, err
}

func sameName(a, b string) bool { return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b)) }

// holderOf returns the conversation that was last seen with just this name.
func (d *Directory) holderOf(ctx context.Context, name string) (holder archive.Known[message.Conversation], ok bool, err error) {
	alike, err := d.archive.ConversationsNamed(ctx, name)
	for _, known := range alike {
		if sameName(known.Value.Name, name) && (!ok || known.Seen.After(holder.Seen)) {
			holder, ok = known, true
		}
	}
	return holder, ok, err
}

// askAboutChannel brings the channel that has the name now into the archive.
func (d *Directory) askAboutChannel(ctx context.Context, name string) error {
	found := func() (bool, error) {
		holder, ok, err := d.holderOf(ctx, name)
		return ok && d.isCurrent(holder.Seen), err
	}
	recheckHolder := func() error {
		holder, ok, err := d.holderOf(ctx, name)
		if ok {
			_, err = d.Conversation(ctx, holder.Value.ID)
		}
		return err
	}
	return d.askOnce(ctx, "channel/"+name, func() (bool, error) {
		return firstToFind(found,
			recheckHolder,
			func() error { _, _, err := d.SearchChannels(ctx, name); return err },
			func() error { return d.renewJoined(ctx) },
			func() error { return d.glimpseByName(ctx, name) },
			recheckHolder,
			func() error { return d.sampleChannels(ctx) })
	})
}

func (d *Directory) noSuchChannel(ctx context.Context, name string) error {
	known, err := d.Known(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, conversation := range known {
		if !conversation.Kind.IsDirect() {
			names = append(names, "#"+conversation.Name)
		}
	}
	candidates := nearest.Names(name, names, maxCandidates)
	if people, _ := d.archive.PeopleNamed(ctx, name); len(people) > 0 {
		candidates = append([]string{"@" + name}, candidates...)
	}
	if d.sawOnlyPart(ctx, channelPages) {
		return fault.New(fault.NotFound, "found no channel #%s in %s, but this login cannot search for one that it has not joined", name, d.account.Name).
			Suggest(candidates...).Then("give its ID or a link, or look up the conversations by name with unjoined, which pages through them all")
	}
	return fault.New(fault.NotFound, "found no channel #%s in %s", name, d.searched()).
		Suggest(candidates...).Then("look up the conversations by name, or write @name for a DM")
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
	_, err = d.Glimpse(ctx, answer.Get("messages.matches").Array())
	return err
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
