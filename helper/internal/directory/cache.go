package directory

import (
	"context"
	"encoding/json"
	"time"
)

// List names a list that is fetched and kept as a whole.
type List string

// The lists whose age can be asked for.
const (
	JoinedList List = "membership"
	GroupList  List = "groups"
	EmojiList  List = "emoji"
)

// kept is a list with the time at which Slack gave it.
type kept[T any] struct {
	Value T
	At    time.Time
}

// ListedAt returns when Slack last gave the list, or zero if it never did.
func (d *Directory) ListedAt(ctx context.Context, list List) time.Time {
	last, _, _ := lastKept[json.RawMessage](ctx, d, list)
	return last.At
}

// cached returns a list, and fetches it when it has expired. While Slack cannot be asked, an expired one serves.
func cached[T any](ctx context.Context, d *Directory, list List, lifetime time.Duration, fetch func() (T, error)) (value T, err error) {
	if d.slack != nil {
		var current kept[T]
		if ok, err := d.archive.Cache(ctx, string(list), &current, d.now()); ok || err != nil {
			return current.Value, err
		}
		if value, err = fetch(); err == nil {
			return value, keep(ctx, d, list, value, lifetime)
		}
	}
	last, ok, _ := lastKept[T](ctx, d, list)
	if ok {
		err = nil
	}
	return last.Value, err
}

func keep[T any](ctx context.Context, d *Directory, list List, value T, lifetime time.Duration) error {
	return d.archive.SetCache(ctx, string(list), kept[T]{value, d.now()}, d.now().Add(lifetime))
}

// lastKept returns a list however old it is.
func lastKept[T any](ctx context.Context, d *Directory, list List) (last kept[T], ok bool, err error) {
	ok, err = d.archive.Cache(ctx, string(list), &last, time.Time{})
	return last, ok, err
}
