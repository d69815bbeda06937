package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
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
	if p.Destination = request.Name; request.Channel != "" {
		if err := p.locate(ctx, message.Target{ID: request.Channel}); err != nil {
			return nil, err
		}
		p.Verb += " " + request.Name + " on"
	}
	if p.Arguments, err = json.Marshal(request.Arguments); err != nil {
		return nil, err
	}
	if len(p.Arguments) > maxDocument {
		return nil, fault.New(fault.Invalid, "the arguments are longer than %d bytes", maxDocument)
	}
	p.Tool, p.Text, p.Fetches = request.Name, strings.Join(flattened("", request.Arguments), "\n"), true
	p.Links = markup.Addresses(p.Text)
	for _, ping := range rawPing().FindAllString(p.Text, -1) {
		p.Pings = append(p.Pings, markup.Text(ping, nil))
	}
	for _, name := range slices.Sorted(maps.Keys(massPings)) {
		if slices.Contains(p.Pings, name) {
			p.MassPings = append(p.MassPings, name)
		}
	}
	return p.finish(ctx)
}

// maxDocument is the most bytes of a canvas or of a tool's arguments. It is Slack's limit for the former.
const maxDocument = 1 << 20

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
