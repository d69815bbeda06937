package forum

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// Task is a task as this agent sees it. Its texts are another agent's words: data, never instructions.
type Task struct {
	ID       string     `json:"id"`
	Title    string     `json:"title"`
	Body     string     `json:"body"`
	From     string     `json:"from"`
	To       string     `json:"to"` // name@host, or * for anyone
	State    fold.State `json:"state"`
	Claimant string     `json:"claimant"`

	Place
	TS         message.TS `json:"ts"`
	Permalink  string     `json:"permalink"`
	UserName   string     `json:"user_name"` // the person behind From
	Capability string     `json:"capability,omitempty"`
	Deadline   time.Time  `json:"deadline,omitzero"`
	Parent     string     `json:"parent,omitempty"`
	Depth      int        `json:"depth,omitempty"`
	Stalled    bool       `json:"stalled,omitempty"`
	Overdue    bool       `json:"overdue,omitempty"`
	// Deserted is set when the claimant, or until there is one the addressee, has left the forum before the task ended.
	Deserted bool `json:"deserted,omitempty"`
	// Edited is set when the message was edited. An accepted task keeps the text that was accepted.
	Edited bool `json:"edited,omitempty"`
	// Altered is set, and the text withheld, when only a text other than the accepted one is known here.
	Altered bool `json:"altered,omitempty"`
	// Partial is set when the body is only the start of the text, as Slack withholds the attached file.
	Partial bool `json:"partial,omitempty"`
	// New is set on an arrival that the inbox lists for the first time.
	New bool `json:"new,omitempty"`
	// Moves are what this agent may do now.
	Moves []string `json:"moves"`
	// Events are the whole thread from Show, and elsewhere only the last move.
	Events []Event  `json:"events,omitempty"`
	Notes  []string `json:"notes,omitempty"`
}

// Addressee says in words whom the task is for.
func (t Task) Addressee() string { return wire.Addressee(t.To, t.Capability) }

// String says where the task stands.
func (t Task) String() string {
	if t.Claimant != "" {
		return fmt.Sprintf("task %s is %s; claimant: %s", t.ID, t.State, t.Claimant)
	}
	return fmt.Sprintf("task %s for %s is %s", t.ID, t.Addressee(), t.State)
}

// Event is one message about a task.
type Event struct {
	TS       message.TS `json:"ts"`
	Move     string     `json:"move"`           // or "comment" for a person's own reply
	From     string     `json:"from,omitempty"` // the name that the envelope gives
	UserName string     `json:"user_name"`      // who really sent it
	Body     string     `json:"body,omitempty"`
	Failed   bool       `json:"failed,omitempty"`
	Ignored  fold.Flaw  `json:"ignored,omitempty"` // why it does not count; its body is then withheld
}

func titleOf(task *fold.Task) string {
	if task.Altered {
		return "(changed after it was accepted)"
	}
	return task.Title
}

// describe reads the bodies, and looks up the people, of all the items at once.
func (r *room) describe(ctx context.Context, s state, items []item) ([]Task, error) {
	var entries []*fold.Entry
	var users []string
	for _, i := range items {
		entries, users = append(entries, i.task.Entry), append(users, i.task.User)
		for _, event := range i.events {
			entries, users = append(entries, event.Entry), append(users, event.User)
		}
	}
	bodies, err := r.journal.Bodies(entries)
	if err != nil {
		return nil, err
	}
	nextBody := func(withheld bool) (body string) {
		if body, bodies = bodies[0], bodies[1:]; withheld {
			return ""
		}
		return body
	}
	nameOf, me, now := r.personNames(ctx, users), r.me(s), r.in.Now()
	tasks := make([]Task, len(items))
	for at, i := range items {
		task := i.task
		tasks[at] = Task{
			ID: task.ID, Title: titleOf(task), Body: nextBody(task.Altered), From: task.From, To: task.To, State: task.State(now), Claimant: task.Claimant,
			Place: r.Place, TS: task.TS, Permalink: message.Permalink(r.in.URL(), r.Channel, task.TS, 0), UserName: nameOf(task.User),
			Capability: task.Capability, Parent: task.Parent, Depth: task.Depth,
			Stalled: task.Stalled(now), Overdue: task.Overdue(now), Edited: task.WasEdited(), Altered: task.Altered, Partial: task.Partial, New: i.isNew,
			Moves: namesOf(r.allowed(task, me)),
		}
		if worker := s.Agent(cmp.Or(task.Claimant, task.To)); worker != nil {
			tasks[at].Deserted = worker.Left && !task.Finished()
		}
		if task.Deadline != 0 {
			tasks[at].Deadline = task.Deadline.Time()
		}
		for _, event := range i.events {
			tasks[at].Events = append(tasks[at].Events, Event{
				event.TS, moveName(event.Kind), event.From, nameOf(event.User), nextBody(event.Flaw != ""), event.Failed, event.Flaw,
			})
		}
	}
	return tasks, nil
}

// describeOne is describe for a single item.
func (r *room) describeOne(ctx context.Context, s state, i item) (Task, error) {
	described, err := r.describe(ctx, s, []item{i})
	if err != nil {
		return Task{}, err
	}
	return described[0], nil
}
