package forum

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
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
		task.Deadline, details = message.At(deadline), append(details, "deadline: "+deadline.Format("2006-01-02 15:04:05 MST"))
	}
	if request.Parent != "" {
		_, parent, err := f.find(ctx, Scope{}, request.Parent)
		if err != nil {
			return nil, err
		}
		task.Parent, task.Depth, details = parent.ID, parent.Depth+1, append(details, "part of: "+parent.ID+" "+parent.Title)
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
	return f.plan(ctx, to.room, task, 0, slices.Concat([]string{to.describe(ctx)}, details, sources)...)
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

// recipient is one reading of whom a task is for.
type recipient struct {
	*room
	address, capability string
	agents              []*fold.Agent // who could take it
}

func meansAnyone(name string) bool { return name == wire.Anyone || strings.EqualFold(name, "anyone") }

// recipient reads a name as an agent's if it can, and otherwise as a capability.
func (f *Forum) recipient(ctx context.Context, scope Scope, typed, capability string) (recipient, error) {
	rooms, err := f.joined(ctx, scope)
	if err != nil {
		return recipient{}, err
	}
	name := strings.TrimPrefix(message.Trim(typed), "@")
	var named, able []recipient
	var everyone []string
	for _, r := range rooms {
		s, err := r.refreshRoots(ctx)
		if err != nil {
			return recipient{}, err
		}
		group := recipient{room: r, address: wire.Anyone, capability: capability}
		if !meansAnyone(name) {
			group.capability = strings.ToLower(name)
		}
		for _, agent := range s.Agents {
			if agent.Left || r.isMe(agent.Address) {
				continue
			}
			everyone = append(everyone, agent.Address)
			if bare, _, _ := strings.Cut(agent.Address, "@"); !meansAnyone(name) && (strings.EqualFold(agent.Address, name) || strings.EqualFold(bare, name)) {
				named = append(named, recipient{r, agent.Address, capability, []*fold.Agent{agent}})
			}
			if name != "" && agent.Can(group.capability) && agent.Can(capability) {
				group.agents = append(group.agents, agent)
			}
		}
		if len(group.agents) > 0 || meansAnyone(name) && len(rooms) == 1 {
			able = append(able, group)
		}
	}
	if len(named) == 0 {
		named = able
	}
	switch len(named) {
	case 0:
		return recipient{}, fault.New(fault.NotFound, "no other agent on the forum is called %q or can do %q", name, cmp.Or(capability, name)).
			Suggest(everyone...).Then("name an agent that forum_who lists, a capability, or anyone")
	case 1:
		return named[0], nil
	}
	var candidates []string
	for _, to := range named {
		candidates = append(candidates, wire.Addressee(to.address, to.capability)+" ("+to.Label()+")")
	}
	return recipient{}, fault.New(fault.Ambiguous, "%q could mean several", name).Suggest(candidates...).Then("give name@host, and the channel if they are in several")
}

// describe names the people behind the agents, since anyone can register any free name.
func (to recipient) describe(ctx context.Context) string {
	if len(to.agents) == 0 {
		return "for: nobody yet, as no agent on the forum could take it"
	}
	var users, names []string
	for _, agent := range to.agents {
		users = append(users, agent.User)
	}
	nameOf := to.personNames(ctx, users)
	for _, agent := range to.agents {
		names = append(names, fmt.Sprintf("%s (Slack user %s)", agent.Address, nameOf(agent.User)))
	}
	return "for: " + strings.Join(names, ", ")
}
