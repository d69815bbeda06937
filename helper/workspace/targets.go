package workspace

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

func (r ReadRequest) targets() []string { return message.SplitTargets(strings.Join(r.Targets, "\n")) }

// streamsOf resolves the targets to one stream for each conversation or thread.
// It passes over a target that names nothing readable, unless all do.
func (c *Client) streamsOf(ctx context.Context, request ReadRequest, reach *Reach) (streams []*stream, err error) {
	targets := request.targets()
	if len(targets) == 0 {
		return nil, fault.New(fault.Invalid, "there is nothing to read").Then("give a target, such as #general, @ana or a permalink")
	}
	var setbacks []setback
	seen := map[string]bool{}
	authors := map[string]author{}
	for _, text := range targets {
		own, err := c.streamsIn(ctx, text, request)
		if mayPass(err) {
			return nil, err
		} else if err != nil {
			setbacks = append(setbacks, setback{fmt.Sprintf("%.80s", text), err})
		}
		for _, s := range own {
			name := s.team.Account.Name
			if message.Trim(request.From) != "" && authors[name].isAnyone() {
				if authors[name], err = authorNamed(ctx, s.team, request.From); err != nil {
					return nil, err
				}
			}
			s.span, s.author = reach.Range, authors[name]
			if !seen[s.key] {
				seen[s.key], streams = true, append(streams, s)
			}
		}
	}
	if len(streams) == 0 {
		return nil, setbacks[0].err
	}
	reach.noteSetbacks("left out", setbacks)
	return streams, nil
}

func (c *Client) streamsIn(ctx context.Context, text string, request ReadRequest) (streams []*stream, err error) {
	target, err := parseTarget(text)
	if err != nil {
		return nil, err
	}
	t, err := c.teamOf(ctx, request.Workspace, target)
	if err != nil {
		return nil, err
	}
	t = offlineIf(request.Offline, t)
	conversations, err := t.ResolveAll(ctx, target)
	if err != nil {
		return nil, err
	}
	for _, conversation := range conversations {
		s := &stream{
			fetcher: fetcher{team: t, channel: conversation.ID, includeDeleted: request.IncludeDeleted},
			key:     url.QueryEscape(conversation.ID), conversation: conversation,
			thread: cmp.Or(target.Thread, target.Message), focus: target.Message, withReplies: request.Threads,
		}
		if s.thread != 0 {
			s.key += "/" + s.focus.String()
		}
		streams = append(streams, s)
	}
	return streams, nil
}

// teamOf opens the workspace that a target lies in. Where nothing names one, an
// ID that the default workspace does not know is sought in the others, so that
// a result from any of them can be opened as it is printed.
func (c *Client) teamOf(ctx context.Context, workspace string, target message.Target) (*team.Team, error) {
	chosen, err := c.teams.For(workspace, target)
	knowsTarget := func(t *team.Team) bool {
		_, known, _ := t.Archive.Conversation(ctx, target.ID)
		return known
	}
	if target.ID == "" || cmp.Or(message.Trim(workspace), c.teams.Default, target.Team) != "" {
		return chosen, err
	}
	if err == nil && (strings.Contains(target.Host, ".slack.com") || knowsTarget(chosen)) {
		return chosen, nil
	}
	all, _ := c.teams.All() // what the default one answers stands
	if i := slices.IndexFunc(all, knowsTarget); i >= 0 {
		return all[i], nil
	}
	return chosen, err
}

func parseTarget(text string) (message.Target, error) {
	target, err := message.ParseTarget(text)
	if err != nil {
		return target, fault.New(fault.Invalid, "%w", err).Then("give #name, @person, an ID, a permalink, or CONVERSATION/TS for a thread")
	}
	return target, nil
}
