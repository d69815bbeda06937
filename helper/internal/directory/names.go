package directory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/internal/nearest"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Person returns the one person whom an ID, a handle, a name, a first name, an
// email address or "me" means. Several, or a near miss, give candidates.
func (d *Directory) Person(ctx context.Context, typed string) (message.Person, error) {
	name := message.PersonName(typed)
	if strings.EqualFold(name, "me") && d.account.UserID != "" {
		name = d.account.UserID
	}
	if name == "" {
		return message.Person{}, fault.New(fault.Invalid, "no person is named").Then("give a handle, a name, an email address or an ID")
	}
	if message.IsPersonID(name) {
		people, err := d.peopleByID(ctx, []string{name})
		if person, ok := people[name]; ok {
			return person, nil
		} else if err != nil {
			return person, err
		}
	}
	askErr := d.askAboutName(ctx, name)
	matches, err := d.peopleCalled(ctx, name)
	switch {
	case err != nil:
		return message.Person{}, err
	case len(matches) > 1:
		return message.Person{}, fault.New(fault.Ambiguous, "@%s could be %d people in %s", name, len(matches), d.account.Name).
			Suggest(describe(matches)...).Then("give one by their ID")
	// A rate limit passes, and Slack may then name a second person.
	case len(matches) == 1 && (isAddressOf(matches[0], name) || !fault.Is(askErr, fault.RateLimited)):
		return matches[0], nil
	case askErr != nil:
		return message.Person{}, askErr
	case d.slack == nil && message.IsPersonID(name) && strings.ContainsAny(name, "0123456789"): // an export need not list its people
		return message.Person{ID: name}, nil
	}
	return message.Person{}, d.noSuchPerson(ctx, name)
}

func (d *Directory) noSuchPerson(ctx context.Context, name string) error {
	if strings.EqualFold(name, "me") {
		return fault.New(fault.NotFound, "%s has no login, so it is not known who you are there", d.account.Name).Then("give your handle")
	}
	like, _ := d.PeopleLike(ctx, name)
	if d.sawOnlyPart(ctx, peoplePages) {
		return fault.New(fault.NotFound, "found nobody called @%s in %s, but this login cannot search all its people by name", name, d.account.Name).
			Suggest(describe(like)...).Then("give their email address or ID, or look up the members of a channel of theirs, which makes their names known")
	}
	return fault.New(fault.NotFound, "found nobody called @%s in %s", name, d.searched()).
		Suggest(describe(like)...).Then("give their handle, email address or ID")
}

// PeopleLike returns the known people whose names are like the query, best first.
func (d *Directory) PeopleLike(ctx context.Context, query string) ([]message.Person, error) {
	known, err := d.archive.People(ctx)
	return nearest.Rank(query, values(known), func(p message.Person) []string {
		return []string{p.Handle, p.DisplayName, p.RealName, p.Email}
	}), err
}

// peopleCalled prefers a whole name to a part of one, and the present to the deactivated.
func (d *Directory) peopleCalled(ctx context.Context, name string) ([]message.Person, error) {
	known, err := d.archive.PeopleNamed(ctx, name)
	matches := values(known)
	if len(matches) == 0 && err == nil {
		known, err = d.archive.PeopleWithWord(ctx, name)
		matches = values(known)
	}
	if present := slices.DeleteFunc(slices.Clone(matches), func(p message.Person) bool { return p.Deactivated }); len(present) > 0 {
		matches = present
	}
	return matches, err
}

// calledAmong returns the people who have the name, or have it as one word of theirs.
func calledAmong(people []message.Person, name string) (called []message.Person) {
	name = terms.Fold(name)
	for _, p := range people {
		realName, displayName := terms.Fold(p.RealName), terms.Fold(p.DisplayName)
		if name == realName || name == displayName || isAddressOf(p, name) || slices.Contains(strings.Fields(realName+" "+displayName), name) {
			called = append(called, p)
		}
	}
	return called
}

// isAddressOf reports whether the name is one that only this person can have.
func isAddressOf(person message.Person, name string) bool {
	return strings.EqualFold(person.Handle, name) || strings.EqualFold(person.Email, name)
}

// askAboutName brings into the archive the people whom Slack knows by the name.
// It asks even when one is known already, since there may be a second.
func (d *Directory) askAboutName(ctx context.Context, name string) error {
	return d.askOnce(ctx, "name/"+strings.ToLower(name), func() (bool, error) {
		if found, err := d.searchPeople(ctx, name); found || err != nil && !slack.Refused(err) {
			return found, err
		}
		addressed := func() (bool, error) {
			known, err := d.archive.PeopleNamed(ctx, name)
			return slices.ContainsFunc(values(known), func(p message.Person) bool { return isAddressOf(p, name) }), err
		}
		found, err := addressed()
		if !found && err == nil {
			found, err = firstToFind(addressed, func() error { return d.findByEmail(ctx, name) }, func() error { return d.findAuthor(ctx, name) })
		}
		if found || err != nil || d.hasSession() {
			return found, err
		}
		if matches, err := d.peopleCalled(ctx, name); len(matches) > 0 || err != nil {
			return true, err
		}
		return firstToFind(addressed, func() error { return d.samplePeople(ctx) })
	})
}

func (d *Directory) searchPeople(ctx context.Context, name string) (found bool, err error) {
	if !d.hasSession() {
		return false, nil
	}
	answer, err := d.slack.Edge(ctx, "users/search", map[string]any{"query": name, "count": 25, "fuzz": 1})
	if err != nil {
		return false, err
	}
	people, err := d.storePeople(ctx, answer.Get("results").Array())
	return len(calledAmong(people, name)) > 0, err
}

func (d *Directory) findByEmail(ctx context.Context, address string) error {
	if !strings.Contains(address, "@") {
		return nil
	}
	answer, err := d.slack.Call(ctx, "users.lookupByEmail", slack.Args{"email": address})
	if err == nil || slack.Code(err) == "users_not_found" {
		_, err = d.storePeople(ctx, answer.Get("user").Array())
	}
	return err
}

// findAuthor finds a person through a message of theirs.
func (d *Directory) findAuthor(ctx context.Context, handle string) error {
	if strings.ContainsAny(handle, " \"@") {
		return nil
	}
	answer, err := d.slack.Call(ctx, "search.messages", slack.Args{"query": "from:@" + handle, "count": 1})
	if err == nil {
		_, err = d.peopleByID(ctx, strs(answer.Get("messages.matches.#.user")))
	}
	return err
}

// samplePeople is an app token's only way to a person by real name. It reads
// one page an hour at most, and never on a session.
func (d *Directory) samplePeople(ctx context.Context) error {
	return d.askOnce(ctx, "people-sample", func() (bool, error) {
		_, _, err := d.Everyone(ctx, "")
		return false, err
	})
}

func describe(people []message.Person) (lines []string) {
	for _, person := range people[:min(len(people), maxCandidates)] {
		lines = append(lines, fmt.Sprintf("@%s (%q, %s)", person.Handle, cmp.Or(person.RealName, person.Name()), person.ID))
	}
	return lines
}
