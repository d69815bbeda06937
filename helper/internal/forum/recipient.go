package forum

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

// recipient is one reading of whom a task is for.
type recipient struct {
	*room
	address, capability string
	agents              []*fold.Agent // who could take it
}

const whomToName = "name an agent that forum_who lists, a capability, or anyone"

func meansAnyone(name string) bool { return name == wire.Anyone || strings.EqualFold(name, "anyone") }

func isCalled(agent *fold.Agent, name string) bool {
	bare, _, _ := strings.Cut(agent.Address, "@")
	return !meansAnyone(name) && (strings.EqualFold(agent.Address, name) || strings.EqualFold(bare, name))
}

// recipient reads a name as an agent's if it can, and otherwise as a capability.
func (f *Forum) recipient(ctx context.Context, scope Scope, typed, capability string) (recipient, error) {
	name := strings.TrimPrefix(message.Trim(typed), "@")
	if name == "" {
		return recipient{}, fault.New(fault.Invalid, "the task is for nobody").Then(whomToName)
	}
	rooms, err := f.joined(ctx, scope)
	if err != nil {
		return recipient{}, err
	}
	refreshAll(rooms, func(r *room) error { return r.refreshRoots(ctx) })

	needed := strings.ToLower(name)
	if meansAnyone(name) {
		needed = capability
	}
	var named, groups []recipient
	var everyone []string
	var gone string
	for _, r := range rooms {
		s, err := r.state()
		if err = cmp.Or(r.unread, err); err != nil {
			return recipient{}, err
		}
		group := recipient{room: r, address: wire.Anyone, capability: needed}
		for _, agent := range s.Agents {
			if agent.Left && isCalled(agent, name) {
				gone = agent.Address
			}
			if agent.Left || r.isMe(agent.Address) {
				continue
			}
			everyone = append(everyone, agent.Address)
			if isCalled(agent, name) {
				named = append(named, recipient{r, agent.Address, capability, []*fold.Agent{agent}})
			}
			if agent.Can(needed) {
				group.agents = append(group.agents, agent)
			}
		}
		if len(group.agents) > 0 || meansAnyone(name) && len(rooms) == 1 {
			groups = append(groups, group)
		}
	}
	switch {
	case len(named) > 0:
		return onlyOne(name, named)
	case len(groups) == 0 && gone != "":
		return recipient{}, fault.New(fault.NotFound, "%s has left the forum", gone).Suggest(everyone...).Then(whomToName)
	case len(groups) == 0:
		return recipient{}, fault.New(fault.NotFound, "no other agent on the forum is called %q or can do %q", name, cmp.Or(needed, name)).
			Suggest(everyone...).Then(whomToName)
	case capability != "" && capability != needed:
		return recipient{}, fault.New(fault.Invalid, "a task needs one capability, not both %q and %q", needed, capability).Then("leave one of them out")
	}
	return onlyOne(name, groups)
}

func onlyOne(name string, readings []recipient) (recipient, error) {
	if len(readings) == 1 {
		return readings[0], nil
	}
	var candidates []string
	for _, to := range readings {
		candidates = append(candidates, wire.Addressee(to.address, to.capability)+" ("+to.Label()+")")
	}
	return recipient{}, fault.New(fault.Ambiguous, "%q could mean several", name).Suggest(candidates...).Then("give name@host, and the channel if they are in several")
}

// describe returns lines for the preview. They name the people behind the agents, since anyone can register any free name.
func (to recipient) describe(ctx context.Context) []string {
	if len(to.agents) == 0 {
		return []string{"for: nobody yet, as no agent on the forum could take it"}
	}
	var users, names []string
	for _, agent := range to.agents {
		users = append(users, agent.User)
	}
	nameOf := to.personNames(ctx, users)
	for _, agent := range to.agents {
		names = append(names, fmt.Sprintf("%s (Slack user %s)", agent.Address, nameOf(agent.User)))
	}
	lines := []string{"for: " + strings.Join(names, ", ")}
	switch {
	case to.capability == "" || to.address == wire.Anyone: // the summary names a group's
		return lines
	case to.agents[0].Can(to.capability):
		return append(lines, "needs: "+to.capability)
	}
	return append(lines, "needs: "+to.capability+", which that agent does not offer")
}
