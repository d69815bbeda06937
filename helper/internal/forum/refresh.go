package forum

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/journal"
	"slackhand/helper/internal/syncer"
	"slackhand/helper/message"
)

// A reply shows in the history only as a count on its root, so finding replies
// means reading back to the oldest unfinished task of ours: the window.
const (
	// wholeEvery is how often the window is the whole channel.
	wholeEvery = 24 * time.Hour
	// narrowWindow is how many tasks a window may hold and still be read on every refresh.
	narrowWindow = 500
	// wideWindowEvery is how often a wider one is read where Slack gives no change markers.
	wideWindowEvery = time.Minute
	// lateMessages allows for an upload that appears after a message with a later timestamp.
	lateMessages = 10 * time.Second

	parallelReads = 4
)

// refresh reads what is new in the channel, and in the threads that concern this agent.
func (r *room) refresh(ctx context.Context) error {
	s, err := r.state()
	if err = cmp.Or(r.in.NeedLogin("the forum"), err); err != nil {
		return err
	}
	now, coverage := r.in.Now(), s.read.Coverage
	since, width := r.window(s, now)
	isWhole := now.Sub(coverage.Whole.Time()) > wholeEvery
	if isWhole {
		since, coverage.Whole = 0, message.At(now)
	}
	if isWhole || width > narrowWindow {
		markers, err := r.markers(ctx)
		age := now.Sub(coverage.Window.Time())
		switch {
		case err != nil:
			return err
		case !isWhole && markers != "" && markers == coverage.Markers && age < r.in.Config.Archive.Interval:
			return nil
		case !isWhole && markers == "" && age < wideWindowEvery:
			since = coverage.Through
		default:
			coverage.Markers, coverage.Window = markers, message.At(now)
		}
	}
	roots, err := r.readHistory(ctx, message.Range{Since: since})
	if err != nil {
		return err
	}
	if err := r.readChangedThreads(ctx, roots, r.follows); err != nil {
		return err
	}
	return r.cover(advanced(coverage, roots, now))
}

// refreshRoots is the part of refresh that a move needs: the roster and the tasks, without their threads.
func (r *room) refreshRoots(ctx context.Context) (state, error) {
	s, err := r.state()
	if err = cmp.Or(err, r.in.NeedLogin("the forum")); err != nil {
		return s, err
	}
	now := r.in.Now()
	roots, err := r.readHistory(ctx, message.Range{Since: s.read.Coverage.Through})
	if err == nil {
		err = r.cover(advanced(s.read.Coverage, roots, now))
	}
	s, stateErr := r.state()
	return s, cmp.Or(stateErr, err)
}

// refreshTask is refreshRoots and, at the same time, a read of the thread of the task with the ID, if there is one.
func (r *room) refreshTask(ctx context.Context, id string) (state, error) {
	known, err := r.state()
	if err = cmp.Or(err, r.in.NeedLogin("the forum")); err != nil {
		return known, err
	}
	var thread errgroup.Group
	if task := known.Task(id); task != nil {
		thread.Go(func() error {
			_, err := r.readThread(ctx, known, task)
			return err
		})
	}
	s, err := r.refreshRoots(ctx)
	if err = cmp.Or(thread.Wait(), err); err != nil {
		return s, err
	}
	if known.Task(id) == nil && s.Task(id) != nil { // as after a purge, or in a process that keeps no copy
		return r.refreshTask(ctx, id)
	}
	return r.state()
}

func advanced(coverage journal.Coverage, roots []message.Record, asked time.Time) journal.Coverage {
	if len(roots) > 0 {
		coverage.Through = max(coverage.Through, min(roots[len(roots)-1].TS, message.At(asked.Add(-lateMessages))))
	}
	return coverage
}

// cover records how far the channel has been read, and pins the names in it.
func (r *room) cover(coverage journal.Coverage) error {
	s, err := r.state()
	if err != nil {
		return err
	}
	var changes journal.Changes
	if coverage != s.read.Coverage {
		changes.SetCoverage(coverage)
	}
	return cmp.Or(r.journal.Append(&changes), r.pin(s))
}

// use refreshes the room for a reader, who can make do with the local copy. Unread is why Slack could not be asked.
func (f *Forum) use(ctx context.Context, r *room) (s state, unread, err error) {
	unread = r.refresh(ctx)
	if s, err = r.state(); err == nil && len(s.read.Entries) == 0 {
		err = unread
	}
	if err == nil && unread == nil {
		f.showPresence(ctx, r, s)
	}
	return s, unread, err
}

func (r *room) explain(err error, notes *[]string) {
	if err != nil {
		*notes = append(*notes, fmt.Sprintf("%s may be out of date: %v", r.Label(), fault.From(err)))
	}
}

// window returns how far back to read, and how many tasks lie there.
func (r *room) window(s state, now time.Time) (since message.TS, width int) {
	since, me := s.read.Coverage.Through, r.me(s)
	for i, task := range s.Tasks {
		if task.TS >= since || !task.Finished() && (r.isPartyTo(task) || r.concerns(task, me) && isRecent(task, task.Active, now)) {
			return min(since, task.TS), len(s.Tasks) - i
		}
	}
	return since, 0
}

func isRecent(task *fold.Task, active message.TS, now time.Time) bool {
	return now.Sub(max(active, task.Deadline).Time()) <= fold.Lifetime
}

// follows picks the threads that the inbox needs. Without an archive each process
// reads them anew, so those that have long been silent are left to Show.
func (r *room) follows(s state, task *fold.Task, root message.Record) bool {
	return !task.Finished() && r.concerns(task, r.me(s)) &&
		(isRecent(task, max(root.LatestReply, task.Active), r.in.Now()) || r.isPartyTo(task) && r.in.Config.Archive.Enabled)
}

// markers change when anything in the channel does. They are empty where Slack gives none.
func (r *room) markers(ctx context.Context) (string, error) {
	all, err := syncer.ReadMarkers(ctx, r.in)
	if markers, ok := all[r.Channel]; ok && markers.Whole() {
		return fmt.Sprint(markers), nil
	}
	return "", err
}

// readChangedThreads reads the wanted threads whose roots show other replies than are known, the most recent first.
func (r *room) readChangedThreads(ctx context.Context, roots []message.Record, wanted func(state, *fold.Task, message.Record) bool) error {
	s, err := r.state()
	if err != nil {
		return err
	}
	roots = slices.DeleteFunc(slices.Clone(roots), func(root message.Record) bool { return repliesOf(root) == s.read.Replies[root.TS] })
	slices.SortFunc(roots, func(a, b message.Record) int { return cmp.Compare(b.LatestReply, a.LatestReply) })
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for _, root := range roots {
		if task := s.TaskAt(root.TS); task != nil && ctx.Err() == nil && wanted(s, task, root) {
			reads.Go(func() error {
				_, err := r.readThread(ctx, s, task)
				return err
			})
		}
	}
	return reads.Wait()
}
