package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

func readTools() []tool {
	return []tool{
		defineRich(spec{name: "read_messages", description: "Read the newest messages of channels or DMs, or a thread. Names work directly, with no lookup first. " +
			"The cursor goes on to older messages."}, readMessages),
		define(spec{name: "search_messages", description: "Search Slack messages by words. Each result starts with CHANNEL/TS, which read_messages opens as a thread. " +
			"workspace can be all."}, searchMessages),
		define(spec{name: "catch_up", description: "What the user missed, in one call: unread DMs, mentions, threads, channels. Marks nothing read. workspace can be all."}, catchUp),
		define(spec{name: "user_activity", description: "What one person said or received, by conversation. Default: the last 7 days."}, userActivity),
		define(spec{name: "lookup", description: "List conversations, people, a channel's members, user groups, emoji, or who reacted to a message."}, lookup),
	}
}

func readMessages(ctx context.Context, c call, args struct {
	Target         several `json:"target" required:"true" doc:"#channel, @person, permalink, CHANNEL/TS (thread), glob, or several with commas"`
	Since          string  `json:"since" doc:"Date, ts or -7d; inclusive"`
	Until          string  `json:"until"`
	Threads        bool    `json:"threads" doc:"Nest replies"`
	From           string  `json:"from" doc:"Author"`
	IncludeDeleted bool    `json:"include_deleted"`
	Offline        bool    `json:"offline" doc:"Archive only"`
	paged
	inWorkspace
}) (*mcp.CallToolResult, error) {
	page, files, err := c.client.ReadWithFiles(ctx, workspace.ReadRequest{
		Workspace: args.Workspace, Targets: args.Target.targets(), Since: args.Since, Until: args.Until, From: args.From,
		Threads: args.Threads, Offline: args.Offline, IncludeDeleted: args.IncludeDeleted, Paging: args.paging(),
	})
	if err != nil {
		return nil, err
	}
	return withImages(view.MessagesWithFiles(page, files), files...), nil
}

func searchMessages(ctx context.Context, c call, args struct {
	Query          string `json:"query" required:"true" doc:"Words, \"phrase\", -not, OR, prefix*, in:#channel, from:@person, has:link|file|reaction, is:thread"`
	Since          string `json:"since" doc:"Date, ts or -7d; inclusive"`
	Until          string `json:"until"`
	Sort           string `json:"sort" enum:"relevance newest"`
	IncludeDeleted bool   `json:"include_deleted"`
	Offline        bool   `json:"offline" doc:"Archive only"`
	paged
	inWorkspace
}) (string, error) {
	return as(view.Results)(c.client.Search(ctx, workspace.SearchRequest{
		Workspace: args.Workspace, Query: args.Query, Since: args.Since, Until: args.Until, Sort: args.Sort,
		Offline: args.Offline, IncludeDeleted: args.IncludeDeleted, Paging: args.paging(),
	}))
}

func catchUp(ctx context.Context, c call, args struct {
	Saved bool `json:"saved" doc:"List saved-for-later instead"`
	paged
	inWorkspace
}) (string, error) {
	request := workspace.CatchUpRequest{Workspace: args.Workspace, Paging: args.paging()}
	if args.Saved {
		return as(view.Results)(c.client.Saved(ctx, request))
	}
	return as(view.Digest)(c.client.CatchUp(ctx, request))
}

func userActivity(ctx context.Context, c call, args struct {
	Person  string `json:"person" required:"true" doc:"Handle, name, email or me"`
	Since   string `json:"since" doc:"Date, ts or -7d; inclusive"`
	Until   string `json:"until"`
	Context int    `json:"context" doc:"Messages around each"`
	Threads bool   `json:"threads" doc:"Whole threads"`
	paged
	inWorkspace
}) (string, error) {
	return as(view.Messages)(c.client.Activity(ctx, workspace.ActivityRequest{
		Workspace: args.Workspace, Person: args.Person, Since: args.Since, Until: args.Until,
		Context: args.Context, Threads: args.Threads, Paging: args.paging(),
	}))
}

func lookup(ctx context.Context, c call, args struct {
	Kind       string  `json:"kind" required:"true" enum:"conversations people members groups emoji reactions"`
	Query      several `json:"query" doc:"A vague name or glob; people: names, emails or IDs with commas; members: a channel; reactions: a permalink"`
	Type       string  `json:"type" enum:"public private dm group_dm"`
	MinMembers int     `json:"min_members"`
	Unjoined   bool    `json:"unjoined" doc:"Also public channels the user is not in"`
	paged
	inWorkspace
}) (string, error) {
	return as(view.Listing)(c.client.Lookup(ctx, workspace.LookupRequest{
		Workspace: args.Workspace, Kind: args.Kind, Query: string(args.Query), Type: args.Type,
		MinMembers: args.MinMembers, Unjoined: args.Unjoined, Paging: args.paging(),
	}))
}
