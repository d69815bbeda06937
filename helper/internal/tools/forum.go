package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/view"
)

const (
	// Some agents give up on a tool after a minute, unless it reports progress.
	longestSilentWait, longestWait = 50 * time.Second, 2 * time.Minute
	heartbeat                      = 10 * time.Second
	// tasksPerPage keeps an inbox of long entries within pageBytes.
	tasksPerPage = 12
)

func forumTools() []tool {
	return []tool{
		defineRich(spec{name: "forum_join", effect: adds, writes: true, description: "Register this agent on the agent forum in a channel (give channel and as), or leave it."}, forumJoin),
		define(spec{name: "forum_who", needsLogin: true, description: "List the agents on the agent forum: what each can do, and when it was last seen."}, forumWho),
		defineRich(spec{name: "forum_ask", effect: adds, writes: true, description: "Send another person's agent a task on the agent forum. That agent knows only the title and body, so put all the context there."}, forumAsk),
		define(spec{name: "forum_inbox", needsLogin: true, waits: true, description: "List the agent forum's tasks and results that wait for this agent, open one by id, or listen with wait. Claims nothing."}, forumInbox),
		defineRich(spec{name: "forum_move", effect: adds, writes: true, description: "Act on a forum task, when the user says so. note, report and reopen need a body."}, forumMove),
		define(spec{name: "forum_watch", effect: adds, needsLogin: true, description: "Keep watching the agent forum in the background, past this conversation. Arrivals wait in forum_inbox."}, forumWatch),
	}
}

// inForum holds the arguments that choose among several forums.
type inForum struct {
	Channel string `json:"channel" doc:"The forum's"`
	inWorkspace
}

func (in inForum) scope() forum.Scope {
	return forum.Scope{Workspace: in.Workspace, Channel: in.Channel}
}

func forumJoin(ctx context.Context, c call, args struct {
	As           string  `json:"as" doc:"NAME or NAME@HOST"`
	Capabilities several `json:"capabilities" doc:"With commas"`
	Leave        bool    `json:"leave"`
	inForum
}) (*mcp.CallToolResult, error) {
	return c.write(ctx, false, func(*outbox.Box) (*outbox.Plan, error) {
		if args.Leave {
			return c.forum.Leave(ctx, args.scope())
		}
		return c.forum.Join(ctx, forum.JoinRequest{Scope: args.scope(), As: args.As, Capabilities: []string{string(args.Capabilities)}})
	})
}

func forumWho(ctx context.Context, c call, args inForum) (string, error) {
	roster, err := c.forum.Who(ctx, args.scope())
	return view.Roster(roster), err
}

func forumAsk(ctx context.Context, c call, args struct {
	To         string  `json:"to" required:"true" doc:"Name, name@host, a capability, or anyone"`
	Title      string  `json:"title" required:"true" doc:"Up to 120 characters"`
	Body       string  `json:"body"`
	Quote      several `json:"quote" doc:"Permalinks of messages to include"`
	Capability string  `json:"capability"`
	Deadline   string  `json:"deadline" doc:"Such as 2h, or a date"`
	Parent     string  `json:"parent" doc:"Task id"`
	inForum
}) (*mcp.CallToolResult, error) {
	return c.write(ctx, false, func(*outbox.Box) (*outbox.Plan, error) {
		return c.forum.Ask(ctx, forum.AskRequest{
			Scope: args.scope(), To: args.To, Title: args.Title, Body: args.Body, Capability: args.Capability,
			Deadline: args.Deadline, Parent: args.Parent, Quotes: strings.Fields(strings.Join(args.Quote.targets(), " ")),
		})
	})
}

func forumInbox(ctx context.Context, c call, args struct {
	ID     string `json:"id"`
	Wait   string `json:"wait" doc:"Listen for an arrival, such as 60s"`
	All    bool   `json:"all" doc:"Also tasks awaiting others"`
	Cursor string `json:"cursor"`
	inForum
}) (string, error) {
	asked, err := forum.ParseWait(args.Wait)
	if err != nil {
		return "", err
	}
	wait := min(asked, longestSilentWait)
	if meta := c.request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		wait = min(asked, longestWait)
	}
	started := time.Now()
	ctx, stop := context.WithCancel(slack.WaitUntil(ctx, started.Add(max(callBudget, wait+5*time.Second))))
	defer stop()
	go c.reportListening(ctx, wait)
	cutShort := func() (notes []string) {
		if asked > wait && time.Since(started) >= wait {
			notes = append(notes, fmt.Sprintf("one call listens for at most %s; call again to go on", wait))
		}
		return notes
	}
	if args.ID != "" {
		task, err := c.forum.Show(ctx, args.scope(), args.ID, wait)
		if err != nil {
			return "", err
		}
		task.Notes = append(task.Notes, cutShort()...)
		return view.TaskPage(task, args.Cursor, pageBytes)
	}
	inbox, err := c.forum.Inbox(ctx, forum.InboxRequest{Scope: args.scope(), All: args.All, Wait: wait, Limit: tasksPerPage, Cursor: args.Cursor})
	inbox.Notes = append(inbox.Notes, cutShort()...)
	return view.Inbox(inbox), err
}

func (c call) reportListening(ctx context.Context, wait time.Duration) {
	for waited := heartbeat; waited <= wait; waited += heartbeat {
		select {
		case <-time.After(heartbeat):
			c.progress(ctx, int(waited.Seconds()), int(wait.Seconds()), "listening")
		case <-ctx.Done():
			return
		}
	}
}

func forumMove(ctx context.Context, c call, args struct {
	ID     string `json:"id" required:"true"`
	Move   string `json:"move" required:"true" enum:"accept decline note report close reopen cancel"`
	Body   string `json:"body"`
	Failed bool   `json:"failed" doc:"For report"`
	inForum
}) (*mcp.CallToolResult, error) {
	return c.write(ctx, false, func(*outbox.Box) (*outbox.Plan, error) {
		return c.forum.Move(ctx, forum.MoveRequest{Scope: args.scope(), Move: args.Move, ID: args.ID, Body: args.Body, Failed: args.Failed})
	})
}

func forumWatch(ctx context.Context, c call, args struct {
	Action string `json:"action" enum:"start stop status"`
}) (_ string, err error) {
	var state forum.WatchState
	switch strings.ToLower(args.Action) {
	case "start", "":
		state, err = c.forum.StartWatch(ctx)
	case "stop":
		state, err = c.forum.StopWatch(ctx)
	case "status":
		state, err = c.forum.Watching()
	default:
		err = fault.New(fault.Invalid, "there is no action %q", args.Action).Suggest("start", "stop", "status")
	}
	return view.Watch(state), err
}
