package forum_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/slacksim"
)

func (h *hub) callsBy(a *agent, methods ...string) int {
	return len(slices.DeleteFunc(h.Calls(methods...), func(call slacksim.Call) bool { return call.User != a.user }))
}

func (a *agent) listen() <-chan forum.Inbox {
	answer := make(chan forum.Inbox, 1)
	go func() { answer <- a.inbox(forum.InboxRequest{Wait: patience}) }()
	return answer
}

// inBackground runs work until the test ends.
func inBackground(t *testing.T, work func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { work(t.Context()) })
	t.Cleanup(running.Wait)
}

func TestAWaitEndsWithTheNextArrival(t *testing.T) {
	for name, test := range map[string]struct {
		kind     account.Kind
		switches []slacksim.Switch
		reads    int // of the history, once it is waiting
	}{
		"websocket":        {account.Session, nil, 2},
		"silent websocket": {account.Session, []slacksim.Switch{slacksim.SilentWebsocket}, 1},
		"OAuth":            {account.User, nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHub(t, test.switches...)
			alice, bob := h.agent("alice"), h.person("bob", test.kind).join("agent-hub")
			alice.ask("bob", "old")
			if got := summaries(<-bob.listen()); !slices.Equal(got, []string{"old open new"}) {
				t.Errorf("%q", got)
			}
			h.ResetCalls()
			answer := bob.listen()
			eventually(t, "bob listens", func() bool { return h.callsBy(bob, "conversations.history") >= test.reads })
			alice.ask("bob", "fresh")
			if got := summaries(<-answer); !slices.Equal(got, []string{"old open", "fresh open new"}) {
				t.Errorf("%q", got)
			}
		})
	}
}

func TestAWaitEndsOnTimeAndWithTheLogin(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	bob := h.agent("bob")
	if inbox := bob.inbox(forum.InboxRequest{Wait: 50 * time.Millisecond}); len(inbox.Tasks)+len(inbox.Notes) > 0 {
		t.Errorf("%+v", inbox)
	}
	h.Revoke(bob.home.Default().Account.Credentials.Token, "account_inactive")
	_, err := bob.Inbox(t.Context(), forum.InboxRequest{Wait: patience})
	expectFault(t, err, fault.AuthFailed, "")
}

func TestWaitingForOneTask(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task, answer := alice.ask("bob", "A"), make(chan forum.Task)
	go func() {
		shown, _ := alice.Show(t.Context(), forum.Scope{}, task.ID, patience)
		answer <- shown
	}()
	eventually(t, "alice listens", func() bool { return h.Sockets() == 1 })
	h.DropSockets() // what is missed is read after the reconnection
	bob.move("accept", task.ID)
	if got := <-answer; got.State != fold.Accepted {
		t.Errorf("%+v", got)
	}
}

func TestNoticesTellOfNewArrivalsOnly(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob, outsider := h.agent("alice"), h.agent("bob"), h.person("carol", account.Session)
	alice.ask("bob", "backlog")
	told := make(chan string, 10)
	for _, a := range []*agent{outsider, bob} {
		inBackground(t, func(ctx context.Context) { a.Notices(ctx, func(task forum.Task) { told <- task.Title }) })
	}
	eventually(t, "bob listens", func() bool { return h.Sockets() == 1 })
	for _, title := range []string{"first", "second"} {
		alice.ask("bob", title)
		if got := <-told; got != title {
			t.Errorf("told of %s, want %s", got, title)
		}
	}
	if calls := h.callsBy(outsider); calls > 0 {
		t.Errorf("%d calls without a forum", calls)
	}
	bob.expectInbox("backlog open new", "first open new", "second open new")
}

func TestTheWatchRunsOnceAndCostsNoCalls(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	bob.expectInbox()
	h.ResetCalls()
	inBackground(t, bob.restarted().Keep)
	inBackground(t, bob.restarted().Keep)
	eventually(t, "the watch has caught up", func() bool { return h.Sockets() == 1 && h.callsBy(bob, "conversations.history") >= 1 })
	expectFault(t, bob.Watch(t.Context(), nil), fault.Invalid, "already")

	for _, title := range []string{"A", "B", "C"} {
		alice.ask("bob", title+"-title")
		eventually(t, "the task is kept", func() bool {
			return len(filesHolding(t, bob.home.Default().Archive.ConversationDir(h.channel), title+"-title")) == 1
		})
	}
	if reads, sockets := h.callsBy(bob, "conversations.*", "client.counts"), h.callsBy(bob, "websocket"); reads > 2 || sockets != 1 {
		t.Errorf("%d reads and %d sockets", reads, sockets)
	}
	if state, err := bob.StopWatch(t.Context()); err != nil || state.Watching {
		t.Fatal(state, err)
	}
	eventually(t, "the socket is closed", func() bool { return h.Sockets() == 0 })
}

func TestNoWatchOnAnEnterpriseSession(t *testing.T) {
	t.Parallel()
	sim := slacksim.StartWith(t, slacksim.Options{Enterprise: true})
	h := &hub{Workspace: sim, t: t, channel: sim.AddChannel("agent-hub")}
	_, err := h.agent("bob").StartWatch(t.Context())
	expectFault(t, err, fault.Invalid, "archive.sync_enterprise")
}

func TestCallsOfAnInbox(t *testing.T) {
	for tasks, idle := range map[int]string{3: "conversations.history", 600: "client.counts"} {
		t.Run(idle, func(t *testing.T) {
			t.Parallel()
			h := newHub(t)
			alice, bob := h.agent("alice"), h.agent("bob")
			oldest := bob.move("accept", alice.ask("bob", "oldest").ID)
			for range tasks {
				h.put(alice.user, 0, wire.Envelope{Kind: wire.Task, From: alice.address, To: "carol@host", Title: "t", Body: "x"})
			}
			bob.expectInbox("oldest accepted")
			h.ResetCalls()
			bob.restarted().expectInbox("oldest accepted")
			if calls := h.Counts(); len(calls) != 1 || calls[idle] != 1 {
				t.Errorf("an idle inbox made %v", calls)
			}
			alice.move("note", oldest.ID)
			bob.expectInbox("oldest accepted new")
		})
	}
}

func TestCallsOfTheOtherOperations(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, _ := h.agent("alice"), h.agent("bob")
	alice.home.Configure(settings + "[writes]\nauto = ['#agent-hub']\n")
	task := alice.ask("bob", "the names are known from here on")
	expect := func(what string, reads int, do func()) {
		t.Helper()
		h.ResetCalls()
		if do(); h.Count("conversations.history", "conversations.replies", "client.counts") != reads {
			t.Errorf("%s made %v, want %d reads", what, h.Counts(), reads)
		}
	}
	expect("who", 1, func() { alice.who() })
	expect("an ask", 1, func() { alice.ask("bob", "A") })
	expect("a move", 4, func() { alice.move("cancel", task.ID) })

	// Neither read of a known task is answered before the other has come.
	var both sync.WaitGroup
	both.Add(2)
	h.OnCall(func(slacksim.Call) {
		both.Done()
		both.Wait()
	})
	expect("showing", 2, func() { alice.show(task.ID) })
}

func TestALateReportOnAnOldTaskArrives(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task := bob.move("accept", alice.ask("bob", "A").ID)
	h.Advance(30 * day)
	bob.ask("alice", "B")
	alice.expectInbox("A expired new", "B open new")
	bob.move("report", task.ID)
	alice.expectInbox("A done new", "B open")
}
