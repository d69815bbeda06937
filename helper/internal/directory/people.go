package directory

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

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
		if answer.Get("results").IsArray() || err != nil && !slack.Refused(err) {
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
