package syncer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slackhand/helper/message"
)

const (
	// smallPage is enough where only new messages are sought.
	smallPage = 100
	// Pages that are read past the goal, since an old root can get a new reply.
	sparePagesOfLook  = 4
	sparePagesOfSweep = 10
	// An edit or a reaction in a thread does not show in its root, so a look reads the liveliest threads too.
	livelyWhenPolling = 3
	livelyWhenMoved   = 10
	// markerLag is how long after a reply Slack may date the marker that it moves.
	markerLag = 2 * time.Second
	// freePlanReach is how much history a plan that hides some still shows.
	freePlanReach = 90 * day
)

// look reads down to the last known message, and decides whether a sweep has to follow.
func (j *job) look(ctx context.Context) error {
	heard, err := remembered[message.TS](ctx, j.pass.Team, heardCache+j.ID)
	if err != nil {
		return err
	}
	known, followed, resumed := j.known(), heard >= j.Checked, j.Look != nil
	if !resumed {
		j.Look = &position{Began: j.pass.began, Markers: j.seen, Floor: j.Floor}
		if j.inDoubt() && !j.pass.background && !j.sweepDue() {
			j.Look.Spare = sparePagesOfLook
		}
	}
	w := &walker{position: j.Look, job: j, goal: max(j.Newest, j.Floor)}
	if !j.inDoubt() {
		w.limit = smallPage
	}
	if err := w.advance(ctx, allSteps); err != nil {
		return err
	}
	if j.inDoubt() && (resumed || !w.foundOnlyAReply(known)) {
		if err := j.lookFurther(ctx, w, followed); err != nil {
			return err
		}
	}
	if w.Markers.Whole() {
		updated, invalid := w.Markers.Updated != known.Updated, w.Markers.Invalid != known.Invalid
		j.Flagged = j.Flagged || updated || invalid
		if explained := followed || (w.Changed || !updated) && (w.Removed || !invalid); !explained && !j.Owed {
			j.Owed, j.puzzled = true, true
		}
	}
	j.Look = nil
	j.arrive(w)
	j.confirm()
	return nil
}

// foundOnlyAReply reports whether one new reply, and the root that counts it,
// are all that a look found, and by the marker's time the last that happened.
func (w *walker) foundOnlyAReply(known Markers) bool {
	earlier, now := message.OptionalTS(known.Updated), message.OptionalTS(w.Markers.Updated)
	return w.Markers.Whole() && w.Markers.Invalid == known.Invalid && w.added <= 1 && w.changedInHistory <= 1 && !w.Removed &&
		w.latestReply > earlier && w.latestReply >= before(now, markerLag)
}

// lookFurther seeks the changes that no root shows: by a sweep if that is cheap, and otherwise in the liveliest threads.
func (j *job) lookFurther(ctx context.Context, w *walker, followed bool) error {
	count, since := livelyWhenMoved, before(j.pass.began, 14*day)
	switch {
	case j.seen.Partial && j.pass.background:
		count = livelyWhenPolling
		since = before(j.pass.began, day)
	case j.seen.Partial:
		count = livelyWhenPolling
	case !j.Owed && j.pass.affords(j.Cost):
		j.Owed = true
		return nil
	case followed:
		return nil
	}
	slices.SortFunc(w.unchanged, func(a, b liveThread) int { return cmp.Compare(b.latest, a.latest) })
	for _, lively := range w.unchanged[:min(count, len(w.unchanged))] {
		if lively.latest < since {
			break
		}
		if err := w.fetchThread(ctx, thread{root: lively.root}); err != nil {
			return err
		}
	}
	return nil
}

// beginSweep reads only the older part where that is all that is wanted. That
// includes what a plan has hidden, which may have been upgraded since.
func (j *job) beginSweep() {
	j.Sweep = &position{Began: j.pass.began, Markers: j.seen, Floor: j.floor(), Spare: sparePagesOfSweep}
	if j.wantsOlder() && !j.Owed {
		j.Sweep.Began = j.Swept
		j.Sweep.Markers = j.Markers
		j.Sweep.Next = max(j.Floor, j.Since)
		j.Sweep.Calls = j.Cost
		return
	}
	j.Look, j.Owed, j.Flagged, j.puzzled = nil, false, false, false
}

func (j *job) continueSweep(ctx context.Context, steps int) error {
	if j.sweeper == nil {
		j.sweeper = &walker{position: j.Sweep, job: j, goal: j.Sweep.Floor, everyThread: true}
	}
	w := j.sweeper
	if err := w.advance(ctx, steps); err != nil || !w.done() {
		return err
	}
	floor, since := w.Floor, w.Floor
	switch {
	case w.limited:
		since = max(since, min(w.oldest, before(w.Began, freePlanReach)))
	case w.atBeginning && !w.Dropped:
		floor, since = 0, 0
	}
	if !j.isNew() && (w.limited || floor == j.Floor) {
		since = min(since, j.Since)
	}
	j.Floor, j.Since = floor, since
	if w.Began > j.Checked {
		j.arrive(w)
	}
	j.Swept, j.Cost, j.Sweep, j.sweeper = w.Began, w.Calls, nil, nil
	j.confirm()
	return nil
}

// arrive notes that a walk from the newest message down has ended.
func (j *job) arrive(w *walker) {
	// The plan may have hidden messages that were written while nobody synced.
	if horizon := min(w.oldest, before(w.Began, freePlanReach)); w.limited && j.Checked < horizon {
		j.Since = max(j.Since, horizon)
	}
	j.Markers = w.Markers
	j.Newest = max(j.Newest, w.Newest)
	j.Checked = w.Began
}
