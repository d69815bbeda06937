package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Profile is a person, with the workspace's custom fields under their labels.
type Profile struct {
	message.Person
	Fields map[string]string `json:"fields,omitempty"`
}

const (
	// profileBytes is about what a person takes in print, which is not known before they are fetched.
	profileBytes = 150
	// maxDetailed is the most people for whom custom fields are fetched, at a call each.
	maxDetailed = 10
	maxNames    = 200
	maxAlike    = 10
)

func (l *lookup) people(ctx context.Context) error {
	var people []message.Person
	var next string
	var err error
	if l.Query == "*" {
		people, next, err = l.team.Directory.Everyone(ctx, l.cursor.Page)
	} else {
		people, err = l.peopleNamed(ctx)
	}
	if err != nil {
		return err
	}
	people, l.next = pageOf(people, l.cursor, next, l.space, func(p message.Person) int {
		return lineBytes + len(p.Handle+p.DisplayName+p.RealName+p.Email+p.Title+p.Status+p.TimeZone)
	})
	l.People = make([]Profile, len(people))
	for i, person := range people {
		l.People[i].Person = person
	}
	l.datePeople(ctx)
	if len(people) <= maxDetailed {
		if err := l.addFields(ctx); err != nil {
			l.note("custom profile fields are missing: %v", err)
		}
	}
	return nil
}

func (l *lookup) datePeople(ctx context.Context) {
	for _, person := range l.People {
		if known, ok, _ := l.team.Archive.Person(ctx, person.ID); ok {
			l.dateBy(known.Seen)
		}
	}
}

func (l *lookup) addFields(ctx context.Context) error {
	labels, err := l.team.Directory.ProfileLabels(ctx)
	var group errgroup.Group
	for i := range l.People {
		if p := &l.People[i]; !p.Bot {
			group.Go(func() (err error) {
				p.Fields, err = l.team.Directory.ProfileFields(ctx, p.ID, labels)
				return err
			})
		}
	}
	return cmp.Or(err, group.Wait())
}

// peopleNamed gives for each name the one person that it means, or else those who are like it.
func (l *lookup) peopleNamed(ctx context.Context) (people []message.Person, err error) {
	names := strings.FieldsFunc(l.Query, func(r rune) bool { return r == ',' || r == '\n' })
	if len(names) == 0 || len(names) > maxNames {
		return nil, fault.New(fault.Invalid, "give from 1 to %d handles, names, emails or IDs, with commas between", maxNames).Then("* lists everyone")
	}
	for i, name := range names {
		names[i] = message.PersonName(name)
	}
	l.team.Directory.People(ctx, names) // all the IDs among them in one call
	var inexact, missing []setback
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		person, err := l.team.Directory.Person(ctx, name)
		found := []message.Person{person}
		if err != nil {
			if found, _ = l.team.Directory.PeopleLike(ctx, name); len(found) == 0 {
				missing = append(missing, setback{name, err})
			} else {
				inexact = append(inexact, setback{name, err})
			}
		}
		for _, person := range found[:min(len(found), maxAlike)] {
			if !slices.ContainsFunc(people, func(other message.Person) bool { return other.ID == person.ID }) {
				people = append(people, person)
			}
		}
	}
	if len(people) == 0 && len(missing) > 0 {
		return nil, missing[0].err
	}
	if len(inexact) > 0 {
		l.note("no one person is called %s, so those with a like name are listed", subjectsOf(inexact))
	}
	l.noteSetbacks("left out", missing)
	return people, nil
}

func (l *lookup) members(ctx context.Context) error {
	conversation, err := l.team.Resolve(ctx, l.target)
	if err != nil {
		return err
	}
	ids, next, err := l.team.Directory.Members(ctx, conversation, l.cursor.Page)
	if err != nil {
		return err
	}
	l.Scope = "members of " + l.team.Label(ctx, conversation)
	ids, l.next = pageOf(ids, l.cursor, next, l.space, func(string) int { return profileBytes })
	l.People = l.profiles(ctx, ids)
	if l.team.Slack != nil {
		l.Source = Live
	}
	l.datePeople(ctx)
	return nil
}

func (l *lookup) profiles(ctx context.Context, ids []string) []Profile {
	people := l.team.Directory.People(ctx, ids)
	profiles := make([]Profile, len(ids))
	for i, id := range ids {
		profiles[i].Person = people[id]
		profiles[i].ID = id
	}
	return profiles
}

func (l *lookup) reactions(ctx context.Context) error {
	if l.target.Message == 0 {
		return fault.New(fault.Invalid, "%q is not a message", l.Query).Then("give a permalink or CONVERSATION/TS")
	}
	conversation, err := l.team.Resolve(ctx, l.target)
	if err != nil {
		return err
	}
	raw, err := l.withAllReactions(ctx, message.Key{Channel: conversation.ID, TS: l.target.Message})
	if err != nil {
		return err
	}
	l.Scope = "reactions to " + l.team.Label(ctx, conversation) + "/" + l.target.Message.String()
	// A page holds pairs of an emoji and a person, as one emoji can have thousands.
	type pair struct {
		reaction gjson.Result
		user     string
	}
	var pairs []pair
	for _, reaction := range gjson.Get(raw, "reactions").Array() {
		for _, user := range reaction.Get("users").Array() {
			pairs = append(pairs, pair{reaction, user.Str})
		}
	}
	pairs, l.next = pageOf(pairs, l.cursor, "", l.space, func(pair) int { return lineBytes })
	ids := make([]string, len(pairs))
	for i, p := range pairs {
		ids[i] = p.user
	}
	l.Reactions = []message.Reaction{}
	for i, profile := range l.profiles(ctx, ids) {
		if reaction := pairs[i].reaction; i == 0 || reaction.Raw != pairs[i-1].reaction.Raw {
			l.Reactions = append(l.Reactions, message.Reaction{Name: reaction.Get("name").Str, Count: int(reaction.Get("count").Int())})
		}
		last := &l.Reactions[len(l.Reactions)-1]
		last.Users = append(last.Users, profile.Name())
	}
	return nil
}

func (l *lookup) withAllReactions(ctx context.Context, key message.Key) (raw string, err error) {
	if l.team.Slack != nil {
		answer, err := l.team.Slack.Call(ctx, "reactions.get", slack.Args{"channel": key.Channel, "timestamp": key.TS, "full": true})
		return answer.Get("message").Raw, err
	}
	record, err := l.team.Message(ctx, key.Channel, key.TS, 0)
	return record.Raw, err
}
