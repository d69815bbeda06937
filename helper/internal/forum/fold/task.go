package fold

import (
	"slices"
	"strings"
	"time"

	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// State is how far a task has come.
type State string

// The states.
const (
	Open      State = "open"
	Accepted  State = "accepted"
	Done      State = "done"
	Failed    State = "failed"
	Closed    State = "closed"
	Declined  State = "declined"
	Cancelled State = "cancelled"
	Expired   State = "expired"
	Deleted   State = "deleted"
)

// The clocks are the same for every agent, so that all agree on a task's state.
const (
	// Lifetime is how long a task without a deadline lasts in silence.
	Lifetime = 7 * 24 * time.Hour

	overdueLifetime = 24 * time.Hour
	openStall       = 15 * time.Minute
	acceptedStall   = 30 * time.Minute
)

// Task is a request and what became of it. Its Entry is the version that was
// accepted, or the newest one until then.
type Task struct {
	*Entry
	Claimant string
	Active   message.TS // the last envelope that counts
	Events   []Event
	// Altered is set when the version that was accepted is not known here.
	Altered bool

	state    State // as the moves left it, whatever the time
	versions []*Entry
}

// WasEdited reports whether the task's message was ever edited.
func (t *Task) WasEdited() bool { return t.versions[len(t.versions)-1].Edited != 0 }

// Finished reports whether no move can follow.
func (t *Task) Finished() bool {
	return t.Deleted || t.state == Closed || t.state == Declined || t.state == Cancelled
}

// State returns the state at a moment. A note or a report revives an accepted task that has expired.
func (t *Task) State(now time.Time) State {
	silence := now.Sub(t.Active.Time())
	switch {
	case t.state == Closed || t.state == Declined || t.state == Cancelled:
		return t.state
	case t.Deleted:
		return Deleted
	case t.state == Done || t.state == Failed:
		return t.state
	case t.Deadline == 0 && silence > Lifetime, t.isPastDeadline(now) && (t.state == Open || silence > overdueLifetime):
		return Expired
	}
	return t.state
}

func (t *Task) isPastDeadline(now time.Time) bool {
	return t.Deadline != 0 && message.At(now) > t.Deadline
}

// Overdue reports whether the claimant is still at work past the deadline.
func (t *Task) Overdue(now time.Time) bool { return t.State(now) == Accepted && t.isPastDeadline(now) }

// Stalled reports whether the task waits for someone who has long been silent.
func (t *Task) Stalled(now time.Time) bool {
	state, silence := t.State(now), now.Sub(t.Active.Time())
	return state == Open && silence > openStall || state == Accepted && silence > acceptedStall
}

// Last returns the newest envelope that counts, which may be the task itself.
func (t *Task) Last() *Entry {
	for _, event := range slices.Backward(t.Events) {
		if event.Flaw == "" {
			return event.Entry
		}
	}
	return t.Entry
}

// Allows reports whether a move by the address would count.
func (t *Task) Allows(kind wire.Kind, address string) bool {
	is := func(role string) bool { return strings.EqualFold(role, address) }
	switch kind {
	case wire.Accept:
		return t.state == Open && (t.To == wire.Anyone || is(t.To))
	case wire.Decline:
		return t.state == Open && is(t.To)
	case wire.Progress:
		return t.state == Accepted && (is(t.Claimant) || is(t.From))
	case wire.Result, wire.Error:
		return t.state == Accepted && is(t.Claimant)
	case wire.Ack, wire.Reopen:
		return (t.state == Done || t.state == Failed) && is(t.From)
	case wire.Cancel:
		return (t.state == Open || t.state == Accepted) && is(t.From)
	}
	return false
}

func (t *Task) apply(move *Entry) Flaw {
	// Only the task's thread and the channel itself are sure to be read by all.
	if move.Thread != 0 && move.Thread != t.TS {
		return Misplaced
	}
	const copiesWithin = 100 // events, so that a thread of any length folds in linear time
	for _, event := range t.Events[max(len(t.Events)-copiesWithin, 0):] {
		if event.Kind == move.Kind && event.ID == move.ID && event.User == move.User && event.Flaw == "" {
			return Reused
		}
	}
	terms := *t
	if move.Kind == wire.Accept && t.state == Open {
		terms.Entry, terms.Altered = t.versionAcceptedBy(move)
	}
	if !terms.Allows(move.Kind, move.From) {
		return NotAllowed
	}
	if move.Kind == wire.Accept {
		t.Entry, t.Altered, t.Claimant = terms.Entry, terms.Altered, move.From
	}
	t.state, t.Active = stateAfter(move), max(move.TS, move.Edited)
	return ""
}

func stateAfter(move *Entry) State {
	switch {
	case move.Failed:
		return Failed
	case move.Kind == wire.Result:
		return Done
	case move.Kind == wire.Decline:
		return Declined
	case move.Kind == wire.Ack:
		return Closed
	case move.Kind == wire.Cancel:
		return Cancelled
	}
	return Accepted
}

// hasVersion reports whether an edit left the message the same task.
func (t *Task) hasVersion(version *Entry) bool {
	return version.Kind == wire.Task && version.ID == t.ID && version.From == t.From
}

// versionAcceptedBy goes by the accept's hash, and by the time where there is none to compare.
func (t *Task) versionAcceptedBy(accept *Entry) (version *Entry, altered bool) {
	for _, version = range slices.Backward(t.versions) {
		byTime := accept.Hash == "" || version.Partial
		if t.hasVersion(version) && (version.Hash == accept.Hash || byTime && version.isOlderThan(accept.TS)) {
			return version, false
		}
	}
	return version, true
}
