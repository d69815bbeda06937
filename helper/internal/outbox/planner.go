package outbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// planner builds one plan. It only reads from Slack.
type planner struct {
	*Plan
	box     *Box
	in      *team.Team
	scanner *scanner

	subject    message.Record // the message that the write is about
	subjectErr error
}

// begin starts a plan that lies in no conversation.
func (b *Box) begin(workspace string, target message.Target, action Action, verb string) (*planner, error) {
	in, err := b.Teams.For(workspace, target)
	if err != nil {
		return nil, err
	}
	if err := mayWrite(in); err != nil {
		return nil, err
	}
	scanner, err := b.newScanner(in)
	return &planner{box: b, in: in, scanner: scanner, Plan: &Plan{
		TeamID: in.Account.TeamID, UserID: in.Account.UserID,
		Preview: Preview{Action: action, Verb: verb, Workspace: in.Account.Name, As: cmp.Or(in.Account.UserName, in.Account.UserID)},
	}}, err
}

// beginAt starts a plan in the conversation that a target names.
func (b *Box) beginAt(ctx context.Context, workspace, typed string, action Action, verb string) (*planner, message.Target, error) {
	target, err := message.ParseTarget(typed)
	if err != nil {
		return nil, target, fault.New(fault.Invalid, "%w", err).Then("give #channel, @person, an ID, a permalink or CONVERSATION/TS")
	}
	p, err := b.begin(workspace, target, action, verb)
	if err != nil {
		return nil, target, err
	}
	if err := p.locate(ctx, target); err != nil {
		return nil, target, err
	}
	if workspace == "" && target.ID == "" && target.Host == "" {
		err = p.onlyHere(ctx, target)
	}
	return p, target, err
}

// finish applies the settings and looks for secrets. Every plan passes through it.
func (p *planner) finish(ctx context.Context) (*Plan, error) {
	auto, err := permit(ctx, p.in, p.Plan)
	if err != nil {
		return nil, err
	}
	found, err := p.scanner.text(strings.Join([]string{p.Source, p.Text, p.Notice, p.Destination, p.Verb}, "\n"))
	if err != nil {
		return nil, err
	}
	for _, kind := range found {
		if secret := kind + " in the text"; !slices.Contains(p.Secrets, secret) {
			p.Secrets = append(p.Secrets, secret)
		}
	}
	if p.Fetches {
		p.Links = append(p.Links, markup.Hosts(p.Text)...)
	}
	p.Destroys = p.scanner.redact(p.Destroys)
	p.Unattended = auto && len(p.Secrets) == 0
	return p.Plan, nil
}

// point makes the plan one about the message that the target names, and returns that with its text.
func (p *planner) point(ctx context.Context, target message.Target) (message.Record, message.Message, error) {
	if target.Message == 0 {
		return message.Record{}, message.Message{}, fault.New(fault.Invalid, "%s is a conversation, not a message", p.Destination).
			Then("give a permalink, or CONVERSATION/TS")
	}
	record := p.subject
	if p.subjectErr != nil {
		return record, message.Message{}, p.subjectErr
	}
	p.Message, p.Thread = record.TS, record.ThreadTS
	return record, p.in.Render(ctx, []message.Record{record})[0], nil
}

// quote adds a line that lets a person recognise the message.
func (p *planner) quote(label string, shown message.Message) {
	const length = 120
	p.Details = append(p.Details, fmt.Sprintf("%s: %s %s: %s", label, shown.TS, shown.UserName, excerpt(p.scanner.redact(shown.Text), length)))
}

func (p *planner) route(method string, args slack.Args) {
	p.Routes = append(p.Routes, Call{method, args})
}
