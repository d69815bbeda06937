package forum

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/message"
)

// reference is how a user names a task.
type reference struct {
	id   string      // an ID, or the start or end of one
	root message.Key // or else the task's message
}

func parseReference(typed string) (reference, error) {
	const shortest = 4
	if target, err := message.ParseTarget(typed); err == nil && target.Message != 0 {
		return reference{root: message.Key{Channel: target.ID, TS: cmp.Or(target.Thread, target.Message)}}, nil
	}
	id := strings.ToUpper(message.Trim(typed))
	if len(id) < shortest {
		return reference{}, fault.New(fault.Invalid, "%q is too short for a task's ID", typed).
			Then("give the ID, or at least %d characters of its start or end", shortest)
	}
	return reference{id: id}, nil
}

// in returns the tasks of a channel that could be meant.
func (ref reference) in(r *room, s state) (tasks []*fold.Task) {
	for _, task := range s.Tasks {
		hasID := ref.id != "" && (strings.HasPrefix(task.ID, ref.id) || strings.HasSuffix(task.ID, ref.id))
		if hasID || task.TS == ref.root.TS && r.Channel == ref.root.Channel {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// opened is a task as it is now, or as the local copy has it if its room is unread.
type opened struct {
	room   *room
	state  state
	task   *fold.Task
	thread []message.Record
}

// open finds a task in any channel in scope that was ever joined, and reads its thread.
func (f *Forum) open(ctx context.Context, scope Scope, typed string) (opened, error) {
	meant, err := parseReference(typed)
	if err != nil {
		return opened{}, err
	}
	rooms, err := f.visited(ctx, scope)
	if err != nil {
		return opened{}, err
	} else if len(rooms) == 0 {
		return opened{}, f.errElsewhere(ctx, scope)
	}
	threads := make([][]message.Record, len(rooms))
	refreshAll(rooms, func(r *room) (err error) {
		threads[slices.Index(rooms, r)], err = r.refreshTask(ctx, meant)
		return err
	})

	var found opened
	var candidates []string
	var unread error
	for at, r := range rooms {
		s, err := r.state()
		if err != nil {
			return opened{}, err
		}
		for _, task := range meant.in(r, s) {
			found = opened{r, s, task, threads[at]}
			candidates = append(candidates, task.ID+" ("+r.Label()+")")
		}
		unread = cmp.Or(unread, r.unread)
	}
	switch len(candidates) {
	case 0:
		return opened{}, cmp.Or[error](unread, fault.New(fault.NotFound, "there is no task %s", message.Trim(typed)).Then("forum_inbox lists the IDs"))
	case 1:
		return found, nil
	}
	return opened{}, fault.New(fault.Ambiguous, "%d tasks match %s", len(candidates), meant.id).
		Suggest(candidates[:min(len(candidates), 10)]...).Then("give the whole ID, and the channel if need be")
}

func (o opened) item() item {
	i, _ := o.room.itemOf(o.task, o.room.me(o.state), o.room.in.Now())
	return i
}

// Show returns a task with its whole thread. It claims nothing. With a wait,
// it first waits for the next move that another agent makes on the task.
func (f *Forum) Show(ctx context.Context, scope Scope, id string, wait time.Duration) (Task, error) {
	until := time.Now().Add(wait)
	o, err := f.open(ctx, scope, id)
	if err == nil && wait > 0 && o.room.unread == nil && !o.task.Finished() && !o.item().isNew {
		scope = Scope{o.room.Workspace, o.room.Channel}
		_ = f.await(ctx, scope, until, o.hasMovedOn) // the read that follows tells of a failure that lasts
		o, err = f.open(ctx, scope, o.task.ID)
	}
	if err != nil {
		return Task{}, err
	}

	r, i := o.room, o.item()
	shown, err := r.describeOne(ctx, o.state, item{task: o.task, events: o.task.Events})
	if err != nil {
		return Task{}, err
	}
	shown.Notes = r.staleness()
	comments := slices.DeleteFunc(o.thread, func(record message.Record) bool {
		return !record.IsReply() || len(o.state.read.Versions(record.TS)) > 0
	})
	for _, comment := range r.in.Render(ctx, comments) {
		shown.Events = append(shown.Events, Event{TS: comment.TS, Move: "comment", UserName: comment.UserName, Body: comment.Text})
	}
	slices.SortFunc(shown.Events, func(a, b Event) int { return cmp.Compare(a.TS, b.TS) })
	return shown, r.markListed(o.state, []item{i})
}

func (o opened) hasMovedOn(r *room, s state) bool {
	now := s.Task(o.task.ID)
	return now == nil || now.Finished() || now.Active > o.task.Active && !r.isMe(now.Last().From)
}
