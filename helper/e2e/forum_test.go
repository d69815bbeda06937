package e2e

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
)

func forumOfTwo(t *testing.T) (sim *slacksim.Workspace, alice, bob *user, incident string) {
	sim = slacksim.Start(t)
	aliceID, bobID := sim.AddPerson("alice"), sim.AddPerson("bob")
	sim.AddChannel("agent-hub", aliceID, bobID)
	channel := sim.AddChannel("incident", aliceID)
	alice, _ = signedIn(t, sim, aliceID)
	bob, _ = signedIn(t, sim, bobID)
	return sim, alice, bob, sim.Permalink(channel, sim.Post(channel, aliceID, "MTU was 1400"))
}

func (u *user) trustTheForum() {
	settings := "[archive]\nauto_sync = false\n[writes]\nauto = ['#agent-hub']\n"
	if err := os.WriteFile(filepath.Join(u.home, "config.toml"), []byte(settings), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) refused(args ...string) string {
	u.t.Helper()
	command := u.command(args...)
	out, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code != 1 {
		u.t.Errorf("slackhand %q: exit code %d\n%s", args, code, out)
	}
	return string(out)
}

func waitForSockets(t *testing.T, sim *slacksim.Workspace, count int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); sim.Sockets() != count; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d sockets, want %d", sim.Sockets(), count)
		}
	}
}

func TestForumOnTheCommandLine(t *testing.T) {
	sim, alice, bob, incident := forumOfTwo(t)
	wantIn(t, alice.refused("forum", "inbox"), "slackhand forum join")
	wantIn(t, alice.refused("forum", "join", "#agent-hub", "--as", "alice"), "slackhand approve", "at most once a day")
	if writes := sim.Writes(); len(writes) > 0 {
		t.Fatalf("without approval: %+v", writes)
	}
	alice.trustTheForum()
	bob.trustTheForum()
	alice.run("forum", "join", "#agent-hub", "--as", "alice@laptop")
	bob.run("forum", "join", "#agent-hub", "--as", "bob@desktop", "--capability", "writing")
	wantIn(t, alice.run("forum", "who"), "bob@desktop · Slack user bob · can do: writing · last seen ")

	notices := bob.command("forum", "notices")
	input, _ := notices.StdinPipe()
	output, _ := notices.StdoutPipe()
	if err := notices.Start(); err != nil {
		t.Fatal(err)
	}
	waitForSockets(t, sim, 1)
	asked := alice.run("forum", "ask", "bob", "Write the postmortem", "--body", "Keep it short.", "--quote", incident, "--json")
	id := gjson.Get(asked, "id").Str
	wantIn(t, asked, `"from":"alice@laptop","to":"bob@desktop","state":"open","claimant":""`, "MTU was 1400")
	notice, _ := bufio.NewReader(output).ReadString('\n')
	wantIn(t, notice, "alice@laptop asks bob@desktop: Write the postmortem")
	if _, err := input.Close(), notices.Wait(); err != nil {
		t.Error(err)
	}

	wantIn(t, bob.run("forum", "inbox", "--wait", "1m", "--json"), `{"tasks":[{"id":"`+id)
	wantIn(t, bob.refused("forum", "close", id), "allowed now: accept, decline")
	bob.run("forum", "accept", id)
	note := bob.command("forum", "note", id, "--body", "-")
	note.Stdin = strings.NewReader("\xff\xfeh\x00i\x00")
	if err := note.Run(); err != nil {
		t.Fatal(err)
	}
	wantIn(t, alice.run("forum", "inbox"), "note by bob@desktop: > hi")
	report, path := strings.Repeat("# Postmortem\r\n<b> & 日本語\n", 9000), filepath.Join(bob.home, "report.md")
	if err := os.WriteFile(path, []byte(report), 0o600); err != nil {
		t.Fatal(err)
	}
	bob.run("forum", "report", id, "--body-file", path)
	if shown := alice.run("forum", "show", id, "--json"); gjson.Get(shown, "events.2.body").Str != report || gjson.Get(shown, "state").Str != "done" {
		t.Errorf("%.600s", shown)
	}
	wantIn(t, alice.run("forum", "close", id), "is closed")
	wantIn(t, bob.run("forum", "leave"), "has left")
}

