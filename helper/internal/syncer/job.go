package syncer

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"slackhand/helper/message"
)

const (
	// A conversation is swept this often if changes may hide in it, and this often in any case.
	flaggedSweepEvery = day
	quietSweepEvery   = 7 * day
	longestPoll       = time.Hour
)

// job is one conversation's share of a pass.
type job struct {
	message.Conversation
	state
	pass *pass
	seen Markers // as they were when the pass began

	skipped bool         // by an earlier pass
	unread  []message.TS // the threads that earlier passes skipped

	saved   string  // the state as it is stored
	sweeper *walker // of the unfinished sweep
	puzzled bool    // the sweep is owed only because this pass's look found nothing
	counted bool    // in the pass's progress
	hides   hiding
}

func newJob(p *pass, conversation message.Conversation, stored state, seen Markers) *job {
	j := &job{Conversation: conversation, state: stored, pass: p, seen: seen}
	j.saved = j.fingerprint()
	j.skipped = !j.readable()
	j.unread = slices.Sorted(maps.Keys(j.Unreadable))
	// A clock that was set back must not make earlier passes look like later ones.
	j.Checked = min(j.Checked, p.began-1)
	j.Swept = min(j.Swept, p.began-1)
	for _, unfinished := range []*position{j.Look, j.Sweep} {
		if unfinished != nil {
			unfinished.Began = min(unfinished.Began, p.began-1)
		}
	}
	if p.Full && !j.isNew() {
		j.Owed, j.Sweep = true, nil
	} else if p.Full && j.Sweep != nil { // a first sweep is finished before it is repeated
		j.Owed = true
	}
	if j.Sweep != nil {
		j.Sweep.Floor = max(j.Sweep.Floor, j.floor())
	} else if j.wantsOlder() && !j.Owed {
		j.beginSweep()
	}
	j.confirm()
	j.hides = j.hidingAtStart()
	return j
}

// confirm takes markers that have not moved as proof that nothing has happened.
func (j *job) confirm() {
	if !j.isNew() && j.Look == nil && j.seen.Whole() && j.seen == j.Markers {
		j.Checked = j.pass.began
	}
}

func (j *job) isNew() bool { return j.Swept == 0 }

func (j *job) activity() message.TS { return max(j.seen.Latest, j.Newest) }

// floor is the time from which messages are wanted. What was wanted once stays so.
func (j *job) floor() (floor message.TS) {
	if days := j.pass.Config.Archive.Days; days > 0 {
		floor = message.At(j.pass.began.Time().AddDate(0, 0, -min(days, 365*100)))
	}
	if j.isNew() {
		return floor
	}
	return min(floor, j.Floor)
}

func (j *job) wantsOlder() bool { return j.floor() < j.Floor }

// known returns the markers whose changes are stored, or will be once the sweep is done.
func (j *job) known() Markers {
	if j.Sweep != nil && j.Sweep.Began >= j.Checked {
		return j.Sweep.Markers
	}
	return j.Markers
}

// needsLook goes by the markers. Without any it polls, in the background the quieter the seldomer.
func (j *job) needsLook() bool {
	switch {
	case j.isNew() || j.Checked == j.pass.began:
		return false
	case j.seen.Whole():
		return j.seen != j.known()
	case j.Sweep != nil && j.Sweep.Began > before(j.pass.began, j.pass.Config.Archive.Interval):
		return false
	case j.pass.background && j.seen.Latest == j.Markers.Latest:
		quiet := j.pass.began.Time().Sub(j.Newest.Time())
		return j.Checked <= before(j.pass.began, min(max(quiet/24, j.pass.Config.Archive.Interval), longestPoll))
	}
	return true
}

// stale reports whether a look is overdue, and not only wanted by a poll.
func (j *job) stale() bool {
	return j.needsLook() && (j.seen.Whole() || j.Checked < before(j.pass.began, j.pass.Config.Archive.Interval))
}

// inDoubt reports whether anything but new top-level messages may have happened.
func (j *job) inDoubt() bool {
	known := j.known()
	return j.seen.Partial || j.seen.Updated != known.Updated || j.seen.Invalid != known.Invalid
}

func (j *job) sweepDue() bool {
	return j.isNew() || j.Owed || j.wantsOlder() || j.Sweep != nil && !j.Sweep.Routine
}

func (j *job) routineDue() bool {
	period := quietSweepEvery
	if j.Flagged || j.seen.Partial {
		period = flaggedSweepEvery
	}
	return j.readable() && (j.Sweep != nil || j.Swept < before(j.pass.began, period))
}

// catchUp fetches what is newest.
func (j *job) catchUp(ctx context.Context) error {
	if j.needsLook() && j.seen.Whole() && j.seen.Invalid != j.known().Invalid && !j.Owed { // a deletion may be anywhere
		j.Owed = j.pass.affords(j.Cost)
	}
	if j.Sweep == nil && (j.isNew() || j.Owed && !j.pass.background) {
		j.beginSweep()
		return j.continueSweep(ctx, firstSteps)
	}
	for j.Look != nil || j.needsLook() {
		if err := j.look(ctx); err != nil {
			return err
		}
	}
	return nil
}

// settle finishes the sweeps that cannot wait, and catches up with what has
// happened since an earlier pass began them.
func (j *job) settle(ctx context.Context) (err error) {
	for err == nil && j.readable() && (j.sweepDue() || j.needsLook()) {
		if !j.sweepDue() {
			err = j.catchUp(ctx)
			continue
		}
		if j.Sweep == nil {
			j.beginSweep()
		}
		err = j.continueSweep(ctx, allSteps)
	}
	return err
}

// retry tries again what earlier passes skipped.
func (j *job) retry(ctx context.Context) error {
	if j.skipped && j.pass.retries(j.Problem) {
		j.Problem = problem{}
		if err := j.catchUp(ctx); err != nil {
			return err
		}
		if err := j.settle(ctx); err != nil {
			return err
		}
	}
	for _, root := range j.unread {
		if failure, still := j.Unreadable[root]; still && j.readable() && j.pass.retries(failure.problem) {
			if _, err := j.fetchThread(ctx, thread{root: root}); err != nil {
				return err
			}
		}
	}
	return nil
}

// conclude saves where the job has got to, and reports or passes on its error.
func (j *job) conclude(ctx context.Context, err error) {
	if isSkip(err) {
		j.Problem = problemOf(err)
	} else if err != nil {
		j.pass.halt(err)
	}
	if err := j.save(context.WithoutCancel(ctx)); err != nil {
		j.pass.halt(err)
	}
	if !j.counted && (!j.readable() || !j.sweepDue() && !j.needsLook()) {
		j.counted = true
		j.pass.tally(func() { j.pass.progress.Done++ })
	}
}

// fingerprint leaves out the time of the last check, which alone is not worth a line in the log.
func (j *job) fingerprint() string {
	timeless := j.state
	timeless.Checked = 0
	text, _ := json.Marshal(timeless) // a state is plain data
	return string(text)
}

func (j *job) save(ctx context.Context) error {
	now := j.fingerprint()
	if now == j.saved {
		return nil
	}
	if err := j.pass.Archive.SetState(ctx, conversationState+j.ID, j.state); err != nil {
		return err
	}
	j.saved = now
	return nil
}
