package outbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

const (
	// MaxText is the most characters of Markdown in one write.
	MaxText = 100_000
	// maxNames bounds the lookups that one text can cause.
	maxNames = 50
)

// compose converts the text and finishes the plan. Links that nobody will look
// at, where Slack cannot be told not to fetch them, go in a form that it does not.
func (p *planner) compose(ctx context.Context, text string, author Author) (*Plan, error) {
	if length := utf8.RuneCountInString(text); length > MaxText {
		return nil, fault.New(fault.Invalid, "the text has %d characters, and the limit is %d", length, MaxText).Then("upload it as a file")
	}
	// Before any name in it is looked up, which would send that to Slack.
	if _, err := p.scanner.text(text); err != nil {
		return nil, err
	}
	prefix, text, err := author.prefix(p.in.Config.Writes.Prefix, text)
	if err != nil {
		return nil, err
	}
	options := markup.Options{Resolve: p.resolver(ctx), MassPings: true, Prefix: prefix, LastAsText: len(p.Files) > 0}
	composed, err := markup.Compose(text, options)
	if err != nil {
		return nil, err
	}
	if len(composed.Parts) == 0 && len(p.Files) == 0 {
		return nil, fault.New(fault.Invalid, "the text is empty").Then("give the text, in Markdown")
	}
	p.Source = text
	p.setText(composed)
	if _, err := p.finish(ctx); err != nil {
		return nil, err
	}
	if p.Unattended && p.Fetches {
		options.InertLinks, options.Resolve = true, p.resolver(ctx)
		if composed, err = markup.Compose(text, options); err != nil {
			return nil, err
		}
		p.setText(composed)
		p.Fetches = false
	}
	if len(p.Parts) > 1 {
		p.Details = append(p.Details, fmt.Sprintf("in %d messages", len(p.Parts)))
	}
	return p.Plan, nil
}

func (p *planner) setText(composed markup.Composed) {
	var texts []string
	for _, part := range composed.Parts {
		texts = append(texts, part.Markdown)
	}
	p.Parts, p.Text, p.Links = composed.Parts, strings.Join(texts, "\n\n"), composed.Links
	p.setMentions(composed)
}

func (p *planner) setMentions(composed markup.Composed) {
	p.Pings, p.MassPings, p.Unresolved = nil, nil, composed.Unresolved
	for _, ping := range composed.Pings {
		p.ping(ping.Kind, ping.Name)
	}
}

func (p *planner) ping(kind markup.MentionKind, name string) {
	switch name = "@" + name; kind {
	case markup.Broadcast:
		p.MassPings = append(p.MassPings, name)
	case markup.Group:
		name += " (a user group)"
	}
	p.Pings = append(p.Pings, name)
}

func (p *planner) resolver(ctx context.Context) func(string) (markup.Mention, error) {
	asked := 0
	return func(typed string) (markup.Mention, error) {
		if asked++; asked > maxNames {
			return markup.Mention{}, fault.New(fault.Invalid, "the text has more than %d different @names and #names", maxNames).
				Then("put those that are not mentions in backticks")
		}
		lookUp := p.mentionedPerson
		if typed[0] == '#' {
			lookUp = p.mentionedChannel
		}
		mention, err := lookUp(ctx, typed[1:])
		if fault.Is(err, fault.NotFound) {
			return markup.Mention{}, nil
		}
		return mention, err
	}
}

func (p *planner) mentionedChannel(ctx context.Context, name string) (markup.Mention, error) {
	lookUp := p.in.Directory.Channel
	if message.IsConversationID(name) {
		lookUp = p.in.Directory.Conversation
	}
	channel, err := lookUp(ctx, name)
	return markup.Mention{Kind: markup.Conversation, ID: channel.ID, Name: channel.Name}, err
}

func (p *planner) mentionedPerson(ctx context.Context, name string) (markup.Mention, error) {
	if strings.EqualFold(name, "me") {
		return markup.Mention{}, nil
	}
	groups, _ := p.in.Directory.Groups(ctx) // a login that may not list them can still mention people
	at := slices.IndexFunc(groups, func(group message.Group) bool { return strings.EqualFold(group.Handle, name) || group.ID == name })
	person, err := p.in.Directory.Person(ctx, name)
	switch {
	case at < 0:
		return markup.Mention{Kind: markup.Person, ID: person.ID, Name: person.Name()}, err
	case err == nil && strings.EqualFold(person.Name(), name):
		return markup.Mention{}, fault.New(fault.Ambiguous, "@%s is both a person and a user group", name).
			Suggest("@"+person.ID, "@"+groups[at].ID).Then("give one by its ID")
	}
	return markup.Mention{Kind: markup.Group, ID: groups[at].ID, Name: groups[at].Handle}, nil
}
