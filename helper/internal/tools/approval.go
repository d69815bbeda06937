package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"slackhand/helper/fault"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/view"
)

// approveField is the one question of the form. Codex accepts a form without fields unseen.
const approveField = "approve"

// confirmTool is the one tool that an agent's own dialog guards.
const confirmTool = "confirm_write"

func (s *Server) outbox() *outbox.Box { return s.forum.Box }

// write takes a plan through approval. With elicitation a tool runs twice, and
// its second run sends what the first one stored, without planning again.
func (c call) write(ctx context.Context, dryRun bool, plan func(*outbox.Box) (*outbox.Plan, error)) (*mcp.CallToolResult, error) {
	box, asks := c.outbox(), canElicit(ctx)
	if id := c.request.Params.RequestState; id != "" && asks {
		return outcomeResult(c.answered(ctx, box, id))
	}
	planned, err := plan(box)
	if err != nil {
		return nil, err
	}
	if dryRun {
		return mcp.NewToolResultText(view.DryRun(planned.Preview, pageBytes)), nil
	}
	outcome, err := box.Submit(ctx, planned)
	switch {
	case err != nil || outcome.State != outbox.Pending:
	case asks:
		return server.NewInputRequestBuilder(outcome.ID).Elicit(approveField, mcp.ElicitationParams{
			Message: outcome.Preview.String(),
			RequestedSchema: map[string]any{
				"type": "object", "required": []string{approveField},
				"properties": map[string]any{approveField: map[string]any{"type": "boolean", "title": "Do this in Slack, as you"}},
			},
		}).ToolResult(), nil
	case c.HostApproval && c.mcp.GetTool(confirmTool) != nil:
		return mcp.NewToolResultText(view.AwaitingHost(outcome)), nil
	}
	return outcomeResult(outcome, err)
}

func (c call) answered(ctx context.Context, box *outbox.Box, id string) (outbox.Outcome, error) {
	answer := server.ElicitationResponse(c.request.Params.InputResponses, approveField)
	client, _ := clientOf(ctx)
	switch {
	// A headless agent cancels, and Codex may decline, with nobody asked. The terminal remains.
	case answer == nil, answer.Action == mcp.ElicitationResponseActionCancel,
		answer.Action == mcp.ElicitationResponseActionDecline && strings.HasPrefix(client.Name, "codex"):
		plan, err := box.Pending(id)
		if err != nil {
			return outbox.Outcome{}, err
		}
		return plan.Outcome(), nil
	case answer.Action == mcp.ElicitationResponseActionAccept:
		if form, _ := answer.Content.(map[string]any); form[approveField] == true {
			return box.Approve(ctx, id, outbox.Human)
		}
	}
	return box.Decline(id)
}

func canElicit(ctx context.Context) bool {
	_, capabilities := clientOf(ctx)
	return capabilities.Elicitation != nil && (capabilities.Elicitation.Form != nil || capabilities.Elicitation.URL == nil)
}

// clientOf asks the request, which says since protocol 2026-07-28, or else the session.
func clientOf(ctx context.Context) (mcp.Implementation, mcp.ClientCapabilities) {
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientCapabilities != nil {
		return *cmp.Or(info.ClientInfo, &mcp.Implementation{}), *info.ClientCapabilities
	}
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		return session.GetClientInfo(), session.GetClientCapabilities()
	}
	return mcp.Implementation{}, mcp.ClientCapabilities{}
}

func confirmWrite(ctx context.Context, c call, args struct {
	ID    string `json:"id" required:"true"`
	Shown string `json:"shown" required:"true" doc:"The preview, verbatim"`
}) (*mcp.CallToolResult, error) {
	if !c.HostApproval {
		return nil, fault.New(fault.WriteDisabled, "not sent: this agent has no dialog before confirm_write, so calling it is no approval").
			Then("the user can run `slackhand approve %.20s` in a terminal of their own", args.ID)
	}
	return outcomeResult(c.outbox().Confirm(ctx, args.ID, args.Shown))
}

func outcomeResult(outcome outbox.Outcome, err error) (*mcp.CallToolResult, error) {
	if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(view.Outcome(outcome)), nil
}
