package directory

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Direct returns the user's DM with one person, or group DM with several. It
// never creates one.
func (d *Directory) Direct(ctx context.Context, names []string) (message.Conversation, error) {
	ids, err := d.idsOf(ctx, names)
	if err != nil {
		return message.Conversation{}, err
	}
	matches, err := d.directsWith(ctx, ids)
	switch with := "@" + strings.Join(names, ", @"); {
	case err != nil:
		return message.Conversation{}, err
	case len(matches) == 0:
		return message.Conversation{}, fault.New(fault.NotFound, "you have no DM with %s in %s", with, d.account.Name).
			Then("look at their activity to see what they wrote elsewhere")
	case len(matches) > 1: // an export holds everyone's DMs, and does not say who the user is
		var candidates []string
		for _, match := range matches[:min(len(matches), maxCandidates)] {
			candidates = append(candidates, match.ID+" ("+d.Label(ctx, match)+")")
		}
		return message.Conversation{}, fault.New(fault.Ambiguous, "%s is in several DMs", with).Suggest(candidates...).Then("give one by its ID")
	}
	return matches[0], nil
}

func (d *Directory) directsWith(ctx context.Context, ids []string) (matches []message.Conversation, err error) {
	findKnown := func() (bool, error) {
		known, err := d.Known(ctx)
		matches = slices.DeleteFunc(known, func(c message.Conversation) bool { return !d.isWith(ctx, c, ids) })
		return len(matches) > 0, err
	}
	if found, err := findKnown(); found || err != nil || d.slack == nil {
		return matches, err
	}
	// This also finds a DM that is closed, and a group DM whose name has old handles.
	answer, err := d.slack.Call(ctx, "conversations.open", slack.Args{"users": strings.Join(ids, ","), "prevent_creation": true, "return_im": true})
	if id := answer.Get("channel.id").Str; err == nil && id != "" {
		open, err := d.Conversation(ctx, id)
		return []message.Conversation{open}, err
	}
	if err != nil && !slack.Refused(err) && !fault.Is(err, fault.NotFound) {
		return nil, err
	}
	_, err = firstToFind(findKnown, func() error { return d.renewJoined(ctx) })
	return matches, err
}

// IsWith reports whether the conversation is the user's DM with just these people.
func (d *Directory) IsWith(ctx context.Context, conversation message.Conversation, names []string) (bool, error) {
	ids, err := d.recentIDsOf(ctx, names)
	if fault.Is(err, fault.NotFound) {
		// Not every login can search for a name, but each can ask who is in this DM.
		participants := d.Participants(ctx, conversation)
		people, askErr := d.peopleByID(ctx, participants)
		if askErr != nil && len(people) < len(participants) {
			return false, askErr
		}
		if slices.ContainsFunc(names, func(name string) bool { return len(calledAmong(slices.Collect(maps.Values(people)), name)) > 0 }) {
			ids, err = d.idsOf(ctx, names)
		}
	}
	return err == nil && d.isWith(ctx, conversation, ids), err
}

// ruling is whom some names meant a moment ago.
type ruling struct {
	ids     []string
	err     error
	expires time.Time
}

// recentIDsOf saves resolving the names of one rule again for each of many DMs.
func (d *Directory) recentIDsOf(ctx context.Context, names []string) ([]string, error) {
	key := strings.Join(names, ",")
	d.mutex.Lock()
	last := d.rules[key]
	d.mutex.Unlock()
	if d.now().Before(last.expires) {
		return last.ids, last.err
	}
	ids, err := d.idsOf(ctx, names)
	if err == nil || fault.Is(err, fault.NotFound) {
		d.mutex.Lock()
		d.rules[key] = ruling{ids, err, d.now().Add(time.Minute)}
		d.mutex.Unlock()
	}
	return ids, err
}

func (d *Directory) idsOf(ctx context.Context, names []string) (ids []string, err error) {
	for _, name := range names {
		person, err := d.Person(ctx, name)
		if err != nil {
			return nil, err
		}
		ids = append(ids, person.ID)
	}
	if ids = d.others(ids); len(ids) == 0 {
		return []string{d.account.UserID}, nil // notes to oneself
	}
	return ids, nil
}

func (d *Directory) isWith(ctx context.Context, conversation message.Conversation, ids []string) bool {
	participants := d.Participants(ctx, conversation)
	if d.account.UserID == "" && len(ids) == 1 {
		return conversation.Kind == message.DM && slices.Contains(participants, ids[0])
	}
	if !slices.Equal(participants, ids) {
		return false
	}
	// An export also holds the DMs that the user is not in. One that is not opened yet has no ID, and is theirs.
	members := strs(gjson.Get(conversation.Raw, "members"))
	return d.account.UserID == "" || conversation.ID == "" || len(members) == 0 || slices.Contains(members, d.account.UserID)
}
