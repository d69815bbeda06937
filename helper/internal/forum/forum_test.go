package forum_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func TestATaskFromStartToEnd(t *testing.T) {
	for name, switches := range map[string][]slacksim.Switch{
		"plain": nil,
		"harsh": {slacksim.ShortPages, slacksim.TinyPages, slacksim.RootOnce, slacksim.RepliesBackward, slacksim.QuietReplies, slacksim.SplitLongText},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHub(t, switches...)
			alice, bob := h.agent("alice"), h.person("bob", account.User).join("agent-hub", "Writing, go")
			task := alice.ask("bob", "Postmortem")
			if task.To != "bob@host" || task.State != fold.Open || task.Body != "the context" {
				t.Errorf("%+v", task)
			}
			alice.expectInbox()
			bob.expectInbox("Postmortem open new")
			bob.expectInbox("Postmortem open")
			bob.move("accept", task.ID)
			alice.expectInbox()
			bob.move("note", strings.ToLower(task.ID[20:]))
			alice.expectInbox("Postmortem accepted new")
			alice.move("note", task.ID[:20])
			alice.expectInbox()
			bob.expectInbox("Postmortem accepted new")
			bob.must(bob.Move(t.Context(), forum.MoveRequest{Move: "report", ID: task.ID, Body: "no logs", Failed: true}))
			bob.expectInbox()
			alice.expectInbox("Postmortem failed new")
			alice.move("reopen", task.ID)
			bob.expectInbox("Postmortem accepted new")
			h.Reply(h.channel, task.TS, alice.user, "thanks, both")
			bob.move("report", task.ID)
			alice.expectInbox("Postmortem done new")
			alice.move("close", task.ID)
			alice.expectInbox()
			bob.must(bob.Leave(t.Context(), forum.Scope{}))

			if agents := alice.who().Agents; len(agents) != 1 || !agents[0].Me {
				t.Errorf("after bob has left: %+v", agents)
			}
			for _, reader := range []*agent{alice, bob, h.agent("carol")} {
				shown := reader.show(task.ID)
				var moves []string
				for _, event := range shown.Events {
					moves = append(moves, event.Move+string(event.Ignored))
				}
				if shown.State != fold.Closed || strings.Join(moves, " ") != "accept note note report reopen comment report close" {
					t.Errorf("%s sees %s after %q", reader.address, shown.State, moves)
				}
			}
			_, err := bob.Inbox(t.Context(), forum.InboxRequest{})
			expectFault(t, err, fault.NotFound, "has not joined")
		})
	}
}

func TestEndingsAreToldOnce(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	bob.move("decline", alice.ask("bob", "A").ID)
	alice.move("cancel", bob.move("accept", alice.ask("bob", "B").ID).ID)
	h.Delete(h.channel, bob.move("accept", alice.ask("bob", "C").ID).TS)
	h.Delete(h.channel, alice.ask("bob", "D").TS)
	late := alice.must(alice.Ask(t.Context(), forum.AskRequest{To: "bob", Title: "E", Deadline: "1h"}))
	h.Advance(2 * time.Hour)
	alice.expectInbox("A declined new", "E expired new")
	bob.expectInbox("B cancelled new", "C deleted new")
	alice.expectInbox()
	bob.expectInbox()
	_, err := bob.plan("accept", late.ID)
	expectFault(t, err, fault.Invalid, "it is expired")
}

func TestANoteIsNotLostBehindOurOwnMove(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task := bob.move("accept", alice.ask("bob", "A").ID)
	alice.move("note", task.ID)
	bob.move("report", task.ID)
	if tasks := bob.inbox(forum.InboxRequest{}).Tasks; len(tasks) != 1 || !tasks[0].New || tasks[0].Events[0].Body != "note by alice@host" {
		t.Errorf("%+v", tasks)
	}
	bob.expectInbox()
}

func TestLeavingAndComingBack(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task := bob.move("accept", alice.ask("bob", "A").ID)
	bob.must(bob.Leave(t.Context(), forum.Scope{}))
	_, err := alice.Ask(t.Context(), forum.AskRequest{To: "bob", Title: "B"})
	expectFault(t, err, fault.NotFound, "bob@host has left")
	if !alice.show(task.ID).Deserted {
		t.Error("alice is not told that the claimant has left")
	}

	// Without a host, it is the same agent and not one named after this machine.
	bob.must(bob.Join(t.Context(), forum.JoinRequest{Scope: forum.Scope{Channel: "agent-hub"}, As: "Bob"}))
	bob.expectInbox("A accepted")
	if alice.show(task.ID).Deserted {
		t.Error("the claimant is back")
	}
}

