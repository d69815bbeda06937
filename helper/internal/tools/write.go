package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/internal/outbox"
)

func writeTools() []tool {
	return []tool{
		defineWrite("post_message", adds, "Post, reply, DM or upload as the user, who is asked to approve. Markdown; @name and #channel become mentions.", planPost),
		defineWrite("edit_message", destroys, "Replace the text of the user's own message.", planEdit),
		defineWrite("delete_message", destroys, "Delete the user's own message.", planDelete),
		defineWrite("react", adds, "Add or remove a reaction.", planReaction),
		defineWrite("mark_read", adds, "Mark a conversation or thread as read.", planMark),
		defineWrite("create_conversation", adds, "Create a channel (name) or group DM (people).", planConversation),
		defineWrite("write_canvas", destroys, "Create a canvas (title) or edit one (canvas).", planCanvas),
		defineWrite("write_list", destroys, "Create a list (name, columns), rename one, or add or update a record (fields).", planList),
		defineRich(spec{
			name: confirmTool, effect: destroys, writes: true,
			description: "Ask the user to approve a pending write. Only when its result says to.",
		}, confirmWrite),
	}
}

// writing holds the arguments that every write takes.
type writing struct {
	DryRun bool `json:"dry_run"`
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
	Text      string   `json:"text"`
	Model     string   `json:"model" doc:"Your name, for the prefix"`
	Files     []string `json:"files" doc:"Up to 10 paths, 100 MiB each"`
	Broadcast bool     `json:"broadcast" doc:"Reply also to the channel"`
	At        string   `json:"at" doc:"Schedule: a time, or +2h"`
	Draft     bool     `json:"draft"`
	writing
}) (*outbox.Plan, error) {
	return box.Post(ctx, outbox.Post{
		Workspace: args.Workspace, Target: args.Target, Text: args.Text, Author: outbox.Author{Model: args.Model},
		Files: args.Files, Broadcast: args.Broadcast, At: args.At, Draft: args.Draft,
	})
}

func planEdit(ctx context.Context, box *outbox.Box, args struct {
	oneMessage
	Text          string `json:"text" required:"true"`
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
	Emoji  string `json:"emoji" required:"true"`
	Remove bool   `json:"remove"`
	writing
}) (*outbox.Plan, error) {
	return box.React(ctx, args.Workspace, args.Target, args.Emoji, args.Remove)
}

func planMark(ctx context.Context, box *outbox.Box, args struct {
	Target string `json:"target" required:"true"`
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
	Columns []string       `json:"columns" doc:"Task, Due:date, State:select:A|B"`
	Record  string         `json:"record"`
	Fields  map[string]any `json:"fields" doc:"By column name"`
	writing
}) (*outbox.Plan, error) {
	return box.List(ctx, outbox.List{
		Workspace: args.Workspace, ID: args.List, Name: args.Name, Columns: args.Columns, Record: args.Record, Fields: args.Fields,
	})
}