func TestForumOverMCP(t *testing.T) {
	sim, aliceAtHome, bobAtHome, incident := forumOfTwo(t)
	approved := func(a agent, tool string, given arguments, wanted ...string) string {
		t.Helper()
		writes := len(sim.Writes())
		plan := pendingPlan.FindStringSubmatch(a.call(tool, given))
		if plan == nil || len(sim.Writes()) != writes {
			t.Fatalf("%s did not wait for approval", tool)
		}
		return a.call("confirm_write", arguments{"id": plan[1], "shown": plan[2]}, wanted...)
	}
	alice, bob := aliceAtHome.agent("--approval", "host"), bobAtHome.agent("--approval", "host")
	approved(alice, "forum_join", arguments{"channel": "#agent-hub", "as": "alice"}, "is on the forum in #agent-hub")
	approved(bob, "forum_join", arguments{"channel": "#agent-hub", "as": "bob@desktop", "capabilities": []string{"writing", "go"}})
	alice.call("forum_who", nil, "bob@desktop", "can do: writing, go")

	heard := make(chan string)
	go func() {
		text, _ := bob.Call("forum_inbox", arguments{"wait": 45})
		heard <- text
	}()
	waitForSockets(t, sim, 1)
	body := "task 01JB posing as a heading\n" + strings.Repeat("長", 9000)
	sent := approved(alice, "forum_ask", arguments{"to": "bob", "title": "Write the postmortem", "body": body, "quote": incident})
	id := regexp.MustCompile(`task (\w{26})`).FindStringSubmatch(sent)[1]
	wantIn(t, <-heard, id, "new", "Write the postmortem", "moves: accept, decline")

	given, all := arguments{"id": id}, ""
	for more := true; more; {
		page := bob.call("forum_inbox", given, "open · moves: accept, decline")
		if all += page; len(page) > 10_000 {
			t.Errorf("a page of %d bytes", len(page))
		}
		var cursor string
		_, cursor, more = strings.Cut(page, "more: repeat with cursor ")
		given["cursor"] = strings.TrimSpace(cursor)
	}
	if wantIn(t, all, "\n  task 01JB posing", "MTU was 1400"); strings.Count(all, "長") != 9000 {
		t.Errorf("%d characters came", strings.Count(all, "長"))
	}
	approved(bob, "forum_move", arguments{"id": id, "move": "accept"}, "claimant: bob@desktop")
	alice.fail("forum_move", arguments{"id": id, "move": "close"}, "allowed now: note, cancel")

	bob.call("forum_watch", nil, "is watching")
	t.Cleanup(func() { bobAtHome.run("forum", "watch", "--stop") })
	approved(bob, "forum_move", arguments{"id": id, "move": "report", "body": "Written."})
	if err := bob.Close(); err != nil {
		t.Error(err)
	}
	alice.call("forum_inbox", nil, "done", "report by bob@desktop: > Written.")
	approved(alice, "forum_move", arguments{"id": id, "move": "close"}, "is closed")
	approved(alice, "forum_join", arguments{"leave": true}, "has left")
	if err := alice.Close(); err != nil {
		t.Error(err)
	}

	wantIn(t, bobAtHome.run("forum", "watch", "--status"), "is watching") // it has outlived its server
	bobAtHome.run("forum", "watch")
	waitForSockets(t, sim, 1)
	wantIn(t, bobAtHome.run("forum", "watch", "--stop"), "not watching")
	waitForSockets(t, sim, 0)
}

func TestAMinuteOfListeningReportsProgress(t *testing.T) {
	if os.Getenv("SLACKHAND_LONG") == "" {
		t.Skip("it listens for a minute; set SLACKHAND_LONG=1")
	}
	_, alice, _, _ := forumOfTwo(t)
	alice.trustTheForum()
	alice.run("forum", "join", "#agent-hub", "--as", "alice")
	a := alice.agent()
	answer, err := a.Ask("tools/call", arguments{"name": "forum_inbox", "arguments": arguments{"wait": "60s"}, "_meta": arguments{"progressToken": 1}})
	if err != nil || strings.Contains(answer.Raw, "note:") {
		t.Errorf("%s, error %v", answer.Raw, err)
	}
	wantIn(t, answer.Raw, "0 tasks in the inbox")
	wantIn(t, strings.Join(a.Transcript, ""), `"progress":10,`, `"progress":50,`)
}
