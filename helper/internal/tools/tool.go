package tools

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

// pageBytes keeps a result, with its heading and cursor, within what every agent shows whole.
const pageBytes = 9000

// effect is what a tool does to the world, which its annotations tell the client.
type effect int

const (
	reads    effect = iota // changes nothing that the user would notice
	adds                   // changes something, and destroys nothing
	destroys               // may replace or delete
)

// spec describes a tool.
type spec struct {
	name        string
	description string
	effect      effect
	// writes lists the tool only while there is a login and writes are not off.
	writes bool
	// needsLogin lists the tool only while there is a login.
	needsLogin bool
	// waits frees the tool from callBudget: it was asked to wait, and bounds itself.
	waits bool
	meta  map[string]any
}

// tool is one entry of the catalogue.
type tool struct {
	spec
	definition mcp.Tool
	handle     func(context.Context, call) (*mcp.CallToolResult, error)
}

// call is one request to a tool, and the server that received it.
type call struct {
	*Server
	request mcp.CallToolRequest
}

// define makes a tool that answers with text. Its schema comes from the fields of Args.
func define[Args any](s spec, run func(context.Context, call, Args) (string, error)) tool {
	return defineRich(s, func(ctx context.Context, c call, args Args) (*mcp.CallToolResult, error) {
		text, err := run(ctx, c, args)
		return mcp.NewToolResultText(text), err
	})
}

// defineRich makes a tool that builds its own result, for images and input requests.
func defineRich[Args any](s spec, run func(context.Context, call, Args) (*mcp.CallToolResult, error)) tool {
	schema, _ := json.Marshal(schemaOf[Args]()) // a schema is plain data
	definition := mcp.NewToolWithRawSchema(s.name, s.description, schema)
	// What is left out defaults to the most cautious value, and costs no tokens.
	switch s.effect {
	case reads:
		definition.Annotations.ReadOnlyHint = new(true)
	case adds:
		definition.Annotations.DestructiveHint = new(false)
	case destroys:
		definition.Annotations.DestructiveHint = new(true)
	}
	if s.meta != nil {
		definition.Meta = mcp.NewMetaFromMap(s.meta)
	}
	return tool{s, definition, func(ctx context.Context, c call) (*mcp.CallToolResult, error) {
		args, err := decodeArgs[Args](c.request.GetArguments())
		if err != nil {
			return nil, err
		}
		return run(ctx, c, args)
	}}
}

func failure(err error) *mcp.CallToolResult { return mcp.NewToolResultError(view.Failure(err)) }

// progress tells the client how far a long call has come, if it asked to be told.
func (c call) progress(ctx context.Context, done, total int, text string) {
	if meta := c.request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		report := map[string]any{"progressToken": meta.ProgressToken, "progress": done, "total": total, "message": text}
		_ = c.mcp.SendNotificationToClient(ctx, "notifications/progress", report) // a client that misses it loses nothing
	}
}

// inWorkspace is the argument that nearly every tool takes.
type inWorkspace struct {
	Workspace string `json:"workspace"`
}

// paged holds the arguments of a result that comes in pages.
type paged struct {
	Limit  int    `json:"limit"`
	Cursor string `json:"cursor"`
}

func (p paged) paging() workspace.Paging {
	return workspace.Paging{Limit: p.Limit, Cursor: p.Cursor, MaxBytes: pageBytes}
}

// as returns a function that prints an operation's result with the given view.
func as[Result any](asText func(Result) string) func(Result, error) (string, error) {
	return func(result Result, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return asText(result), nil
	}
}
