package e2e

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
)

var update = flag.Bool("update", false, "write the table in docs/login-abilities.md anew")

// scene is a workspace with something in it for every operation.
type scene struct {
	sim                     *slacksim.Workspace
	agent                   agent
	me, ana, ops            string
	root, own               string // targets
	file, canvas, list, job string
}

// ability is one operation, and the words that show that it worked.
type ability struct {
	name, tool string
	given      arguments
	// want is sought in the answer, and then in what shows says of the simulator.
	want  string
	shows func() any
}

func (s *scene) abilities() []ability {
	channel := func() any { return s.sim.Messages(s.ops) }
	drafts := func() any { return s.sim.Drafts() }
	return []ability{
		{"Catch up", "catch_up", nil, "ana: a question", nil},
		{"List saved messages", "catch_up", arguments{"saved": true}, "a question", nil},
		{"Search before any sync", "search_messages", arguments{"query": "answer"}, "ana: an answer", nil},
		{"Follow a person before any sync", "user_activity", arguments{"person": "ana"}, "ana: an answer", nil},
		{"Read a channel", "read_messages", arguments{"target": "operations"}, "ana: a question", nil},
		{"Read a thread", "read_messages", arguments{"target": s.root}, "ana: an answer", nil},
		{"Read a DM", "read_messages", arguments{"target": "@ana"}, "ana: in private", nil},
		{"Read a channel without joining", "read_messages", arguments{"target": "elsewhere"}, "ana: far away", nil},
		{"List conversations", "lookup", arguments{"kind": "conversations"}, "#operations", nil},
		{"Find a person", "lookup", arguments{"kind": "people", "query": "ana@example.com"}, "@ana", nil},
		{"List members", "lookup", arguments{"kind": "members", "query": "operations"}, "@ana", nil},
		{"List user groups", "lookup", arguments{"kind": "groups"}, "@oncall", nil},
		{"List emoji", "lookup", arguments{"kind": "emoji"}, ":shipit:", nil},
		{"List reactions", "lookup", arguments{"kind": "reactions", "query": s.root}, ":eyes: ×1 ana", nil},
		{"Read a file", "read_file", arguments{"file": s.file}, "in a file", nil},
		{"Read a canvas", "read_file", arguments{"file": s.canvas}, "on a canvas", nil},
		{"Read a list", "read_file", arguments{"file": s.list}, "on a list", nil},
		{"Sync", "sync", nil, "acme", nil},
		{"Search the archive", "search_messages", arguments{"query": "unseen", "offline": true}, "ana: unseen so far", nil},

		{"Mark a channel read", "mark_read", arguments{"target": "operations"}, "true", func() any { return s.sim.LastRead(s.ops, s.me) > s.sim.Messages(s.ops)[0].TS }},
		{"Mark a thread read", "mark_read", arguments{"target": s.root}, "subscriptions.thread.mark", func() any { return s.sim.Writes() }},
		{"Post", "post_message", arguments{"target": "operations", "text": "posted"}, "posted", channel},
		{"Reply, also to the channel", "post_message", arguments{"target": s.root, "text": "replied", "broadcast": true}, "thread_broadcast", channel},
		{"Start a DM", "post_message", arguments{"target": "@bob", "text": "hello bob"}, "chat.postMessage", func() any { return s.sim.Writes() }},
		{"Schedule", "post_message", arguments{"target": "operations", "text": "scheduled", "at": "+2h"}, "scheduled", drafts},
		{"Save a draft", "post_message", arguments{"target": "operations", "text": "drafted", "draft": true}, "drafted", drafts},
		{"Upload", "post_message", arguments{"target": "operations", "files": []string{"logins_test.go"}}, "logins_test.go", channel},
		{"React", "react", arguments{"target": s.root, "emoji": "tada"}, "tada", channel},
		{"Edit", "edit_message", arguments{"target": s.own, "text": "reworded"}, "reworded", channel},
		{"Delete", "delete_message", arguments{"target": s.own}, "false", func() any { return strings.Contains(fmt.Sprint(channel()), "reworded") }},
		{"Create a channel", "create_conversation", arguments{"name": "created"}, "created", func() any { return s.sim.Conversations() }},
		{"Create a group DM", "create_conversation", arguments{"people": []string{"ana", "bob"}}, "group_dm", func() any { return s.sim.Conversations() }},
		{"Create a canvas", "write_canvas", arguments{"title": "New", "text": "fresh", "target": "operations"}, "/docs/", nil},
		{"Edit a canvas", "write_canvas", arguments{"canvas": s.canvas, "text": "appended"}, "appended", func() any { return s.sim.Canvas(s.canvas) }},
		{"Create a list", "write_list", arguments{"name": "New", "columns": []string{"Task"}}, "/lists/", nil},
		{"Add to a list", "write_list", arguments{"list": s.list, "fields": arguments{"Task": "added"}}, "added", func() any { return s.sim.List(s.list) }},

		{"Forum: join", "forum_join", arguments{"channel": "agent-hub", "as": "max@desk"}, "is on the forum", nil},
		{"Forum: who", "forum_who", nil, "ana@laptop", nil},
		{"Forum: inbox", "forum_inbox", nil, "A job", nil},
		{"Forum: move", "forum_move", arguments{"id": s.job, "move": "accept"}, "max@desk", nil},
		{"Forum: ask", "forum_ask", arguments{"to": "ana", "title": "Another", "body": strings.Repeat("long ", 2000)}, "ana@laptop", nil},
		{"Forum: watch", "forum_watch", arguments{"action": "status"}, "watch", nil},
	}
}

