// Package directory turns names into IDs and back. It answers from the archive,
// and asks Slack only about what is missing or stale there. It never lists a
// whole workspace to find one name: Slack takes that for scraping.
package directory

import (
	"context"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
)

const (
	nameLifetime   = 24 * time.Hour
	missLifetime   = time.Hour
	joinedLifetime = 10 * time.Minute

	parallelCalls = 8
	maxCandidates = 8
)

// Directory knows one workspace's conversations, people and user groups.
type Directory struct {
	account account.Account
	slack   *slack.Client
	archive *archive.Archive
	now     func() time.Time

	mutex sync.Mutex
	rules map[string]ruling
}

// New returns a directory. With a nil client it knows only what the archive holds.
func New(owner account.Account, client *slack.Client, store *archive.Archive, now func() time.Time) *Directory {
	return &Directory{account: owner, slack: client, archive: store, now: now, rules: map[string]ruling{}}
}

func (d *Directory) hasSession() bool { return d.slack != nil && d.account.Kind == account.Session }

// searched says where a name that was not found was sought.
func (d *Directory) searched() string {
	if d.slack == nil {
		return "the archive of " + d.account.Name
	}
	return d.account.Name
}

// isCurrent reports whether what was seen then needs no new look at Slack.
func (d *Directory) isCurrent(seen time.Time) bool {
	return d.slack == nil || d.now().Sub(seen) < nameLifetime
}

// askOnce runs ask unless it has lately been answered: within a day if it found
// something, within an hour if it did not. A failure is no answer.
//
// Two callers that ask at once each make their own call. To share one would put
// a user's request behind background work, and under another's deadline.
func (d *Directory) askOnce(ctx context.Context, question string, ask func() (found bool, err error)) error {
	if d.slack == nil {
		return nil
	}
	if asked, err := d.wasAsked(ctx, question); asked || err != nil {
		return err
	}
	found, err := ask()
	if err != nil {
		return err
	}
	return d.noteAnswer(ctx, question, found)
}

func (d *Directory) wasAsked(ctx context.Context, question string) (bool, error) {
	return d.archive.Cache(ctx, "asked/"+question, new(bool), d.now())
}

func (d *Directory) noteAnswer(ctx context.Context, question string, found bool) error {
	lifetime := missLifetime
	if found {
		lifetime = nameLifetime
	}
	return d.archive.SetCache(ctx, "asked/"+question, found, d.now().Add(lifetime))
}

// firstToFind tries the ways in order until one finds what is sought. A way
// that this login may not use is passed over.
func firstToFind(found func() (bool, error), ways ...func() error) (bool, error) {
	for _, way := range ways {
		if err := way(); err != nil && !slack.Refused(err) {
			return false, err
		}
		if ok, err := found(); ok || err != nil {
			return ok, err
		}
	}
	return false, nil
}

// stored returns what the archive has for the IDs, in their order.
func stored[T any](ctx context.Context, ids []string, get func(context.Context, string) (archive.Known[T], bool, error)) ([]T, error) {
	all := make([]T, 0, len(ids))
	for _, id := range ids {
		known, ok, err := get(ctx, id)
		if err != nil {
			return nil, err
		}
		if ok {
			all = append(all, known.Value)
		}
	}
	return all, nil
}

func values[T any](known []archive.Known[T]) []T {
	all := make([]T, len(known))
	for i, entry := range known {
		all[i] = entry.Value
	}
	return all
}

func nextCursor(answer gjson.Result) string { return answer.Get("response_metadata.next_cursor").Str }

func strs(list gjson.Result) (all []string) {
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}
