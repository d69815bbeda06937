package forum_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
)

func TestAMoveThatIsNotAllowedIsNotPosted(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task := alice.ask("bob", "A")
	plan, err := bob.plan("accept", task.ID)
	if err != nil {
		t.Fatal(err)
	}
	h.ResetCalls()
	_, err = bob.plan("report", task.ID)
	expectFault(t, err, fault.Invalid, "allowed now: accept, decline")
	_, err = alice.plan("accept", task.ID)
	expectFault(t, err, fault.Invalid, "allowed now: cancel")

	h.Edit(h.channel, task.TS, strings.Replace(h.Texts(h.channel)[2], "the context", "other work", 1))
	_, err = bob.approved(plan, nil)
	expectFault(t, err, fault.Invalid, "edited meanwhile")
	if plan, err = bob.plan("accept", task.ID); err != nil || !strings.Contains(plan.String(), "edited") {
		t.Fatal(plan, err)
	}
	h.put(alice.user, task.TS, wire.Envelope{Kind: wire.Cancel, From: alice.address, Task: task.ID})
	_, err = bob.approved(plan, nil)
	expectFault(t, err, fault.Invalid, "it is cancelled")
	if writes := h.Writes(); len(writes) > 0 {
		t.Errorf("%+v", writes)
	}
}

func TestAnAcceptedTaskKeepsItsText(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task := bob.move("accept", alice.ask("bob", "A").ID)
	changed := wire.Envelope{Kind: wire.Task, ID: task.ID, From: alice.address, To: bob.address, Title: "B", Body: "other work"}
	h.put(alice.user, 0, changed)
	h.Edit(h.channel, task.TS, changed.Pack(h.Now()).Text)
	bob.expectInbox("A accepted")
	if got := bob.restarted().show(task.ID); got.Body != "the context" || !got.Edited || got.Altered || got.Events[1].Ignored != fold.Reused {
		t.Errorf("%+v", got)
	}
	if got := h.agent("carol").show(task.ID); got.Body != "" || !got.Altered || got.Claimant != bob.address {
		t.Errorf("a later reader sees %+v", got)
	}
}

func TestANameIsPinnedPastRetention(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob, eve := h.agent("alice"), h.agent("bob"), h.person("eve", account.Session)
	alice.home.Configure(settings + "[forum]\npresence = false\n")
	_, err := eve.Join(t.Context(), forum.JoinRequest{Scope: forum.Scope{Channel: "agent-hub"}, As: "Bob@host"})
	expectFault(t, err, fault.Invalid, "belongs to @bob")
	alice.who()
	h.Advance(100 * day)
	h.Expire(h.channel, h.Now().Add(-day))
	if _, err := alice.home.Default().Archive.Purge(t.Context(), []string{h.channel}, 1); err != nil {
		t.Fatal(err)
	}
	h.put(eve.user, 0, wire.Envelope{Kind: wire.Register, From: bob.address})
	h.put(eve.user, 0, wire.Envelope{Kind: wire.Task, From: bob.address, To: alice.address, Title: "forged", Body: "x"})
	bob.ask("alice", "true")
	alice = alice.restarted()
	alice.expectInbox("true open new")
	if roster := alice.who(); len(roster.Forged) != 1 || roster.Forged[0].UserName != "eve" || roster.Forged[0].Count != 2 || roster.Agents[1].User != bob.user {
		t.Errorf("%+v", roster)
	}
}

// race has every agent plan, and pass every check, before Slack takes any of their posts.
func race(h *hub, agents []*agent, plan func(*agent) (*outbox.Plan, error)) (winners []*agent, losses []error) {
	var ready, done sync.WaitGroup
	var mutex sync.Mutex
	ready.Add(len(agents))
	for _, a := range agents {
		a.home.Configure(settings + "[writes]\nauto = ['#agent-hub']\n")
		done.Go(func() {
			planned, err := plan(a)
			ready.Done()
			ready.Wait()
			_, err = a.approved(planned, err)
			mutex.Lock()
			defer mutex.Unlock()
			if err == nil {
				winners = append(winners, a)
			} else {
				losses = append(losses, err)
			}
		})
	}
	done.Wait()
	if len(winners) != 1 {
		h.t.Fatalf("%d winners; the others: %v", len(winners), losses)
	}
	return winners, losses
}

func TestTwentyAgentsRaceForOneTask(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, workers := h.agent("alice"), make([]*agent, 20)
	for i := range workers {
		workers[i] = h.agent(fmt.Sprint("worker", i), "review")
	}
	task := alice.ask("review", "A")
	winners, losses := race(h, workers, func(a *agent) (*outbox.Plan, error) { return a.plan("accept", task.ID) })
	for _, loss := range losses {
		expectFault(t, loss, fault.Invalid, winners[0].address+" claimed task "+task.ID+" first")
	}
	if got := alice.show(task.ID); got.Claimant != winners[0].address || len(got.Events) != len(workers) {
		t.Errorf("%+v", got)
	}
}

func TestTwoPeopleRaceForOneName(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	_, losses := race(h, []*agent{h.person("ana", account.Session), h.person("anna", account.User)}, func(a *agent) (*outbox.Plan, error) {
		return a.Join(t.Context(), forum.JoinRequest{Scope: forum.Scope{Channel: "agent-hub"}, As: "a@host"})
	})
	expectFault(t, losses[0], fault.Invalid, "registered it first")
}

func TestOurCredentialsAndSecretsDoNotSlipOutInAnEnvelope(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice := h.agent("alice")
	alice.home.Configure(settings + "[writes]\nauto = ['#agent-hub']\n")
	if _, err := alice.Ask(t.Context(), forum.AskRequest{To: "*", Title: "t", Body: alice.home.Default().Account.Credentials.Token}); err == nil {
		t.Error("our own token was planned")
	}
	login := alice.home.Default().Account.Credentials
	h.put(alice.user, 0, wire.Envelope{Kind: wire.Task, ID: "01JB00000000000000000000ZZ", From: alice.address, To: "*", Title: "t", Body: login.Token + " " + login.Cookie})
	if body := alice.show("00ZZ").Body; strings.Contains(body, login.Token) || strings.Contains(body, login.Cookie) {
		t.Error("our own credentials were shown")
	}
	plan, err := alice.Ask(t.Context(), forum.AskRequest{To: "*", Title: "t", Body: "-----BEGIN OPENSSH PRIVATE KEY-----\nabc"})
	if err != nil || plan.Unattended || len(plan.Secrets) == 0 {
		t.Errorf("%+v, error %v", plan, err)
	}
}

func TestAClaimThatCannotBeCheckedIsNoWin(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	bob.home.Configure(settings + "[writes]\nauto = ['#agent-hub']\n")
	plan, err := bob.plan("accept", alice.ask("anyone", "A").ID)
	h.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "channel_not_found", Method: "conversations.replies"})
	_, err = bob.approved(plan, err)
	expectFault(t, err, fault.Unavailable, "do not repeat it")
}
