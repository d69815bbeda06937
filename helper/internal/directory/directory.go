// Package directory turns names into IDs and back. It answers from the archive,
// and asks Slack only about what is missing or stale there. It never lists a
// whole workspace to find one name: Slack takes that for scraping.
package directory

import (
	"context"
	"time"

	"golang.org/x/sync/singleflight"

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
	asking  singleflight.Group
}

// New returns a directory. With a nil client it knows only what the archive holds.
func New(owner account.Account, client *slack.Client, store *archive.Archive, now func() time.Time) *Directory {
	return &Directory{account: owner, slack: client, archive: store, now: now}
}

func (d *Directory) hasSession() bool { return d.slack != nil && d.account.Kind == account.Session }

// isCurrent reports whether what was seen then needs no new look at Slack.
func (d *Directory) isCurrent(seen time.Time) bool {
	return d.slack == nil || d.now().Sub(seen) < nameLifetime
}

// askOnce runs ask unless it has lately been answered: within a day if it found
// something, within an hour if it did not. A failure is no answer.
func (d *Directory) askOnce(ctx context.Context, question string, ask func() (found bool, err error)) error {
	if d.slack == nil {
		return nil
	}
	_, err, _ := d.asking.Do(question, func() (any, error) {
		if asked, err := d.wasAsked(ctx, question); asked || err != nil {
			return nil, err
		}
		found, err := ask()
		if err != nil {
			return nil, err
		}
		return nil, d.noteAnswer(ctx, question, found)
	})
	return err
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

// cached returns the value under key, and fetches it when it has expired.
// While Slack cannot be asked, an expired value serves.
func cached[T any](ctx context.Context, d *Directory, key string, lifetime time.Duration, fetch func() (T, error)) (value T, err error) {
	if d.slack != nil {
		if ok, err := d.archive.Cache(ctx, key, &value, d.now()); ok || err != nil {
			return value, err
		}
		var fetched any
		if fetched, err, _ = d.asking.Do(key, func() (any, error) { return fetch() }); err == nil {
			return fetched.(T), d.archive.SetCache(ctx, key, fetched, d.now().Add(lifetime))
		}
	}
	if ok, _ := d.archive.Cache(ctx, key, &value, time.Time{}); ok {
		return value, nil
	}
	return value, err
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

func values[T any](known []archive.Known[T]) []T {
	all := make([]T, len(known))
	for i, entry := range known {
		all[i] = entry.Value
	}
	return all
}

// nothing is the way that relies on what is known already.
func nothing() error { return nil }
