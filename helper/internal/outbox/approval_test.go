package outbox_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/team"
)

func TestManyProcessesApproveAndOneSends(t *testing.T) {
	s := start(t, account.Session)
	id := s.pending(s.post("#ops", "once")).ID
	var approvers sync.WaitGroup
	for range 8 {
		other := &outbox.Box{Teams: s.home.Again().Registry}
		approvers.Go(func() {
			if _, err := other.Approve(t.Context(), id, outbox.Terminal); err != nil && !fault.Is(err, fault.NotFound) {
				t.Error(err)
			}
		})
	}
	approvers.Wait()
	s.same(s.read(s.ops), []string{"🤖: once"})
	s.refused(fault.NotFound, "no longer pending: sent https://")(s.Approve(t.Context(), id, outbox.Terminal))
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	s := start(t, account.Session)
	ctx := t.Context()

	id := s.pending(s.post("#ops", "harmless")).ID
	path := filepath.Join(s.home.Paths.State, "outbox", "pending", id+".json")
	stored, err := os.ReadFile(path)
	if err := errors.Join(err, os.WriteFile(path, []byte(strings.ReplaceAll(string(stored), "harmless", "harmful")), 0o600)); err != nil {
		t.Fatal(err)
	}
	s.refused(fault.Invalid, "has been changed")(s.Approve(ctx, id, outbox.Terminal))
	s.refused(fault.Invalid, "not the ID")(s.Approve(ctx, "../../accounts", outbox.Terminal))

	second := s.file("b.txt", "before")
	id = s.pending(s.upload(strings.Repeat("long ", 1000), s.file("a.txt", "same"), second)).ID
	if err := os.WriteFile(second, []byte("after!"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.refused(fault.Invalid, "b.txt has changed")(s.Approve(ctx, id, outbox.Terminal))

	ts := s.sim.Post(s.ops, s.ana, "old")
	id = s.pending(s.Delete(ctx, "", at(ts))).ID
	s.sim.Edit(s.ops, ts, "precious")
	s.refused(fault.Invalid, "changed or deleted since")(s.Approve(ctx, id, outbox.Terminal))

	id = s.pending(s.post("#ops", "late")).ID
	s.sim.Advance(outbox.Lifetime + time.Second)
	s.refused(fault.NotFound, "expired")(s.Approve(ctx, id, outbox.Terminal))

	id = s.pending(s.post("#ops", "then switched off")).ID
	s.home.Configure("[writes]\nmode = 'off'")
	s.refused(fault.WriteDisabled, "not sent")(s.Approve(ctx, id, outbox.Terminal))
	s.home.Configure("")

	id = s.pending(s.post("#ops", "as ana")).ID
	s.home.SignIn(s.sim, s.bob, account.Session)
	s.refused(fault.Invalid, "login of acme has changed")(s.Approve(ctx, id, outbox.Terminal))
	s.nothingWritten()
}

func TestShownMustTellTheTruth(t *testing.T) {
	s := start(t, account.Session)
	ctx := t.Context()
	plain := s.pending(s.post("#ops", "see #ops, hello")).ID
	for shown, why := range map[string]string{
		"":                              "does not repeat the text",
		"#ops: hi":                      "does not repeat the text",
		"#ops: see #ops,\rhello":        "does not repeat the text",
		"see #ops, hello":               `leaves out "#ops"`,
		"#ops-private: see #ops, hello": "names #ops-private",
		"#ops see #ops, hello" + strings.Repeat(" pad", 500): "much longer",
	} {
		s.refused(fault.Invalid, why)(s.Confirm(ctx, plain, shown))
	}
	s.refused(fault.Invalid, "names #ops-private")(s.Confirm(ctx, s.pending(s.post("#ops", "for #ops-private")).ID, "#ops-private: for #ops-private"))
	s.refused(fault.Invalid, "@channel notifies")(s.Confirm(ctx, s.pending(s.post("#ops", "@channel hi")).ID, "#ops: @channel hi"))
	s.refused(fault.Invalid, "a.txt")(s.Confirm(ctx, s.pending(s.upload("hi", s.file("a.txt", "x"))).ID, "#ops: hi"))
	s.refused(fault.Invalid, "delete")(s.Confirm(ctx, s.pending(s.Delete(ctx, "", at(s.sim.Post(s.ops, s.ana, "hi")))).ID, "#ops: hi"))
	long := s.pending(s.post("#ops", strings.Repeat("many #words ", 400)+"@bob"))
	s.refused(fault.Invalid, `leaves out "@bob"`)(s.Confirm(ctx, long.ID, strings.Replace(long.Preview.Brief(), "pings: @bob", "", 1)))
	s.holds(long.Preview.Brief(), "characters in all, sha256 ")
	s.nothingWritten()

	for id, shown := range map[string]string{plain: "To #ops: see #ops,\nhello", long.ID: long.Preview.Brief()} {
		if outcome, err := s.Confirm(ctx, id, shown); err != nil || outcome.Approval != outbox.SelfApproved {
			t.Errorf("%s: %v", outcome.Approval, err)
		}
	}
}

func TestPreview(t *testing.T) {
	s := start(t, account.Session)
	s.sim.PutConversation(slacksim.Conversation{Name: "partners", Members: []string{s.ana}, External: true})
	s.sim.AddGroup("oncall", s.bob)
	plan, err := s.post("#partners", "@channel @bob @oncall @nobody [docs](https://a.example/?q=1)\nWARNING: fake\x1b[2J")
	s.same(s.submit(plan, err).Preview.String(), `Post to #partners in acme, as ana
WARNING: people outside your organisation will read this
WARNING: @channel notifies every member of the conversation
plain text, which pings nobody: @nobody
pings: @channel, @bob, @oncall (a user group)
links:
  https://a.example/?q=1
text:
  🤖: @channel @bob @oncall @nobody [docs](https://a.example/?q=1)
  WARNING: fake\x1b[2J`)
}

func TestSettings(t *testing.T) {
	s := start(t, account.Session)
	ctx, root := t.Context(), s.sim.Post(s.ops, s.bob, "root")

	s.home.Configure("[writes]\nallow = ['#ops']\nauto = ['#general']")
	for _, target := range []string{"#general", s.general, "@bob"} {
		s.refused(fault.WriteDisabled, "not in writes.allow")(s.post(target, "x"))
	}
	s.refused(fault.WriteDisabled, "writes.allow")(s.Create(ctx, outbox.Create{Name: "new"}))
	s.refused(fault.WriteDisabled, "writes.allow")(s.Canvas(ctx, outbox.Canvas{Title: "x"}))
	s.refused(fault.WriteDisabled, "writes.allow")(s.Tool(ctx, outbox.Tool{Name: "send"}))
	s.pending(s.post(s.ops, "x"))

	s.home.Configure("[writes]\nthreads_only = true")
	s.refused(fault.WriteDisabled, "threads_only")(s.post("#ops", "x"))
	s.refused(fault.WriteDisabled, "threads_only")(s.Post(ctx, outbox.Post{Target: at(root), Text: "x", Broadcast: true}))
	s.refused(fault.WriteDisabled, "threads_only")(s.Post(ctx, outbox.Post{Target: "#ops", Text: "x", At: "+1h"}))
	s.refused(fault.WriteDisabled, "threads_only")(s.Canvas(ctx, outbox.Canvas{Channel: "#ops", Title: "x"}))
	s.refused(fault.NotFound, "no message")(s.post(at(root+1), "Slack would post this to the channel"))
	s.pending(s.post(at(root), "x"))

	s.home.Configure("exclude = ['@bob', '#ops']")
	s.refused(fault.Invalid, "excluded")(s.post("@bob", "x"))
	s.refused(fault.Invalid, "excluded")(s.Delete(ctx, "", at(root)))
	s.nothingWritten()

	s.home.Configure("[writes]\nauto = ['#ops']")
	s.pending(s.post("#general", "x"))
	s.pending(s.Tool(ctx, outbox.Tool{Name: "send", Channel: s.ops}))
	s.same(s.submit(s.post(s.ops, "x")).Approval, outbox.Policy)

	// The name moves to a conversation that the setting never meant.
	s.sim.PutConversation(slacksim.Conversation{ID: s.ops, Name: "board", Members: []string{s.ana}})
	s.pending(s.post(s.ops, "x"))
}

func TestAmbiguityIsRefused(t *testing.T) {
	s := start(t, account.Session)
	s.sim.PutPerson(slacksim.Person{Handle: "sam.a", DisplayName: "sam"})
	s.sim.PutPerson(slacksim.Person{Handle: "sam.b", DisplayName: "sam"})
	s.refused(fault.Ambiguous, "sam.b")(s.post("#ops", "hi @sam"))
	s.refused(fault.Ambiguous, "sam.b")(s.post("@sam", "hi"))

	other := s.sim.AddWorkspace(slacksim.Options{Domain: "beta"})
	me := other.AddPerson("ana")
	other.AddChannel("general", me)
	s.home.SignIn(other, me, account.Session)
	s.refused(fault.Ambiguous, "acme, beta")(s.post("#general", "x"))
	s.pending(s.post("#ops", "x"))
	s.same(s.pending(s.Post(t.Context(), outbox.Post{Workspace: "beta", Target: "#general", Text: "x"})).Preview.Workspace, "beta")
	s.home.Configure("default_workspace = 'betta'")
	s.refused(fault.Ambiguous, "acme, beta")(s.post("#general", "x"))
	s.Teams.Default = "beta" // as `serve --workspace` sets it
	s.same(s.pending(s.post("#general", "x")).Preview.Workspace, "beta")
}

func TestAudit(t *testing.T) {
	s := start(t, account.Session)
	sent := s.send(s.post("#ops", "hello"))
	if _, err := s.Decline(s.pending(s.post("#ops", "never said")).ID); err != nil {
		t.Fatal(err)
	}
	s.home.Configure("[archive]\nenabled = false")
	s.send(s.post("#ops", "not stored"))
	entries, err := s.Audit("", 10)
	if err != nil || len(entries) != 3 {
		t.Fatal(entries, err)
	}
	first := entries[0]
	s.same([]any{first.State, first.Approval, first.Destination, first.Text, first.Permalink}, []any{outbox.Sent, outbox.Terminal, "#ops", "🤖: hello", sent.Permalink})
	s.same([]any{entries[1].State, entries[1].Text, entries[2].State, entries[2].Text}, []any{outbox.Declined, "", outbox.Sent, ""})
}

type hooks struct{ refusal error }

func (h hooks) Before(context.Context, *team.Team, *outbox.Plan) error { return h.refusal }

func (hooks) After(_ context.Context, _ *team.Team, plan *outbox.Plan, outcome *outbox.Outcome) error {
	outcome.Report = string(plan.Memo) + " at " + outcome.TS.String()
	return nil
}

func TestRawMessagesHooksAndNotices(t *testing.T) {
	s := start(t, account.Session)
	ctx := t.Context()
	raw := outbox.Raw{Channel: s.ops, Text: "**as is** @bob", Memo: 7, Notice: "here {{id}} {{sent}}"}
	notice := func(want bool) {
		t.Helper()
		if sent, err := s.SendNotice(ctx, "acme", s.ops); sent != want || err != nil {
			t.Errorf("notice sent: %v, %v", sent, err)
		}
	}
	s.Hooks = hooks{fault.New(fault.Invalid, "taken")}
	s.refused(fault.Invalid, "not sent: taken")(s.try(s.Raw(ctx, raw)))
	s.refused(fault.Invalid, "may not ping")(s.Raw(ctx, outbox.Raw{Channel: s.ops, Text: "<!here>"}))
	s.sim.Advance(48 * time.Hour)
	notice(false)
	s.nothingWritten()

	s.Hooks = hooks{}
	outcome := s.send(s.Raw(ctx, raw))
	s.same([]string{outcome.Report, s.sim.Texts(s.ops)[0]}, []string{"7 at " + outcome.TS.String(), raw.Text})
	s.holds(outcome.Preview.String(), raw.Notice)
	notice(false)
	s.sim.Advance(25 * time.Hour)
	notice(true)
	notice(false)
	s.same(len(s.sim.Texts(s.ops)[1]), len("here ")+26+len(" 2026-10-28T09:12:04.000Z"))
	s.sim.Advance(25 * time.Hour)
	s.same(s.RevokeNotice("acme", s.ops), nil)
	notice(false)

	outcome = s.send(s.Raw(ctx, outbox.Raw{Channel: s.ops, Text: "summary", FileName: "task.md", File: []byte("body\x00\xff")}))
	s.same(s.sim.File(outcome.Created[0]).Content, []byte("body\x00\xff"))
}
