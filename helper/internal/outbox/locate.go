package outbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// maxGroupDM is how many others Slack takes into a group DM.
const maxGroupDM = 8

func (p *planner) locate(ctx context.Context, target message.Target) error {
	if len(target.People) > maxGroupDM+1 { // before each is looked up; one may be the user
		return wrongDMSize(len(target.People))
	}
	conversation, err := p.in.Resolve(ctx, target)
	mayOpen := p.Action == ActionPost || p.Action == ActionSchedule || p.Action == ActionDraft || p.Action == ActionCreate
	if fault.Is(err, fault.NotFound) && len(target.People) > 0 && target.Message == 0 && mayOpen {
		return p.newDM(ctx, target.People)
	} else if err != nil {
		return err
	}
	// Rules go by the name, and the preview by who can read: neither may be a day old.
	var meanwhile sync.WaitGroup
	id := conversation.ID
	meanwhile.Go(func() { p.subject, p.subjectErr = p.fetchSubject(ctx, id, target) })
	conversation, err = p.in.Directory.Refresh(ctx, id)
	meanwhile.Wait()
	if err != nil {
		return err
	}
	if target.Name != "" && !strings.EqualFold(target.Name, conversation.Name) {
		if conversation, err = p.in.Resolve(ctx, target); err != nil {
			return err
		}
		p.subject, p.subjectErr = p.fetchSubject(ctx, conversation.ID, target)
	}
	if conversation.Archived && p.Action != ActionMark {
		return fault.New(fault.Invalid, "%s is archived", p.in.Label(ctx, conversation)).Then("unarchive it in Slack, or write elsewhere")
	}
	p.Channel = conversation.ID
	p.describe(ctx, conversation)
	return nil
}

// fetchSubject gets the message that the target names, or for a read mark the newest one.
func (p *planner) fetchSubject(ctx context.Context, channel string, target message.Target) (message.Record, error) {
	switch {
	case target.Message != 0:
		return p.in.Message(ctx, channel, target.Message, target.Thread)
	case p.Action != ActionMark:
		return message.Record{}, nil
	}
	page, err := p.in.Slack.Messages(ctx, slack.PageRequest{Channel: channel, Limit: 2})
	if len(page.Records) == 0 {
		return message.Record{TS: message.At(p.in.Now())}, err
	}
	return page.Records[len(page.Records)-1], err
}

func (p *planner) newDM(ctx context.Context, names []string) error {
	for _, name := range names {
		person, err := p.in.Directory.Person(ctx, name)
		if err != nil {
			return err
		}
		if !slices.Contains(p.People, person.ID) && (person.ID != p.UserID || len(names) == 1) {
			p.People = append(p.People, person.ID)
		}
	}
	if len(p.People) == 0 || len(p.People) > maxGroupDM {
		return wrongDMSize(len(p.People))
	}
	p.describe(ctx, unopened(p.People))
	return nil
}

func wrongDMSize(people int) error {
	return fault.New(fault.Invalid, "a DM takes 1 to %d other people, not %d", maxGroupDM, people).Then("create a channel for more")
}

// describe also gives the full names in a DM, since anyone can take any display name.
func (p *planner) describe(ctx context.Context, conversation message.Conversation) {
	p.Destination, p.Outsiders = p.in.Label(ctx, conversation), conversation.External
	ids := p.in.Directory.Participants(ctx, conversation)
	people := p.in.Directory.People(ctx, ids)
	for _, id := range ids {
		person := people[id]
		p.Details = append(p.Details, fmt.Sprintf("with: %s (%s)", cmp.Or(person.RealName, person.Name()), cmp.Or(person.Email, id)))
		otherTeam := person.Team != "" && person.Team != p.TeamID && !p.in.Account.IsEnterprise()
		p.Outsiders = p.Outsiders || otherTeam || gjson.Get(person.Raw, "is_stranger").Bool()
	}
}

// onlyHere refuses a name that several workspaces have, unless the user has chosen a default.
func (p *planner) onlyHere(ctx context.Context, target message.Target) error {
	if p.box.Teams.Default != "" || strings.EqualFold(p.in.Config.DefaultWorkspace, p.Workspace) {
		return nil
	}
	all, err := p.box.Teams.All()
	if err != nil {
		return err
	}
	candidates := []string{p.Workspace}
	for _, other := range all {
		if other.Slack == nil || other.Account.Name == p.Workspace {
			continue
		}
		if len(target.People) > 0 {
			_, err = other.Directory.Person(ctx, target.People[0])
		} else {
			_, err = other.Directory.Channel(ctx, target.Name)
		}
		if !fault.Is(err, fault.NotFound, fault.AuthFailed) {
			candidates = append(candidates, other.Account.Name)
		}
	}
	if len(candidates) == 1 {
		return nil
	}
	return fault.New(fault.Ambiguous, "%s could be in several workspaces", p.Destination).Suggest(candidates...).
		Then("name the workspace; `slackhand workspaces use NAME` sets one for good")
}
