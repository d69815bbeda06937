package tools

import (
	"context"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/internal/hosted"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/view"
)

// hostedTools are the cached tools of Slack's hosted server. None can take the name of one of ours.
func (s *Server) hostedTools() (tools []tool) {
	cached, _ := s.hosted.Cached() // `slackhand tools list` says why there are none
	for _, theirs := range cached.Tools {
		if !isOurs(theirs.Name) {
			tools = append(tools, hostedTool(theirs))
		}
	}
	return tools
}

// OwnNames returns the names of those of slackhand's own tools that a client is offered now.
func (s *Server) OwnNames() (names []string) {
	for _, t := range s.offered() {
		if isOurs(t.name) {
			names = append(names, t.name)
		}
	}
	return names
}

func isOurs(name string) bool {
	return slices.ContainsFunc(catalogue(), func(t tool) bool { return t.name == name })
}

func hostedTool(theirs hosted.Tool) tool {
	definition := mcp.NewToolWithRawSchema(theirs.Name, theirs.Description, theirs.Schema)
	definition.Annotations.ReadOnlyHint = new(theirs.ReadOnly)
	handle := func(ctx context.Context, c call) (*mcp.CallToolResult, error) {
		if !theirs.ReadOnly {
			return c.write(ctx, false, func(box *outbox.Box) (*outbox.Plan, error) {
				return c.hosted.Plan(ctx, box, theirs.Name, c.request.GetArguments())
			})
		}
		answer, err := c.hosted.Read(ctx, theirs.Name, c.request.GetArguments())
		result := mcp.NewToolResultText(view.HostedResult(answer))
		result.IsError = answer.Failed
		return result, err
	}
	return tool{spec{name: theirs.Name, description: theirs.Description, writes: !theirs.ReadOnly}, definition, handle}
}
