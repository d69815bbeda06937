package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Tool asks for a call of a tool on Slack's hosted MCP server.
type Tool struct {
	Workspace, Name string
	Arguments       map[string]any
	Channel         string // the conversation's ID, if the arguments name one
}

// Tool plans a call whose effect slackhand cannot know. So the preview gives
// every argument, and neither writes.auto nor writes.threads_only lets it pass.
func (b *Box) Tool(ctx context.Context, request Tool) (*Plan, error) {
	p, err := b.begin(request.Workspace, message.Target{}, ActionTool, "Call Slack's tool")
	if err != nil {
		return nil, err
	}
	p.Destination = request.Name
	if request.Channel != "" {
		if err := p.locate(ctx, message.Target{ID: request.Channel}); err != nil {
			return nil, err
		}
		p.Verb += " " + request.Name + " on"
	}
	if p.Arguments, err = json.Marshal(request.Arguments); err != nil {
		return nil, err
	}
	p.Tool = request.Name
	if err := p.setDocumentText(strings.Join(flattened("", request.Arguments), "\n")); err != nil {
		return nil, err
	}
	pings := slices.Compact(slices.Sorted(slices.Values(rawPing().FindAllString(p.Text, -1))))
	if len(pings) > maxNames {
		return nil, fault.New(fault.Invalid, "the arguments mention more than %d people", maxNames).Then("mention fewer")
	}
	for _, ping := range pings {
		name := markup.Text(ping, nil)
		if massPings[name] != "" {
			p.MassPings = append(p.MassPings, name)
		} else if id, _, _ := strings.Cut(strings.Trim(ping, "<@>"), "|"); message.IsPersonID(id) { // a label can lie
			name = "@" + cmp.Or(p.in.Directory.People(ctx, []string{id})[id].Name(), id)
		}
		p.Pings = append(p.Pings, name)
	}
	return p.finish(ctx)
}

// flattened gives each value as it is, since JSON's escapes would hide links and secrets.
func flattened(name string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, flattened(strings.TrimPrefix(name+"."+key, "."), value[key])...)
		}
	case []any:
		for i, item := range value {
			lines = append(lines, flattened(fmt.Sprintf("%s[%d]", name, i), item)...)
		}
	case float64:
		lines = flattened(name, strconv.FormatFloat(value, 'f', -1, 64))
	default:
		lines = []string{strings.ReplaceAll(fmt.Sprintf("%s: %v", name, value), "\n", "\n  ")}
	}
	return lines
}

func (s *sender) tool(ctx context.Context) error {
	text, failed, err := s.in.Slack.HostedCall(ctx, s.plan.Tool, s.plan.Arguments)
	switch {
	case slack.Unknown(err):
		return uncertain{err}
	case err == nil && failed:
		return fault.New(fault.Invalid, "%s failed: %s", s.plan.Tool, text)
	}
	s.outcome.Report = text
	return err
}
