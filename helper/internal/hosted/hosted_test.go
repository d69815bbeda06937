package hosted

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

const on = "[hosted]\nenabled = true\n"

// world is an OAuth login with the hosted tools switched on and fetched.
type world struct {
	*Service
	home *teamtest.Home
	sim  *slacksim.Workspace
	ops  string
}

func newWorld(t *testing.T, settings string, more ...slacksim.HostedTool) world {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	for _, tool := range more {
		sim.AddHostedTool(tool)
	}
	home := teamtest.SignedIn(t, sim, ana, account.User)
	home.Configure(on + settings)
	w := world{New(home.Registry), home, sim, sim.AddChannel("ops", ana)}
	sim.Post(w.ops, ana, "MTU is 1400")
	_, err := w.Refresh(t.Context())
	teamtest.Must(t, err)
	return w
}

// offered lists the cached tools, with ! after those that need approval.
func (w world) offered() string {
	catalogue, _ := w.Cached()
	var names []string
	for _, tool := range catalogue.Tools {
		names = append(names, strings.TrimPrefix(tool.Name, "slack_")+map[bool]string{false: "!"}[tool.ReadOnly])
	}
	return strings.Join(names, " ")
}

func (w world) read(ctx context.Context) (Result, error) {
	return w.Read(ctx, "slack_read_channel", map[string]any{"channel_id": w.ops, "wait_for_previous": true})
}

func await(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened")
		}
	}
}

func TestOnlyWhatIsKnownToReadSkipsApproval(t *testing.T) {
	w := newWorld(t, "", slacksim.HostedTool{Name: "slack_mark_read", ReadOnly: new(true)}, slacksim.HostedTool{Name: "bad name"})
	if got, want := w.offered(), "create_canvas! mark_read! read_channel read_thread search_public send_message!"; got != want {
		t.Errorf("got %s", got)
	}
	result, err := w.read(t.Context())
	if err != nil || !strings.Contains(result.Text, "MTU is 1400") || len(w.sim.Calls("mcp/slack_read_channel")[0].Args) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}

	arguments, box := map[string]any{"channel_id": w.ops, "message": "hi"}, &outbox.Box{Teams: w.home.Registry}
	_, err = w.Read(t.Context(), "slack_send_message", arguments)
	teamtest.WantFault(t, err, fault.NotFound, "slack_send_message")
	plan, err := w.Plan(t.Context(), box, "slack_send_message", arguments)
	teamtest.Must(t, err)
	pending, err := box.Submit(t.Context(), plan)
	if teamtest.Must(t, err); len(w.sim.Writes()) > 0 || !strings.Contains(pending.Preview.String(), "#ops") {
		t.Errorf("got %s after %v", pending.Preview, w.sim.Writes())
	}
	if _, err := box.Approve(t.Context(), pending.ID, outbox.Terminal); err != nil || len(w.sim.Texts(w.ops)) != 2 {
		t.Errorf("got %v and %q", err, w.sim.Texts(w.ops))
	}
}

func TestWhenTheToolsAreNotOffered(t *testing.T) {
	w := newWorld(t, "")
	w.home.Configure("enabled_tools = ['slack_read_thread', 'status']\n" + on)
	if _, err := w.read(t.Context()); w.offered() != "read_thread" || err == nil {
		t.Errorf("enabled_tools gives %s, %v", w.offered(), err)
	}
	for settings, words := range map[string]string{"": "hosted.enabled", "exclude = ['dm']\n" + on: "exclude"} {
		w.home.Configure(settings)
		_, err := w.read(t.Context())
		teamtest.WantFault(t, err, fault.Invalid, words)
	}
	w.home.Configure(on)
	teamtest.Must(t, w.home.Accounts.Update("acme", func(a *account.Account) error { a.UserID = "U0BOB"; return nil }))
	if w.offered() != "" {
		t.Error("another person's login has this one's tools")
	}
	teamtest.Must(t, w.home.Accounts.Update("acme", func(a *account.Account) error { a.Kind = account.Local; return nil }))
	_, err := w.Refresh(t.Context())
	teamtest.WantFault(t, err, fault.AuthFailed, "login --oauth")
}

func TestTheCacheOutlivesAFailureAndIsRefreshedWhenOld(t *testing.T) {
	w := newWorld(t, "")
	before := w.offered()
	w.sim.Inject(slacksim.Fault{Kind: slacksim.ServerError})
	if _, err := w.Refresh(t.Context()); err == nil || w.offered() != before {
		t.Errorf("got %v and %s", err, w.offered())
	}
	w.sim.ClearFaults()
	w.sim.AddHostedTool(slacksim.HostedTool{Name: "slack_zoom"})
	w.home.Now = func() time.Time { return w.sim.Now().Add(maxAge + time.Minute) }
	ctx, stop := context.WithCancel(t.Context())
	var keeper sync.WaitGroup
	keeper.Go(func() { w.KeepFresh(ctx) })
	await(t, func() bool { return w.offered() == before+" zoom!" })
	stop()
	keeper.Wait()

	path, newer := w.cachePath(w.home.Default().Account), `{"version":2}`
	teamtest.Must(t, os.WriteFile(path, []byte(newer), 0o600))
	_, err := w.Refresh(t.Context())
	if content, _ := os.ReadFile(path); err == nil || string(content) != newer {
		t.Errorf("a newer cache gives %v and becomes %s", err, content)
	}
}

func TestALongResultIsCutBetweenCharacters(t *testing.T) {
	w := newWorld(t, "max_result_bytes = 100", slacksim.HostedTool{Name: "long", ReadOnly: new(true), Result: strings.Repeat("語", 1000)})
	result, err := w.Read(t.Context(), "long", nil)
	if err != nil || !utf8.ValidString(result.Text) || !strings.HasPrefix(result.Text, strings.Repeat("語", 33)+"\n[cut at 100 of 3000 bytes") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestTheQueueAndEachRequestAreBounded(t *testing.T) {
	w := newWorld(t, "queue = 1")
	w.sim.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "mcp/slack_read_channel"})
	ctx, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	for range parallelCalls + 1 {
		callers.Go(func() { _, _ = w.read(ctx) })
	}
	await(t, func() bool {
		return w.admitted.Load() == parallelCalls+1 && w.sim.Count("mcp/slack_read_channel") == parallelCalls
	})
	_, err := w.read(t.Context())
	teamtest.WantFault(t, err, fault.RateLimited, "too many calls")
	stop()
	callers.Wait()

	w.home.Configure(on + "timeout = '100ms'")
	_, err = w.read(t.Context())
	teamtest.WantFault(t, err, fault.Unavailable, "in time")
}

func TestSchemasThatWouldBreakAnAgent(t *testing.T) {
	if tool, usable := parseTool([]byte(`{"name":"a","inputSchema":{"type":"object","properties":{"x.y":true}}}`)); !usable || string(tool.Schema) != `{"type":"object","properties":{"x.y":{}}}` {
		t.Errorf("got %s, %t", tool.Schema, usable)
	}
	if _, usable := parseTool([]byte(`{"name":"a","inputSchema":{}}`)); usable {
		t.Error("a schema that is no object is offered")
	}
}