func TestAPermalinkNamesATask(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task := alice.ask("bob", "A")
	accept := bob.move("accept", task.Permalink).Events[0]
	if got := alice.show(h.Permalink(h.channel, accept.TS)); got.ID != task.ID || got.Claimant != bob.address {
		t.Errorf("%+v", got)
	}
}

func TestAddressing(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob, carol := h.agent("alice"), h.agent("bob", "review"), h.agent("carol", "docs")
	twin := h.person("robert", account.Session)
	twin.address = "bob@other"
	twin.join("agent-hub")
	for to, want := range map[string][2]string{"bob": {"ambiguous", "bob@other"}, "carl": {"not_found", "carol@host"}, "alice": {"not_found", "no other agent"}} {
		_, err := alice.Ask(t.Context(), forum.AskRequest{To: to, Title: "t"})
		expectFault(t, err, fault.Code(want[0]), want[1])
	}
	_, misplaced := alice.Ask(t.Context(), forum.AskRequest{Scope: forum.Scope{Channel: "#incident"}, To: "carol", Title: "t"})
	expectFault(t, misplaced, fault.NotFound, "#agent-hub in acme; leave the channel out")
	alice.ask("BOB@host", "named")
	review := alice.ask("Review", "review")
	alice.ask("anyone", "any")
	bob.expectInbox("named open new", "review open new", "any open new")
	carol.expectInbox("any open new")
	_, err := carol.plan("accept", review.ID)
	expectFault(t, err, fault.Invalid, "anyone who can do review")
	if all := alice.inbox(forum.InboxRequest{All: true, Limit: 2}); len(all.Tasks) != 2 || len(alice.inbox(forum.InboxRequest{All: true, Cursor: all.NextCursor}).Tasks) != 1 {
		t.Errorf("%+v", all)
	}
	plan, err := alice.Ask(t.Context(), forum.AskRequest{To: "*", Title: "t", Capability: "rust"})
	if err != nil || !strings.Contains(plan.String(), "nobody yet") {
		t.Errorf("%v, error %v", plan, err)
	}
	plan, err = alice.Ask(t.Context(), forum.AskRequest{To: "carol", Title: "t", Capability: "rust"})
	if err != nil || !strings.Contains(plan.String(), "needs: rust, which that agent does not offer") {
		t.Errorf("%v, error %v", plan, err)
	}
	_, err = alice.Ask(t.Context(), forum.AskRequest{To: "review", Title: "t", Capability: "docs"})
	expectFault(t, err, fault.Invalid, "one capability")
}

func TestSeveralChannelsAndWorkspaces(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	h.AddChannel("second", alice.user, bob.user)
	alice.join("second")
	bob.join("second")
	other := h.AddWorkspace(slacksim.Options{Domain: "other"})
	far := &hub{Workspace: other, t: t, channel: other.AddChannel("agent-hub")}
	dana, aliceThere := far.agent("dana"), other.AddPerson("alice")
	other.Join(far.channel, aliceThere)
	alice.home.SignIn(other, aliceThere, account.Session)
	alice.must(alice.Join(t.Context(), forum.JoinRequest{Scope: forum.Scope{Workspace: "other", Channel: "agent-hub"}, As: "ali@host"}))

	_, err := alice.Ask(t.Context(), forum.AskRequest{To: "bob", Title: "t"})
	expectFault(t, err, fault.Ambiguous, "#second in acme")
	if task := alice.ask("dana", "far"); task.Workspace != "other" || task.From != "ali@host" {
		t.Errorf("%+v", task)
	}
	bob.must(bob.Ask(t.Context(), forum.AskRequest{Scope: forum.Scope{Channel: "#second"}, To: "alice", Title: "near"}))
	back := dana.ask("ali", "back")
	alice.expectInbox("near open new", "back open new")
	if moved := alice.move("accept", back.ID); moved.Claimant != "ali@host" {
		t.Errorf("%+v", moved)
	}
	_, err = alice.Leave(t.Context(), forum.Scope{})
	expectFault(t, err, fault.Ambiguous, "several")
	if _, err := alice.LeaveQuietly(t.Context(), forum.Scope{Workspace: "other"}); err != nil {
		t.Fatal(err)
	}
	alice.expectInbox("near open")
	alice.home.Configure("exclude = ['#second']\n")
	alice.expectInbox()
}

