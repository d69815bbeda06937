//go:build agents

package agents_test

import (
	"os"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/teamtest"
)

func TestPiPanelNeedsNoModel(t *testing.T) {
	u := installed(t, "pi", search)
	thread := u.sim.Post(u.ops, u.id, "a question")
	u.sim.Reply(u.ops, thread, u.id, "an answer")
	d := u.converse("pi", "--mode", "rpc")
	for _, step := range [][2]string{
		{"", "ana"},
		{"help", "/slack doctor"},
		{"workspaces", "default"},
		{"ops 20", fact},
		{"ops " + thread.String(), "an answer"},
		{"opps", "candidates: #ops"},
		{"unread", "unread"},
		{"test", "auth.test"},
		{"doctor", "pi registration"},
		{"tools", "search_messages"},
		{"config set archive.days 30", "30"},
		{"config get archive.days", "30"},
		{"config reset archive.days", "90"},
		{"config set writes.auto ops", "terminal"},
		{"paths", "config.toml"},
		{"login", "--paste"},
	} {
		d.heard.Reset()
		d.send(`{"type":"prompt","message":%q}`, "/slack "+step[0])
		d.await(`command=="prompt"`)
		expect(t, d.heard.String(), step[1])
	}

	printed, err := u.Command("pi", "-p", "/slack ops 20").Output()
	must(t, err)
	if want := u.Run("slackhand", "read", "ops", "--limit", "20"); string(printed) != want {
		t.Errorf("print mode gave %q, want %q", printed, want)
	}

	d.send(`{"type":"prompt","message":"/slack logout"}`)
	d.send(`{"type":"extension_ui_response","id":%s,"confirmed":true}`, d.await(`method=="confirm"`).Get("id").Raw)
	d.await(`command=="prompt"`)
	expect(t, u.Run("slackhand", "status", "--json"), `"kind":"local"`)

	if requests := u.model.Requests(); len(requests) > 0 {
		t.Errorf("the model was asked %q", requests[0].Prompt)
	}
}

func TestPiTellsOfAnArrivalOnTheForum(t *testing.T) {
	u := installed(t, "pi", search)
	bob := u.sim.AddPerson("bob")
	u.sim.AddChannel("hub", u.id, bob)
	other := teamtest.SignedIn(t, u.sim, bob, account.Session)
	const unattended = "[writes]\nauto = ['#hub']\n"
	other.Configure(unattended)
	must(t, os.WriteFile(gjson.Get(u.Run("slackhand", "config", "paths", "--json"), "config").Str, []byte(unattended), 0o600))
	asBob := []string{"SLACKHAND_HOME=" + other.Env["SLACKHAND_HOME"], "slackhand", "forum"}
	u.Run("slackhand", "forum", "join", "hub", "--as", "ana")
	u.Run("env", append(asBob, "join", "hub", "--as", "bob")...)

	d := u.converse("pi", "--mode", "rpc")
	for deadline := time.Now().Add(time.Minute); u.sim.Sockets() == 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("pi never began to listen")
		}
	}
	u.Run("env", append(asBob, "ask", "ana", "Write the postmortem", "--body", "Please.")...)
	expect(t, d.await(`message%"Agent forum:*"`).Raw, "bob", "Write the postmortem")
	if len(u.model.Requests()) > 0 {
		t.Error("the task started a turn")
	}
}

func TestTheCheckoutIsAPiPackage(t *testing.T) {
	u := newUser(t, search)
	u.Run("pi", "install", absolute(t, "."))
	expect(t, u.prompt("pi", "/slack-search mtu"), "RESULT", fact)
	expect(t, u.model.Requests()[0].Body, "Query: mtu", "skills/slack/SKILL.md")

	// Having both must not give two dialogs or two servers.
	u.Run("slackhand", "install", "--agent", "pi")
	expect(t, u.prompt("pi", "/slack ops"), fact)
}
