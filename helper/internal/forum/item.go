package forum

import (
	"slices"
	"time"

	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// item is a task on its way into a result.
type item struct {
	room *room
	task *fold.Task
	// events are those to show with it.
	events []fold.Event
	// arrival is when the other side did what this agent should hear of, or zero.
	arrival message.TS
	isNew   bool // the arrival has not been listed
}

func (i item) fresh() bool { return i.isNew }

// withLastMove is an item that shows a task's newest move, if it has one.
func (r *room) withLastMove(task *fold.Task) item {
	i := item{room: r, task: task}
	if at := lastEvent(task, func(fold.Event) bool { return true }); at >= 0 {
		i.events = task.Events[at : at+1]
	}
	return i
}

// lastEvent returns the index of the newest such event that counts, or -1.
func lastEvent(task *fold.Task, such func(fold.Event) bool) int {
	for at, event := range slices.Backward(task.Events) {
		if event.Flaw == "" && such(event) {
			return at
		}
	}
	return -1
}

// items returns the inbox, and with all also the running tasks in which this agent waits for another.
func (r *room) items(s state, all bool) (items []item) {
	me, now := r.me(s), r.in.Now()
	for _, task := range s.Tasks {
		i, waits := r.itemOf(task, me, now)
		if waits || all && r.isPartyTo(task) && !task.Finished() && task.State(now) != fold.Expired {
			items = append(items, i)
		}
	}
	return items
}

func (r *room) hasNews(s state) bool { return slices.ContainsFunc(r.items(s, false), item.fresh) }

// itemOf reports whether a task belongs in the inbox: for as long as it waits
// for this agent, or only until it has been listed if it is mere news.
func (r *room) itemOf(task *fold.Task, me *fold.Agent, now time.Time) (_ item, belongs bool) {
	i := r.withLastMove(task)
	if !r.concerns(task, me) {
		return i, false
	}
	asked, claimed, last := r.isMe(task.From), r.isMe(task.Claimant), task.Last()
	arrival, waits, isNews := last.TS, false, false
	switch task.State(now) {
	case fold.Open:
		waits = !asked
	case fold.Accepted:
		waits = claimed || last.Kind == wire.Progress && !r.isMe(last.From)
	case fold.Done, fold.Failed:
		waits = asked
	case fold.Declined:
		isNews = asked
	case fold.Cancelled:
		isNews = claimed
	case fold.Expired:
		isNews, arrival = asked || claimed, last.TS+1 // no message marks it, so it takes the next timestamp
	case fold.Deleted:
		isNews, arrival = claimed, last.TS+1
	case fold.Closed:
	}
	if arrival == last.TS && r.isMe(last.From) {
		arrival = 0
		// This agent may have moved without having read the other side's note.
		if at := lastEvent(task, func(event fold.Event) bool { return !r.isMe(event.From) }); at >= 0 && task.Events[at].Kind == wire.Progress {
			if arrival, isNews = task.Events[at].TS, true; !r.wasListed(arrival) {
				i.events = task.Events[at : at+1]
			}
		}
	}
	if waits || isNews && task.Active >= r.seat.Since {
		i.arrival, i.isNew = arrival, arrival != 0 && !r.wasListed(arrival)
	}
	return i, waits || i.isNew
}

func (r *room) wasListed(arrival message.TS) bool {
	_, listed := slices.BinarySearch(r.seat.Listed, int64(arrival))
	return listed
}

// markListed remembers the arrivals that were shown, and forgets those that no longer wait.
func (r *room) markListed(s state, shown []item) error {
	if !slices.ContainsFunc(shown, item.fresh) {
		return nil
	}
	return r.updateSeat(func(stored *seat) {
		r.seat.Listed, stored.Listed = stored.Listed, nil
		me, now := r.me(s), r.in.Now()
		for _, task := range s.Tasks {
			if i, _ := r.itemOf(task, me, now); i.arrival != 0 && !i.isNew {
				stored.Listed = append(stored.Listed, int64(i.arrival))
			}
		}
		for _, i := range shown {
			if i.isNew {
				stored.Listed = append(stored.Listed, int64(i.arrival))
			}
		}
		slices.Sort(stored.Listed)
	})
}
