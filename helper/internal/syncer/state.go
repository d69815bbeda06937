package syncer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// What changes with the workspace is state, and goes into the archive's log.
// What changes with every sync is cache, so that an idle one appends nothing.
const (
	rosterState       = "sync/roster"
	conversationState = "sync/conversation/"

	checkedCache  = "sync/checked"
	coverageCache = "sync/coverage"
	lastCache     = "sync/last"
	heardCache    = "sync/heard/"
)

const day = 24 * time.Hour

// state is how far one conversation is synced. Stored messages do not tell
// that, since reads and events store scattered ones.
type state struct {
	Markers Markers    `json:"markers,omitzero"` // as they were at Checked
	Newest  message.TS `json:"newest,omitzero"`  // the newest top-level message then
	Checked message.TS `json:"checked,omitzero"` // all that was written before this is stored
	Floor   message.TS `json:"floor,omitzero"`   // older messages were not wanted
	Since   message.TS `json:"since,omitzero"`   // all from here on is stored
	Swept   message.TS `json:"swept,omitzero"`   // when the last finished sweep began
	Cost    int        `json:"cost,omitzero"`    // the calls that it took
	Lost    int64      `json:"lost,omitzero"`    // what the archive had lost to damage before all this

	// Flagged says that changes were found since, and others may hide behind them.
	Flagged bool `json:"flagged,omitzero"`
	// Owed says that a sweep was asked for, or that a change was signalled and not found.
	Owed    bool    `json:"owed,omitzero"`
	Doubted doubted `json:"doubted,omitzero"`

	Look  *position `json:"look,omitzero"` // unfinished
	Sweep *position `json:"sweep,omitzero"`

	Problem    problem                   `json:"problem,omitzero"`
	Unreadable map[message.TS]unreadable `json:"unreadable,omitempty"` // threads, by root
}

// problem is why a conversation or a thread was skipped.
type problem struct {
	Reason  string `json:"reason"`
	Lasting bool   `json:"lasting,omitzero"` // Slack refused, where it might have failed
}

// unreadable is a skipped thread.
type unreadable struct {
	problem
	RootDeleted bool `json:"root_deleted,omitzero"`
}

func problemOf(err error) problem {
	failure := fault.From(err)
	return problem{Reason: failure.Message, Lasting: failure.Code != fault.Unavailable}
}

// current is a stored state as it stands now. After damage any message may be
// missing, so nothing counts as stored until a new sweep has ended.
func (s state) current(checked message.TS, lost int64) state {
	s.Checked = max(s.Checked, checked)
	if s.Lost != lost {
		s.Lost, s.Since, s.Owed, s.Look, s.Sweep = lost, message.Latest, true, nil, nil
	}
	return s
}

func (s state) readable() bool { return s.Problem == problem{} }

// trouble says what could not be read, or is empty.
func (s state) trouble() string {
	if !s.readable() || len(s.Unreadable) == 0 {
		return s.Problem.Reason
	}
	newest := slices.Max(slices.Collect(maps.Keys(s.Unreadable)))
	if others := len(s.Unreadable) - 1; others > 0 {
		return fmt.Sprintf("the thread %s and %d more: %s", newest, others, s.Unreadable[newest].Reason)
	}
	return fmt.Sprintf("the thread %s: %s", newest, s.Unreadable[newest].Reason)
}

// behind reports whether known work is outstanding.
func (s state) behind() bool {
	return s.readable() && (s.Swept == 0 || s.Owed || s.Look != nil || s.Sweep != nil && !s.Sweep.Routine)
}

// lastSync is what is remembered of the latest sync.
type lastSync struct {
	Finished time.Time // of the latest one that did not fail
	Failed   time.Time
	Error    string
	Hinted   message.TS // when Slack's search was last asked for replies
	Retried  message.TS // when skipped conversations were last tried
}

// loadStates returns a state for each of the conversations, also for one that was never synced.
func loadStates(ctx context.Context, t *team.Team, ids []string) (map[string]state, error) {
	prefix := conversationState
	if len(ids) == 1 {
		prefix += ids[0]
	}
	stored, storedErr := t.Archive.States(ctx, prefix)
	checked, checkedErr := remembered[map[string]message.TS](ctx, t, checkedCache)
	lost, lostErr := t.Archive.Lost(ctx)
	if err := cmp.Or(storedErr, checkedErr, lostErr); err != nil {
		return nil, err
	}
	states := make(map[string]state, len(ids))
	for _, id := range ids {
		var s state
		if value, found := stored[conversationState+id]; found {
			if err := json.Unmarshal(value, &s); err != nil {
				return nil, err
			}
		}
		states[id] = s.current(checked[id], lost)
	}
	return states, nil
}

// remembered returns the zero value for what the cache has lost.
func remembered[T any](ctx context.Context, t *team.Team, key string) (value T, err error) {
	_, err = t.Archive.Cache(ctx, key, &value, time.Time{})
	return value, err
}

func remember(ctx context.Context, t *team.Team, key string, value any) error {
	return t.Archive.SetCache(ctx, key, value, message.Latest.Time())
}

func before(ts message.TS, length time.Duration) message.TS {
	return message.At(ts.Time().Add(-length))
}
