package directory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/nearest"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

const peoplePerCall = 500

// People returns those of the IDs that can be found. A name is never worth
// failing a read for, so what Slack does not answer is left out, or stale.
func (d *Directory) People(ctx context.Context, ids []string) map[string]message.Person {
	people, _ := d.peopleByID(ctx, ids)
	return people
}

func (d *Directory) peopleByID(ctx context.Context, ids []string) (map[string]message.Person, error) {
	people := make(map[string]message.Person, len(ids))
	var wanted []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		known, ok, err := d.archive.Person(ctx, id)
		if err != nil {
			return people, err
		}
		if ok {
			people[id] = known.Value
		}
		if d.slack == nil || ok && d.isCurrent(known.Seen) || !message.IsPersonID(id) {
			continue
		}
		if missed, _ := d.wasAsked(ctx, "person/"+id); !missed {
			wanted = append(wanted, id)
		}
	}
	for batch := range slices.Chunk(wanted, peoplePerCall) {
		answered, missing, err := d.fetchPeople(ctx, batch)
		fetched, storeErr := d.storePeople(ctx, answered)
		for _, person := range fetched {
			people[person.ID] = person
		}
		for _, id := range missing {
			_ = d.noteAnswer(ctx, "person/"+id, false) // at worst it is asked again
		}
		if err := cmp.Or(err, storeErr); err != nil {
			return people, err
		}
	}
	return people, nil
}

// fetchPeople returns what it got even when it fails.
func (d *Directory) fetchPeople(ctx context.Context, ids []string) (found []gjson.Result, missing []string, err error) {
	if d.hasSession() {
		versions := make(map[string]int, len(ids))
		for _, id := range ids {
			versions[id] = 0
		}
		answer, err := d.slack.Edge(ctx, "users/info", map[string]any{"updated_ids": versions})
		if !slack.Refused(err) {
			return answer.Get("results").Array(), strs(answer.Get("failed_ids")), err
		}
	}
	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelCalls)
	for _, id := range ids {
		group.Go(func() error {
			answer, err := d.slack.Call(ctx, "users.info", slack.Args{"user": id})
			mutex.Lock()
			defer mutex.Unlock()
			switch code := slack.Code(err); {
			case code == "user_not_found" || code == "user_not_visible":
				missing, err = append(missing, id), nil
			case err == nil:
				found = append(found, answer.Get("user"))
			}
			return err
		})
	}
	err = group.Wait()
	return found, missing, err
}

func (d *Directory) storePeople(ctx context.Context, objects []gjson.Result) ([]message.Person, error) {
	people := make([]message.Person, len(objects))
	for i, object := range objects {
		people[i] = message.ParsePerson(object.Raw)
	}
	return people, d.archive.PutPeople(ctx, people, d.now())
}

// Person returns the one person whom an ID, a handle, a name, a first name, an
// email address or "me" means. Several, or a near miss, give candidates.
func (d *Directory) Person(ctx context.Context, name string) (message.Person, error) {
	name = strings.TrimPrefix(strings.Trim(message.Trim(name), "<>"), "@")
	if strings.EqualFold(name, "me") && d.account.UserID != "" {
		name = d.account.UserID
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
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return message.Person{}, fault.New(fault.Ambiguous, "@%s could be %d people in %s", name, len(matches), d.account.Name).
			Suggest(describe(matches)...).Then("give one by their ID")
	case askErr != nil:
		return message.Person{}, askErr
	}
	like, _ := d.PeopleLike(ctx, name)
	return message.Person{}, fault.New(fault.NotFound, "found nobody called @%s in %s", name, d.account.Name).
		Suggest(describe(like)...).Then("give their handle, email address or ID")
}

// PeopleLike returns the people whose names are like the query, best first.
func (d *Directory) PeopleLike(ctx context.Context, query string) ([]message.Person, error) {
	askErr := d.askAboutName(ctx, query)
	known, err := d.archive.People(ctx)
	like := nearest.Rank(query, values(known), func(p message.Person) []string {
		return []string{p.Handle, p.DisplayName, p.RealName, p.Email}
	})
	if len(like) == 0 {
		err = cmp.Or(err, askErr)
	}
	return like, err
}

// peopleCalled prefers a whole name to a part of one, and the present to the deactivated.
func (d *Directory) peopleCalled(ctx context.Context, name string) ([]message.Person, error) {
	known, err := d.archive.PeopleNamed(ctx, name)
	matches := values(known)
	if len(matches) == 0 && err == nil {
		known, err = d.archive.People(ctx)
		matches = slices.DeleteFunc(values(known), func(p message.Person) bool {
			return !slices.ContainsFunc(strings.Fields(p.RealName+" "+p.DisplayName), func(word string) bool { return strings.EqualFold(word, name) })
		})
	}
	if present := slices.DeleteFunc(slices.Clone(matches), func(p message.Person) bool { return p.Deactivated }); len(present) > 0 {
		matches = present
	}
	return matches, err
}

// askAboutName brings into the archive the people whom Slack knows by the name.
// It asks even when one is known already, since there may be a second.
func (d *Directory) askAboutName(ctx context.Context, name string) error {
	return d.askOnce(ctx, "name/"+strings.ToLower(name), func() (bool, error) {
		found := func() (bool, error) {
			matches, err := d.peopleCalled(ctx, name)
			return len(matches) > 0, err
		}
		return firstToFind(found,
			func() error { return d.searchPeople(ctx, name) },
			func() error { return d.findByEmail(ctx, name) },
			func() error { return d.findAuthor(ctx, name) },
			func() error { return d.samplePeople(ctx) })
	})
}

func (d *Directory) searchPeople(ctx context.Context, name string) error {
	if !d.hasSession() {
		return nil
	}
	answer, err := d.slack.Edge(ctx, "users/search", map[string]any{"query": name, "count": 25, "fuzz": 1})
	if err == nil {
		_, err = d.storePeople(ctx, answer.Get("results").Array())
	}
	return err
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
	if d.hasSession() {
		return nil
	}
	return d.askOnce(ctx, "people-sample", func() (bool, error) {
		_, _, err := d.Everyone(ctx, "")
		return false, err
	})
}

// Everyone returns one page of all people, and the cursor of the next.
func (d *Directory) Everyone(ctx context.Context, cursor string) ([]message.Person, string, error) {
	if d.slack == nil {
		known, err := d.archive.People(ctx)
		return values(known), "", err
	}
	answer, err := d.slack.Call(ctx, "users.list", slack.Args{"limit": 999, "cursor": cursor})
	if err != nil {
		return nil, "", err
	}
	people, err := d.storePeople(ctx, answer.Get("members").Array())
	return people, nextCursor(answer), err
}

func describe(people []message.Person) (lines []string) {
	for _, person := range people[:min(len(people), maxCandidates)] {
		lines = append(lines, fmt.Sprintf("@%s (%q, %s)", person.Handle, cmp.Or(person.RealName, person.Name()), person.ID))
	}
	return lines
}
