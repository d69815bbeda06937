package forum

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"slackhand/helper/fault"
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
	duration := cmp.Or(message.Trim(text), "0")
	if _, err := strconv.ParseFloat(duration, 64); err == nil {
		duration += "s"
	}
	wait, err := time.ParseDuration(duration)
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
	rooms, err := f.use(ctx, request.Scope, (*room).refreshInbox)
	if err != nil {
		return Inbox{}, err
	}
	inbox := Inbox{Tasks: []Task{}}
	for _, r := range rooms {
		if request.Wait > 0 && fault.Is(r.unread, fault.AuthFailed) {
			return Inbox{}, r.unread
		}
		inbox.Notes = append(inbox.Notes, r.staleness()...)
	}
	if request.Wait > 0 && !anyReady(rooms, (*room).hasNews) {
		if err := f.await(ctx, request.Scope, until, (*room).hasNews); fault.Is(err, fault.AuthFailed) || ctx.Err() != nil {
			return Inbox{}, cmp.Or(err, ctx.Err())
		} else if err != nil {
			inbox.Notes = append(inbox.Notes, "something may have been missed: "+err.Error())
		}
	}
	err = inbox.fill(ctx, rooms, request, after)
	return inbox, err
}

func (inbox *Inbox) fill(ctx context.Context, rooms []*room, request InboxRequest, after message.TS) (err error) {
	var items []item
	states := make([]state, len(rooms))
	for at, r := range rooms {
		if states[at], err = r.state(); err != nil {
			return err
		}
		items = append(items, r.items(states[at], request.All)...)
		inbox.Places = append(inbox.Places, r.Place)
		inbox.Unreadable += states[at].Unreadable
		inbox.Forged += len(states[at].Forgeries)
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
