//go:build agents

package agents_test

import (
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"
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
		{"tools", "hosted"},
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
	if expect(t, string(printed), "\n", fact); gjson.ValidBytes(printed) {
		t.Errorf("print mode gave JSON: %s", printed)
	}

	d.send(`{"type":"prompt","message":"/slack logout"}`)
	d.send(`{"type":"extension_ui_response","id":%s,"confirmed":true}`, d.await(`method=="confirm"`).Get("id").Raw)
	d.await(`command=="prompt"`)
	expect(t, u.Run("slackhand", "status", "--json"), `"kind":"local"`)

	if requests := u.model.Requests(); len(requests) > 0 {
		t.Errorf("the model was asked %q", requests[0].Prompt)
	}
}

func TestTheCheckoutIsAPiPackage(t *testing.T) {
	u := newUser(t, search)
	folder, err := filepath.Abs(checkout)
	must(t, err)
	u.Run("pi", "install", folder)
	expect(t, u.prompt("pi", "/slack-search mtu"), "RESULT", fact)
	expect(t, u.model.Requests()[0].Body, "Query: mtu", "skills/slack/SKILL.md")

	// Having both must not give two dialogs or two servers.
	u.Run("slackhand", "install", "--agent", "pi")
	expect(t, u.prompt("pi", "/slack ops"), fact)
}
