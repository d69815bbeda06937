package forum

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/message"
)

// InboxRequest asks what waits for this agent.
type InboxRequest struct {
	Scope
	All    bool          // also the running tasks in which it waits for someone else
	Wait   time.Duration // how long to wait if there is no arrival that was not listed before
	Limit  int           // zero for no limit
	Cursor string
}

// Inbox is one page of tasks, oldest first.
type Inbox struct {
	Tasks      []Task   `json:"tasks"`
	Total      int      `json:"total"`
	Places     []Place  `json:"channels"`
	Unreadable int      `json:"unreadable"` // malformed envelopes, which are skipped
	Forged     int      `json:"forged"`     // envelopes under someone else's name, which are ignored
	Notes      []string `json:"notes,omitempty"`
	NextCursor string   `json:"next_cursor"`
}

// ParseWait reads a duration, or a number of seconds.
func ParseWait(text string) (time.Duration, error) {
	text = cmp.Or(message.Trim(text), "0")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	wait, err := time.ParseDuration(text)
	if err != nil || wait < 0 {
		return 0, fault.New(fault.Invalid, "%q is no time to wait", text).Then("give seconds, or a duration such as 90s or 5m")
	}
	return wait, nil
}

// Inbox lists the tasks that this agent could take or is working on, and the
// results and notes on those that it has asked for. It claims nothing.
func (f *Forum) Inbox(ctx context.Context, request InboxRequest) (Inbox, error) {
	until := time.Now().Add(request.Wait)
	var after message.TS
	if err := after.UnmarshalText([]byte(request.Cursor)); err != nil {
		return Inbox{}, fault.New(fault.Invalid, "%q is no cursor of the inbox", request.Cursor).Then("start again without one")
	}
	rooms, err := f.joined(ctx, request.Scope)
	if err != nil {
		return Inbox{}, err
	}
	inbox, arrived := Inbox{Tasks: []Task{}}, false
	hasNews := func(r *room, s state) bool { return slices.ContainsFunc(r.items(s, false), item.fresh) }
	for _, r := range rooms {
		s, unread, err := f.use(ctx, r)
		if err != nil || request.Wait > 0 && fault.Is(unread, fault.AuthFailed) {
			return Inbox{}, cmp.Or(err, unread)
		}
		r.explain(unread, &inbox.Notes)
		arrived = arrived || request.Wait > 0 && hasNews(r, s)
	}
	if request.Wait > 0 && !arrived {
		if err := f.await(ctx, request.Scope, until, hasNews); fault.Is(err, fault.AuthFailed) || ctx.Err() != nil {
			return Inbox{}, cmp.Or(err, ctx.Err())
		} else if err != nil {
			inbox.Notes = append(inbox.Notes, "something may have been missed: "+err.Error())
		}
	}
	return inbox, inbox.fill(ctx, rooms, request, after)
}

func (inbox *Inbox) fill(ctx context.Context, rooms []*room, request InboxRequest, after message.TS) (err error) {
	var items []item
	states := make([]state, len(rooms))
	for at, r := range rooms {
		if states[at], err = r.state(); err != nil {
			return err
		}
		items, inbox.Places = append(items, r.items(states[at], request.All)...), append(inbox.Places, r.Place)
		inbox.Unreadable, inbox.Forged = inbox.Unreadable+states[at].Unreadable, inbox.Forged+len(states[at].Forgeries)
	}
	inbox.Total = len(items)
	items = slices.DeleteFunc(items, func(i item) bool { return i.task.TS <= after })
	slices.SortFunc(items, func(a, b item) int { return cmp.Compare(a.task.TS, b.task.TS) })
	overflows := func() bool { return request.Limit > 0 && len(items) > request.Limit }
	if request.Wait > 0 && overflows() && slices.ContainsFunc(items, item.fresh) {
		items = slices.DeleteFunc(items, func(i item) bool { return !i.isNew }) // what was waited for must be on the page
	}
	if overflows() {
		items, inbox.NextCursor = items[:request.Limit], items[request.Limit-1].task.TS.String()
	}
	for at, r := range rooms {
		own := slices.DeleteFunc(slices.Clone(items), func(i item) bool { return i.room != r })
		tasks, err := r.describe(ctx, states[at], own)
		if err != nil {
			return err
		}
		inbox.Tasks = append(inbox.Tasks, tasks...)
		if err := r.markListed(states[at], own); err != nil {
			return err
		}
	}
	slices.SortFunc(inbox.Tasks, func(a, b Task) int { return cmp.Compare(a.TS, b.TS) })
	return nil
}

func (i item) fresh() bool { return i.isNew }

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

// itemOf reports whether a task waits for this agent. One that has ended
// without it being told does so only until it has been listed.
func (r *room) itemOf(task *fold.Task, me *fold.Agent, now time.Time) (i item, waits bool) {
	i = item{room: r, task: task}
	if !r.concerns(task, me) {
		return i, false
	}
	asked, claimed, last := r.isMe(task.From), r.isMe(task.Claimant), task.Last()
	arrival, ended := last.TS, false
	if r.isMe(last.From) {
		arrival = 0
	}
	switch task.State(now) {
	case fold.Open:
		waits = !asked
	case fold.Accepted:
		waits = claimed || arrival != 0 && moveName(last.Kind) == "note"
	case fold.Done, fold.Failed:
		waits = asked
	case fold.Declined:
		ended = asked
	case fold.Cancelled:
		ended = claimed
	case fold.Expired:
		ended, arrival = asked || claimed, last.TS+1 // no message marks it, so it takes the next timestamp
	case fold.Deleted:
		ended, arrival = claimed, last.TS+1
	case fold.Closed:
	}
	if waits || ended && task.Active >= r.seat.Since {
		_, listed := slices.BinarySearch(r.seat.Listed, int64(arrival))
		i.arrival, i.isNew = arrival, arrival != 0 && !listed
	}
	return i, waits || i.isNew
}

func (r *room) hasUnlisted(s state, task *fold.Task) bool {
	i, _ := r.itemOf(task, r.me(s), r.in.Now())
	return i.isNew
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