func newScene(t *testing.T, kind string) *scene {
	sim := slacksim.StartWith(t, slacksim.Options{Enterprise: kind == "Enterprise session"})
	s := &scene{sim: sim, me: sim.AddPerson("max"), ana: sim.AddPerson("ana")}
	credentials := sim.Session(s.me)
	switch kind {
	case "OAuth token":
		credentials = sim.UserToken(s.me)
	case "Bot token":
		s.me = sim.AddBot("robot")
		credentials = sim.BotToken(s.me)
	}
	s.ops = sim.AddChannel("operations", s.me, s.ana, sim.AddPerson("bob"))
	sim.AddChannel("agent-hub", s.me, s.ana)
	s.own = s.ops + "/" + sim.Post(s.ops, s.me, "mine").String()
	root := sim.Post(s.ops, s.ana, "a question")
	s.root = s.ops + "/" + root.String()
	sim.Reply(s.ops, root, s.ana, "an answer")
	sim.React(s.ops, root, s.ana, "eyes")
	sim.Save(s.ops, root, s.me)
	sim.Post(sim.AddDM(s.me, s.ana), s.ana, "in private")
	sim.Post(sim.AddChannel("elsewhere", s.ana), s.ana, "far away")
	quiet := sim.AddChannel("quiet", s.me, s.ana)
	sim.MarkRead(quiet, s.me, sim.PostAt(sim.Now().AddDate(0, 0, -30), quiet, s.ana, "unseen so far"))
	sim.AddGroup("oncall", s.ana)
	sim.AddEmoji("shipit", "alias:squirrel")
	s.file, _ = sim.Share(s.ops, s.ana, "", slacksim.File{Name: "notes.txt", Content: []byte("in a file")})
	s.canvas = sim.AddCanvas(s.ops, s.me, "Plan", "on a canvas")
	s.list = sim.AddList(slacksim.List{Title: "Tasks", User: s.me, Channel: s.ops, Columns: []slacksim.Column{{Name: "Task"}}, Rows: [][]string{{"on a list"}}})

	ana := newUser(t, sim)
	ana.paste(sim.UserToken(s.ana))
	ana.trustTheForum()
	ana.run("forum", "join", "agent-hub", "--as", "ana@laptop")
	s.job = gjson.Get(ana.run("forum", "ask", "anyone", "A job", "--body", "please", "--json"), "id").Str

	u := newUser(t, sim)
	u.run("config", "set", "archive.auto_sync", "false")
	u.run("config", "set", "slack.calls_per_minute", "6000")
	u.paste(credentials, "--allow-enterprise")
	s.agent = u.agent("--approval", "host")
	return s
}

var pendingPlan = regexp.MustCompile(`(?s)^pending: .*? id=(\w+)\n(.*)\nNext: `)

// try approves what needs it, as an agent's dialog would. What a login cannot do must say why.
func (s *scene) try(t *testing.T, a ability) string {
	s.sim.ResetCalls()
	answer, err := s.agent.Call(a.tool, a.given)
	if plan := pendingPlan.FindStringSubmatch(answer); plan != nil {
		answer, err = s.agent.Call("confirm_write", arguments{"id": plan[1], "shown": plan[2]})
	}
	evidence := answer
	if a.shows != nil {
		evidence = fmt.Sprint(a.shows())
	}
	if err == nil && strings.Contains(evidence, a.want) {
		return "yes"
	}
	if t.Logf("%s: %s", a.name, answer); !strings.Contains(answer, "\nnext: ") && !strings.Contains(answer, "\nnote: ") {
		t.Errorf("%s failed without saying why", a.name)
	}
	return "no"
}

func TestEveryOperationUnderEveryLogin(t *testing.T) {
	logins := []string{"Browser session", "Enterprise session", "OAuth token", "Bot token"}
	rows := [][]string{append([]string{"Operation"}, logins...), slices.Repeat([]string{"---"}, len(logins)+1)}
	for _, kind := range logins {
		t.Run(kind, func(t *testing.T) {
			s := newScene(t, kind)
			for i, a := range s.abilities() {
				if len(rows) == i+2 {
					rows = append(rows, []string{a.name})
				}
				rows[i+2] = append(rows[i+2], s.try(t, a))
			}
		})
	}
	const path = "../../docs/login-abilities.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	current, _, _ := strings.Cut(string(page), "| Operation")
	for _, row := range rows {
		current += "| " + strings.Join(row, " | ") + " |\n"
	}
	if *update {
		if err := os.WriteFile(path, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(page), current); diff != "" {
		t.Errorf("a login can do more or less than the manual says (-manual +found):\n%s", diff)
	}
}
