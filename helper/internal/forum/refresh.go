package forum

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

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
	// othersThreads is how many threads that are none of ours one roster may read.
	othersThreads = 10

	parallelReads = 4
)

// refreshAll runs a refresh in all rooms at once, and leaves its failure in each.
func refreshAll(rooms []*room, refresh func(*room) error) {
	var reads sync.WaitGroup
	for _, r := range rooms {
		reads.Go(func() { r.unread = refresh(r) })
	}
	reads.Wait()
}

// refreshInbox reads what is new in the channel, and in the threads that concern this agent.
func (r *room) refreshInbox(ctx context.Context) error {
	s, err := r.state()
	if err != nil {
		return err
	}
	now, coverage := r.in.Now(), s.read.Coverage
	since, width := r.window(s, now)
	isWhole := now.Sub(coverage.Whole.Time()) > wholeEvery
	if !isWhole && width <= narrowWindow {
		return r.readSince(ctx, since, coverage, r.follows)
	}

	markers, err := r.markers(ctx)
	switch age := now.Sub(coverage.Window.Time()); {
	case err != nil:
		return err
	case isWhole:
		since, coverage.Whole = 0, message.At(now)
	case markers != "" && markers == coverage.Markers && age < r.in.Config.Archive.Interval:
		return nil
	case markers == "" && age < wideWindowEvery:
		return r.readSince(ctx, coverage.Through, coverage, r.follows)
	}
	coverage.Markers, coverage.Window = markers, message.At(now)
	return r.readSince(ctx, since, coverage, r.follows)
}

// refreshRoster also reads the latest of other agents' threads, in which they may have been seen last.
func (r *room) refreshRoster(ctx context.Context) error {
	s, err := r.state()
	if err != nil {
		return err
	}
	now := r.in.Now()
	since, width := r.window(s, now)
	if width > narrowWindow {
		since = s.read.Coverage.Through
	}
	others := 0
	return r.readSince(ctx, min(since, message.At(now.Add(-fold.Lifetime))), s.read.Coverage, func(s state, task *fold.Task, root message.Record) bool {
		if r.follows(s, task, root) {
			return true
		}
		others++
		return others <= othersThreads && isRecent(task, root.LatestReply, now)
	})
}

// refreshRoots reads the new agents and tasks, without their threads.
func (r *room) refreshRoots(ctx context.Context) error {
	s, err := r.state()
	if err != nil {
		return err
	}
	return r.readSince(ctx, s.read.Coverage.Through, s.read.Coverage, func(state, *fold.Task, message.Record) bool { return false })
}

// refreshTask is refreshRoots and a read of the thread of the task that is meant, which it returns.
// For a task that is known already, the two go together.
func (r *room) refreshTask(ctx context.Context, meant reference) (thread []message.Record, err error) {
	s, err := r.state()
	if err != nil {
		return nil, err
	}
	var meanwhile errgroup.Group
	known := meant.in(r, s)
	if len(known) == 1 {
		meanwhile.Go(func() (err error) {
			thread, err = r.readThread(ctx, known[0])
			return err
		})
	}
	err = r.refreshRoots(ctx)
	if err = cmp.Or(meanwhile.Wait(), err); err != nil || len(known) > 0 {
		return thread, err
	}
	if s, err = r.state(); err != nil {
		return nil, err
	}
	if fresh := meant.in(r, s); len(fresh) == 1 {
		return r.readThread(ctx, fresh[0])
	}
	return nil, nil
}

// threadFilter says whether a task's thread is worth reading.
type threadFilter func(s state, task *fold.Task, root message.Record) bool

// readSince reads the history and the wanted threads in it, and then stores the coverage, moved on to what was read.
func (r *room) readSince(ctx context.Context, since message.TS, coverage journal.Coverage, wanted threadFilter) error {
	asked := r.in.Now()
	roots, err := r.readHistory(ctx, message.Range{Since: since})
	if err != nil {
		return err
	}
	if err := r.readChangedThreads(ctx, roots, wanted); err != nil {
		return err
	}
	if len(roots) > 0 {
		coverage.Through = max(coverage.Through, min(roots[len(roots)-1].TS, message.At(asked.Add(-lateMessages))))
	}
	return r.cover(coverage)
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
func (r *room) readChangedThreads(ctx context.Context, roots []message.Record, wanted threadFilter) error {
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
				_, err := r.readThread(ctx, task)
				return err
			})
		}
	}
	return reads.Wait()
}
