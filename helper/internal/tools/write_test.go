package tools

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

// written is how the result of a write that was made starts.
const written = "(sent|done): "

type writeCall struct {
	tool string
	args map[string]any
}

// writeBench is a workspace with something for each write to act on.
type writeBench struct {
	*testing.T
	sim   *slacksim.Workspace
	home  *teamtest.Home
	file  string
	calls []writeCall
}

func newWriteBench(t *testing.T) *writeBench {
	type args = map[string]any
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	ops := sim.AddChannel("ops", ana, sim.AddPerson("bob"), sim.AddPerson("eve"))
	mine := func() string { return "#ops/" + sim.Post(ops, ana, "mine").String() }
	canvas, list := sim.AddCanvas(ops, ana, "Notes", "text"), sim.AddList(slacksim.List{Title: "Bugs", User: ana, Columns: []slacksim.Column{{Name: "Title"}}})
	b := &writeBench{T: t, sim: sim, home: teamtest.SignedIn(t, sim, ana, account.Session), file: filepath.Join(t.TempDir(), "trace.txt")}
	b.save(b.file, "trace")
	b.calls = []writeCall{
		{"post_message", args{"target": "#ops", "text": "hello"}},
		{"post_message", args{"target": "@bob", "text": "hello"}},
		{"post_message", args{"target": mine(), "text": "hello", "broadcast": true}},
		{"post_message", args{"target": "#ops", "text": "hello", "at": "+30d"}},
		{"post_message", args{"target": mine(), "text": "hello", "draft": true}},
		{"post_message", args{"target": "#ops", "files": b.file}},
		{"edit_message", args{"target": mine(), "text": "hello", "agent_authored": false}},
		{"delete_message", args{"target": mine()}},
		{"react", args{"target": mine(), "emoji": "eyes"}},
		{"mark_read", args{"target": "#ops"}},
		{"create_conversation", args{"name": "new"}},
		{"create_conversation", args{"people": []string{"bob", "eve"}}},
		{"write_canvas", args{"title": "New", "text": "hello"}},
		{"write_canvas", args{"canvas": canvas, "text": "hello", "mode": "replace"}},
		{"write_list", args{"name": "New"}},
		{"write_list", args{"list": list, "fields": args{"Title": "hello"}}},
	}
	for _, listed := range writeTools() {
		if listed.name != confirmTool && !slices.ContainsFunc(b.calls, func(c writeCall) bool { return c.tool == listed.name }) {
			t.Fatalf("%s is not walked", listed.name)
		}
	}
	return b
}

func (b *writeBench) save(path, content string) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.Fatal(err)
	}
}

func (b *writeBench) connect(options Options, clientOptions ...client.ClientOption) *client.Client {
	in, requests := io.Pipe()
	answers, out := io.Pipe()
	ended := make(chan error)
	go func() { ended <- NewServer(b.home.Registry, options).ServeStdio(b.Context(), in, out, io.Discard) }()
	agent := client.NewClient(transport.NewIO(answers, requests, io.NopCloser(strings.NewReader(""))), clientOptions...)
	b.Cleanup(func() {
		_, _ = agent.Close(), out.Close()
		<-ended
	})
	if err := agent.Start(b.Context()); err != nil {
		b.Fatal(err)
	}
	if _, err := agent.Initialize(b.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "test", Version: "1"}}}); err != nil {
		b.Fatal(err)
	}
	return agent
}

// expect makes a call, and checks how its result starts and that Slack got a write only if that says sent.
func (b *writeBench) expect(agent *client.Client, c writeCall, start string) string {
	b.Helper()
	before := len(b.sim.Writes())
	result, err := agent.CallTool(b.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: c.tool, Arguments: c.args}})
	if err != nil {
		b.Fatal(c, err)
	}
	text := mcp.GetTextFromContent(result.Content[0])
	if wrote := len(b.sim.Writes()) > before; !regexp.MustCompile("^"+start).MatchString(text) || wrote != (start == written) {
		b.Fatalf("%v: want %q, wrote: %v, got %s", c, start, wrote, text)
	}
	return text
}

func (c writeCall) with(name string, value any) writeCall {
	c.args = maps.Clone(c.args)
	c.args[name] = value
	return c
}