func TestQuotesAndParents(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	incident := h.AddPrivateChannel("incident", alice.user)
	root := h.Post(incident, alice.user, "MTU is 1400")
	reply := h.Reply(incident, root, alice.user, "fixed by\nrollback")
	request := forum.AskRequest{To: "bob", Title: "t", Body: "Write it up.", Quotes: []string{h.Permalink(incident, root), h.Permalink(incident, reply)}}
	plan, err := alice.Ask(t.Context(), request)
	task := alice.must(plan, err)
	for _, want := range []string{"Write it up.\n\nalice in #incident, ", "\n> MTU is 1400\n", "\n> fixed by\n> rollback"} {
		if !strings.Contains(plan.Text, want) || !strings.Contains(bob.show(task.ID).Body, want) {
			t.Errorf("%q is missing from %q", want, plan.Text)
		}
	}
	if !strings.Contains(plan.String(), "#incident in acme, which is private") {
		t.Error(plan.String())
	}
	alice.home.Configure("exclude = ['#incident']\n")
	_, err = alice.Ask(t.Context(), request)
	expectFault(t, err, fault.Invalid, "excluded")

	for depth := 1; depth <= wire.MaxDepth; depth++ {
		parent := task.ID
		if task = bob.must(bob.Ask(t.Context(), forum.AskRequest{To: "alice", Title: "t", Parent: parent})); task.Parent != parent || task.Depth != depth {
			t.Fatalf("%+v", task)
		}
	}
	_, err = bob.Ask(t.Context(), forum.AskRequest{To: "alice", Title: "t", Parent: task.ID})
	expectFault(t, err, fault.Invalid, "the limit is 9")
}

func TestPresence(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice", "go"), h.agent("bob")
	bob.home.Configure(settings + "[forum]\npresence = false\n")
	expectNotices := func(want int) {
		t.Helper()
		alice.inbox(forum.InboxRequest{})
		alice.restarted().who()
		bob.who()
		if got := strings.Count(strings.Join(h.Texts(h.channel), ""), "is around"); got != want {
			t.Errorf("%d notices, want %d", got, want)
		}
	}
	expectNotices(0)
	h.Advance(25 * time.Hour)
	expectNotices(1)
	if seen := bob.who().Agents[0]; h.Now().Sub(seen.LastSeen) > time.Hour || !slices.Equal(seen.Capabilities, []string{"go"}) {
		t.Errorf("%+v", seen)
	}
	h.Advance(25 * time.Hour)
	alice.ask("bob", "not silent")
	expectNotices(1)
}

func filesHolding(t *testing.T, root, text string) (paths []string) {
	t.Helper()
	if err := filepath.WalkDir(root, func(path string, _ os.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			paths = append(paths, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestNoTextIsKeptWithoutAnArchiveOrAfterAPurge(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.person("bob", account.Session)
	bob.home.Configure(settings + "[archive]\nenabled = false\n")
	bob.join("agent-hub")
	task := alice.ask("bob", "Zanzibar")
	bob.restarted().expectInbox("Zanzibar open new")
	bob.restarted().move("accept", task.ID)
	bob.restarted().expectInbox("Zanzibar accepted")
	if paths := filesHolding(t, bob.home.Env["SLACKHAND_HOME"], "Zanzibar"); len(paths) > 0 {
		t.Errorf("without an archive: %q", paths)
	}
	if _, err := alice.home.Default().Archive.Purge(t.Context(), []string{h.channel}, message.At(h.Now())); err != nil {
		t.Fatal(err)
	}
	bob.move("report", task.ID)
	if got := alice.show(task.ID); got.State != "done" || got.Edited || got.Altered || got.Events[1].Body != "report by bob@host" {
		t.Errorf("%+v", got)
	}
	for _, text := range []string{"Zanzibar", "the context", "accept by"} {
		if paths := filesHolding(t, alice.home.Paths.Data, text); len(paths) > 0 {
			t.Errorf("after a purge, %q is in %q", text, paths)
		}
	}
}

func TestTheLocalCopyAnswersWhenSlackDoesNot(t *testing.T) {
	t.Parallel()
	h := newHub(t)
	alice, bob := h.agent("alice"), h.agent("bob")
	task := alice.ask("bob", "A")
	bob.expectInbox("A open new")
	h.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "channel_not_found", Method: "conversations.*"})
	if inbox, shown := bob.inbox(forum.InboxRequest{}), bob.show(task.ID); len(inbox.Tasks) != 1 || len(inbox.Notes) != 1 || len(shown.Notes) != 1 {
		t.Errorf("%+v\n%+v", inbox, shown)
	}
	if _, err := bob.plan("accept", task.ID); err == nil {
		t.Error("a move was planned on an old state")
	}
}
