package main

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/export/exporttest"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

// step is one thing to do, as a tool's arguments and as a command line.
type step struct {
	name, tool string
	request    func() (arguments, []string)
}

type arguments = map[string]any

func fixed(name, tool string, given arguments, commandLine string) step {
	return step{name, tool, func() (arguments, []string) { return given, strings.Fields(commandLine) }}
}

// on makes a step whose every run needs a new thing to work on, which replaces "$".
func on(thing func() string, s step) step {
	return step{s.name, s.tool, func() (arguments, []string) {
		given, args := s.request()
		value, filled := thing(), arguments{}
		for name, argument := range given {
			if filled[name] = argument; argument == "$" {
				filled[name] = value
			}
		}
		args[slices.Index(args, "$")] = value
		return filled, args
	}}
}

func (w *world) steps() []step {
	busiest := exporttest.ChannelID(0)
	name, person := w.sim.Conversation(busiest).Name, w.sim.Person(w.other).Handle
	root := slices.MaxFunc(w.sim.Messages(busiest), func(a, b message.Record) int { return a.ReplyCount - b.ReplyCount })
	thread := busiest + "/" + root.TS.String()
	file := func() string {
		id, _ := w.sim.Share(w.scratch, w.other, "notes", slacksim.File{Name: "notes.txt", Content: []byte(strings.Repeat("a line of notes\n", 200))})
		return id
	}
	task := func() string {
		return gjson.Get(w.run("forum", "ask", "anyone", "Task", "--body", "text", "--json"), "id").Str
	}
	return []step{
		fixed("status", "status", nil, "status"),
		fixed("workspaces", "workspaces", nil, "workspaces"),
		fixed("sync, idle", "sync", nil, "sync"),
		fixed("read", "read_messages", arguments{"target": name}, "read "+name),
		fixed("read, offline", "read_messages", arguments{"target": name, "offline": true}, "read --offline "+name),
		fixed("read a thread", "read_messages", arguments{"target": thread}, "read "+thread),
		fixed("read with threads", "read_messages", arguments{"target": name, "threads": true}, "read --threads "+name),
		fixed("read all channels", "read_messages", arguments{"target": "*"}, "read *"),
		fixed("search, rare", "search_messages", arguments{"query": exporttest.Rare}, "search "+exporttest.Rare),
		fixed("search, common", "search_messages", arguments{"query": "the"}, "search the"),
		fixed("search, filtered", "search_messages", arguments{"query": "the in:" + name + " from:" + person}, "search the in:"+name+" from:"+person),
		fixed("catch up", "catch_up", nil, "unread"),
		fixed("activity", "user_activity", arguments{"person": person, "since": "2023"}, "activity --since 2023 "+person),
		fixed("activity with context", "user_activity", arguments{"person": person, "since": "2023", "context": 2}, "activity --since 2023 --context 2 "+person),
		fixed("look up channels", "lookup", arguments{"kind": "conversations"}, "lookup conversations"),
		fixed("look up a person", "lookup", arguments{"kind": "people", "query": "extra7"}, "lookup people extra7"),
		fixed("look up members", "lookup", arguments{"kind": "members", "query": name}, "lookup members "+name),
		on(file, fixed("read a file", "read_file", arguments{"file": "$"}, "file $")),
		fixed("post", "post_message", arguments{"target": "scratch", "text": "hello"}, "post scratch hello"),
		on(w.ownMessage, fixed("edit", "edit_message", arguments{"target": "$", "text": "better"}, "edit $ better")),
		on(w.ownMessage, fixed("delete", "delete_message", arguments{"target": "$"}, "delete $")),
		on(w.ownMessage, fixed("react", "react", arguments{"target": "$", "emoji": "eyes"}, "react $ eyes")),
		fixed("mark read", "mark_read", arguments{"target": "scratch"}, "mark-read scratch"),
		fixed("write a canvas", "write_canvas", arguments{"target": "scratch", "title": "Notes", "text": "text"}, "canvas create Notes text --channel scratch"),
		// No conversation exists yet in which these two could be approved in advance.
		on(func() string { return w.fresh("new") }, fixed("plan a channel", "create_conversation", arguments{"name": "$", "dry_run": true}, "create $ --dry-run")),
		fixed("plan a list", "write_list", arguments{"name": "Tasks", "dry_run": true}, "list create Tasks --dry-run"),
		fixed("forum who", "forum_who", nil, "forum who"),
		fixed("forum ask", "forum_ask", arguments{"to": "anyone", "title": "Task", "body": "text"}, "forum ask anyone Task --body text"),
		on(task, fixed("forum move", "forum_move", arguments{"id": "$", "move": "cancel"}, "forum cancel $")),
		fixed("forum inbox", "forum_inbox", nil, "forum inbox"),
	}
}
