package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/internal/outbox"
)

func writeTools() []tool {
	return []tool{
		defineWrite("post_message", adds, "Post, reply, DM or upload as the user. The user is shown a preview and asked to approve, so do not ask first.", planPost),
		defineWrite("edit_message", destroys, "Replace the text of the user's own message.", planEdit),
		defineWrite("delete_message", destroys, "Delete the user's own message.", planDelete),
		defineWrite("react", adds, "Add or remove a reaction.", planReaction),
		defineWrite("mark_read", adds, "Mark a conversation or thread as read.", planMark),
		defineWrite("create_conversation", adds, "Create a channel (name) or group DM (people).", planConversation),
		defineWrite("write_canvas", destroys, "Create a canvas (title, text) or edit one (canvas, text; appends by default).", planCanvas),
		defineWrite("write_list", destroys, "Create a Slack list (name, columns), rename it (list, name), add a record (list, fields) or update one (list, record, fields).", planList),
		defineRich(spec{
			name: confirmTool, effect: destroys, writes: true,
			description: "Ask the user to approve a pending write. Only when its result says to.",
		}, confirmWrite),
	}
}

// writing holds the arguments that every write takes.
type writing struct {
	DryRun bool `json:"dry_run" doc:"Only preview"`
	inWorkspace
}

func (w writing) isDryRun() bool { return w.DryRun }

// defineWrite makes a tool that plans a write and takes it through approval.
func defineWrite[Args interface{ isDryRun() bool }](
	name string, effect effect, description string, plan func(context.Context, *outbox.Box, Args) (*outbox.Plan, error),
) tool {
	return defineRich(spec{name: name, description: description, effect: effect, writes: true},
		func(ctx context.Context, c call, args Args) (*mcp.CallToolResult, error) {
			return c.write(ctx, args.isDryRun(), func(box *outbox.Box) (*outbox.Plan, error) { return plan(ctx, box, args) })
		})
}

// oneMessage is the argument of a write that changes a message.
type oneMessage struct {
	Target string `json:"target" required:"true" doc:"Permalink or CHANNEL/TS"`
}

func planPost(ctx context.Context, box *outbox.Box, args struct {
	Target    string   `json:"target" required:"true" doc:"#channel, @person, or to reply a permalink or CHANNEL/TS"`
	Text      string   `json:"text" doc:"Standard Markdown, not mrkdwn. @name and #channel become mentions. Long text is split"`
	Model     string   `json:"model" doc:"Your model's name, for the prefix that is added"`
	Files     []string `json:"files" doc:"Up to 10 paths, 100 MiB each"`
	Broadcast bool     `json:"broadcast" doc:"Reply also to the channel"`
	At        string   `json:"at" doc:"Schedule: a time, or +2h"`
	Draft     bool     `json:"draft" doc:"Save for the user to send"`
	writing
}) (*outbox.Plan, error) {
	return box.Post(ctx, outbox.Post{
		Workspace: args.Workspace, Target: args.Target, Text: args.Text, Author: outbox.Author{Model: args.Model},
		Files: args.Files, Broadcast: args.Broadcast, At: args.At, Draft: args.Draft,
	})
}

func planEdit(ctx context.Context, box *outbox.Box, args struct {
	oneMessage
	Text          string `json:"text" required:"true" doc:"The whole new text, in Markdown"`
	Model         string `json:"model"`
	AgentAuthored *bool  `json:"agent_authored" doc:"false: no prefix"`
	writing
}) (*outbox.Plan, error) {
	author := outbox.Author{Model: args.Model, NoPrefix: args.AgentAuthored != nil && !*args.AgentAuthored}
	return box.Edit(ctx, args.Workspace, args.Target, args.Text, author)
}

func planDelete(ctx context.Context, box *outbox.Box, args struct {
	oneMessage
	writing
}) (*outbox.Plan, error) {
	return box.Delete(ctx, args.Workspace, args.Target)
}

func planReaction(ctx context.Context, box *outbox.Box, args struct {
	oneMessage
	Emoji  string `json:"emoji" required:"true" doc:"Name, such as eyes"`
	Remove bool   `json:"remove"`
	writing
}) (*outbox.Plan, error) {
	return box.React(ctx, args.Workspace, args.Target, args.Emoji, args.Remove)
}

func planMark(ctx context.Context, box *outbox.Box, args struct {
	Target string `json:"target" required:"true" doc:"#channel, @person, or CHANNEL/TS for a thread"`
	writing
}) (*outbox.Plan, error) {
	return box.MarkRead(ctx, args.Workspace, args.Target)
}

func planConversation(ctx context.Context, box *outbox.Box, args struct {
	Name    string   `json:"name"`
	Private bool     `json:"private"`
	People  []string `json:"people"`
	writing
}) (*outbox.Plan, error) {
	return box.Create(ctx, outbox.Create{Workspace: args.Workspace, Name: args.Name, Private: args.Private, People: args.People})
}

func planCanvas(ctx context.Context, box *outbox.Box, args struct {
	Canvas  string `json:"canvas" doc:"ID or link"`
	Title   string `json:"title"`
	Target  string `json:"target" doc:"Channel of a new one"`
	Text    string `json:"text" doc:"Markdown"`
	Mode    string `json:"mode" enum:"append prepend replace"`
	Section string `json:"section" doc:"Words in the section to edit"`
	writing
}) (*outbox.Plan, error) {
	return box.Canvas(ctx, outbox.Canvas{
		Workspace: args.Workspace, ID: args.Canvas, Title: args.Title, Channel: args.Target, Text: args.Text, Mode: args.Mode, Section: args.Section,
	})
}

func planList(ctx context.Context, box *outbox.Box, args struct {
	List    string         `json:"list" doc:"ID or link"`
	Name    string         `json:"name"`
	Columns []string       `json:"columns" doc:"Such as Task, Due:date, Owner:user, State:select:A|B"`
	Record  string         `json:"record"`
	Fields  map[string]any `json:"fields" doc:"Values by column name"`
	writing
}) (*outbox.Plan, error) {
	return box.List(ctx, outbox.List{
		Workspace: args.Workspace, ID: args.List, Name: args.Name, Columns: args.Columns, Record: args.Record, Fields: args.Fields,
	})
}
