package outbox

import (
	"cmp"
	"context"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Create asks for a channel with a Name, or a DM or group DM with People.
type Create struct {
	Workspace, Name string
	Private         bool
	People          []string
}

var channelName = plaintext.Pattern(`^[\p{Ll}\p{Lo}\p{Lm}\pM\pN_-]+$`)

// Create plans a new conversation.
func (b *Box) Create(ctx context.Context, request Create) (*Plan, error) {
	const longestName = 80
	name := strings.Join(strings.Fields(strings.ToLower(strings.TrimPrefix(message.Trim(request.Name), "#"))), "-")
	if (name == "") == (len(request.People) == 0) {
		return nil, fault.New(fault.Invalid, "a new conversation needs either a name or people").Then("give one name, such as incident-42, for a channel, or people such as @ana for a group DM")
	}
	if name == "" {
		p, _, err := b.beginAt(ctx, request.Workspace, "@"+strings.Join(request.People, ",@"), ActionCreate, "Open a DM with")
		if err != nil {
			return nil, err
		}
		return p.finish(ctx)
	}
	if !channelName().MatchString(name) || len([]rune(name)) > longestName {
		return nil, fault.New(fault.Invalid, "%.100q cannot be the name of a channel", request.Name).
			Then("use up to %d letters, digits, hyphens and underscores", longestName)
	}
	verb := "Create the public channel"
	if request.Private {
		verb = "Create the private channel"
	}
	p, err := b.begin(request.Workspace, message.Target{}, ActionCreate, verb)
	if err != nil {
		return nil, err
	}
	p.Destination = "#" + name
	p.route("conversations.create", slack.Args{"name": name, "is_private": request.Private})
	if _, err := p.finish(ctx); err != nil { // before the name is looked up, which sends it to Slack
		return nil, err
	}
	if holder, err := p.in.Directory.Channel(ctx, name); err == nil {
		if holder, err = p.in.Directory.Refresh(ctx, holder.ID); err == nil && holder.Name == name {
			return nil, fault.New(fault.Invalid, "#%s exists already", name).Then("write to it, or choose another name")
		}
	}
	return p.Plan, nil
}

func (s *sender) create(ctx context.Context) error {
	create := s.open
	if len(s.plan.Routes) > 0 {
		create = s.createChannel
	}
	err := create(ctx)
	if err == nil {
		s.outcome.Permalink = s.in.URL() + "/archives/" + s.outcome.Channel
	}
	return err
}

func (s *sender) createChannel(ctx context.Context) error {
	answer, failure := s.follow(ctx)
	id := answer.Get("channel.id").Str
	// The name was free when the plan was made, and who creates a channel is in it.
	err := settle(failure, func(ctx context.Context) (bool, error) {
		if err := s.in.Directory.ExpireJoined(ctx); err != nil {
			return false, err
		}
		joined, err := s.in.Directory.Joined(ctx)
		for _, channel := range joined {
			if "#"+channel.Name == s.plan.Destination {
				id = channel.ID
			}
		}
		return id != "", err
	})
	if err != nil {
		return failure // an old list stands in for one that cannot be fetched, so absence proves nothing
	}
	s.joined(ctx, id)
	return nil
}

// open makes the DM of a plan that has none yet. Nobody sees one until it holds a message.
func (s *sender) open(ctx context.Context) error {
	if s.plan.Channel != "" {
		return nil
	}
	answer, err := s.in.Slack.Call(ctx, "conversations.open", slack.Args{"users": strings.Join(s.plan.People, ",")})
	if err == nil {
		s.joined(ctx, answer.Get("channel.id").Str)
	}
	return err
}

func (s *sender) joined(ctx context.Context, channel string) {
	s.outcome.Channel = channel
	_, err := s.in.Directory.Refresh(ctx, channel)
	s.outcome.note("its name may take a while to be found", cmp.Or(err, s.in.Directory.ExpireJoined(ctx)))
}