var pendingWrite = regexp.MustCompile(`(?s)^pending: [^\n]* id=(\w+)\n(.*)\nNext: `)

func confirmation(pending string) writeCall {
	parts := pendingWrite.FindStringSubmatch(pending)
	return writeCall{confirmTool, map[string]any{"id": parts[1], "shown": parts[2]}}
}

func TestAModelCannotApproveItsOwnWrite(t *testing.T) {
	b := newWriteBench(t)
	agent := b.connect(Options{})
	for _, c := range b.calls {
		b.expect(agent, c.with("dry_run", true), "dry run")
		b.expect(agent, c.with("confirm", true), "invalid")
		pending := b.expect(agent, c, "pending")
		if !strings.Contains(pending, "`slackhand approve ") {
			t.Errorf("no way to approve in %s", pending)
		}
		b.expect(agent, confirmation(pending), "write_disabled")
	}
}

func TestEveryWriteThroughTheHostsDialog(t *testing.T) {
	b := newWriteBench(t)
	agent := b.connect(Options{HostApproval: true})
	for _, c := range b.calls {
		plan := func() writeCall { return confirmation(b.expect(agent, c, "pending")) }
		late := plan()
		b.sim.Advance(outbox.Lifetime + time.Second)
		b.expect(agent, late, "not_found: not sent")

		altered := plan()
		path := filepath.Join(b.home.Paths.State, "outbox", "pending", altered.args["id"].(string)+".json")
		stored, _ := os.ReadFile(path)
		b.save(path, strings.ReplaceAll(string(stored), "hello", "other")+" ")
		b.expect(agent, altered, "invalid: not sent")

		if c.args["files"] != nil {
			stale := plan()
			b.save(b.file, "changed")
			b.expect(agent, stale, "invalid: not sent")
		}
		approved := plan()
		b.expect(agent, approved.with("shown", "#random: something else"), "invalid: not sent")
		b.expect(agent, approved, written)
		b.expect(agent, approved, "not_found")
	}
}

// formFiller answers each form in the same way.
type formFiller struct {
	answer mcp.ElicitationResponse
	saw    string
}

func (p *formFiller) Elicit(_ context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	p.saw = request.Params.Message
	return &mcp.ElicitationResult{ElicitationResponse: p.answer}, nil
}

func TestEveryWriteThroughElicitation(t *testing.T) {
	for name, era := range map[string]client.ClientOption{"2025": client.WithProtocolVersion("2025-11-25"), "2026": client.WithProtocolVersion("2026-07-28")} {
		t.Run(name, func(t *testing.T) {
			b, user := newWriteBench(t), &formFiller{}
			agent := b.connect(Options{}, era, client.WithElicitationHandler(user))
			for _, c := range b.calls {
				for _, step := range []struct {
					action  mcp.ElicitationResponseAction
					content any
					want    string
				}{
					{"decline", map[string]any{approveField: true}, "declined"},
					{"cancel", nil, "pending"},
					{"accept", map[string]any{}, "declined"},
					{"accept", map[string]any{approveField: false}, "declined"},
					{"accept", map[string]any{approveField: true}, written},
				} {
					*user = formFiller{answer: mcp.ElicitationResponse{Action: step.action, Content: step.content}}
					if b.expect(agent, c, step.want); !strings.Contains(user.saw, " in acme, as ana") {
						t.Errorf("%v: the person saw %q", c, user.saw)
					}
				}
			}
			entries, err := (&outbox.Box{Teams: b.home.Registry}).Audit("", 1)
			if err != nil || entries[0].Approval != outbox.Human {
				t.Error(entries, err)
			}
		})
	}
}

func TestWritesOffListsNoWriteTool(t *testing.T) {
	b := newWriteBench(t)
	b.home.Configure("[writes]\nmode = 'off'")
	listed, err := b.connect(Options{HostApproval: true}).ListTools(t.Context(), mcp.ListToolsRequest{})
	if err != nil || len(listed.Tools) == 0 {
		t.Fatal(err)
	}
	for _, write := range writeTools() {
		if slices.ContainsFunc(listed.Tools, func(offered mcp.Tool) bool { return offered.Name == write.name }) {
			t.Errorf("%s is listed", write.name)
		}
	}
}
