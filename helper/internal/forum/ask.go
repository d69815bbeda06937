package forum

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/message"
)

// AskRequest is a new task.
type AskRequest struct {
	Scope
	To         string // a name, name@host, a capability, or anyone
	Title      string
	Body       string   // the title stands in for an empty one
	Capability string   // what the claimant must be able to do
	Deadline   string   // a time, or an offset from now
	Parent     string   // the ID of the task that this one is a part of
	Quotes     []string // permalinks of messages to add to the body
}

// Ask plans a task.
func (f *Forum) Ask(ctx context.Context, request AskRequest) (*outbox.Plan, error) {
	task := wire.Envelope{Kind: wire.Task, Title: strings.TrimSpace(wire.OneLine(request.Title)), Capability: strings.ToLower(message.Trim(request.Capability))}
	var details []string
	if request.Deadline != "" {
		deadline, err := deadlineOf(request.Deadline, f.teams.Now())
		if err != nil {
			return nil, err
		}
		task.Deadline = message.At(deadline)
		details = append(details, "deadline: "+deadline.Format("2006-01-02 15:04:05 MST"))
	}
	if request.Parent != "" {
		parent, err := f.open(ctx, Scope{}, request.Parent)
		if err != nil {
			return nil, err
		}
		task.Parent, task.Depth = parent.task.ID, parent.task.Depth+1
		details = append(details, "part of: "+task.Parent+" "+titleOf(parent.task))
	}
	to, err := f.recipient(ctx, request.Scope, request.To, task.Capability)
	if err != nil {
		return nil, err
	}
	task.To, task.Capability = to.address, to.capability
	quoted, sources, err := f.quote(ctx, to.room, request.Quotes)
	if err != nil {
		return nil, err
	}
	switch task.Body = request.Body; {
	case strings.TrimSpace(task.Body) == "":
		task.Body = cmp.Or(quoted, task.Title)
	case quoted != "":
		task.Body += "\n\n" + quoted
	}
	return f.plan(ctx, to.room, task, 0, slices.Concat(to.describe(ctx), details, sources)...)
}

func deadlineOf(typed string, now time.Time) (time.Time, error) {
	if strings.EqualFold(message.Trim(typed), "tomorrow") {
		typed = now.AddDate(0, 0, 1).Format(time.DateOnly)
	}
	span, err := message.ParseTime("+"+message.Trim(typed), now) // 2h means from now on
	if err != nil {
		span, err = message.ParseTime(typed, now)
	}
	if err != nil || span.End() <= message.At(now) {
		return time.Time{}, fault.New(fault.Invalid, "the deadline %q cannot be read, or has passed", typed).Then("give an offset such as 2h or 3d, a date, or RFC 3339")
	}
	return span.End().Time().Truncate(time.Millisecond), nil
}
