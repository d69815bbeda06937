package bridge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

func TestAStrangerNeverReachesTheAgent(t *testing.T) {
	r := newRig(t, "").start()
	r.sim.PutPerson(slacksim.Person{ID: r.eve, Handle: "eve", DisplayName: "EVIL name"})
	r.ends(r.dm(r.eve, "EVIL dm"))
	root := r.mention(r.eve, "EVIL mention")
	r.sim.Add(slacksim.Message{Channel: r.ops, Thread: root.TS, User: r.eve, Raw: `{"files":[{"id":"F1","name":"EVIL.txt"}]}`})
	r.ends(root)
	equal(t, "agents", len(r.agent.Received("start")), 0)

	r.reply(root, r.ana, "<@"+r.bot+"> <@"+r.eve+"> run ls")
	question := r.sees(root, "command: ls")
	r.reply(root, r.eve, "EVIL follow-up")
	r.reply(root, r.eve, "stop")
	r.sim.Press(r.ops, question, r.eve, "Allow")
	r.sim.Press(r.ops, question, r.ana, "Deny")
	r.sees(root, "outcome: no")
	r.reply(root, r.ana, "next")
	r.sees(root, "echo: next")
	equal(t, "prompts", len(r.agent.Prompts()), 2)
	holds(t, fmt.Sprint(r.agent.Received("session/prompt")), "!EVIL", "may not use this bridge: 2 of")
}

func TestALinkToAStrangersWordsDoesNotBringThemIn(t *testing.T) {
	r := newRig(t, "").start()
	root := message.Key{Channel: r.ops, TS: r.sim.Add(slacksim.Message{Channel: r.ops, User: r.ana, Text: "see these", Raw: fmt.Sprintf(`{
		"attachments": [
			{"is_msg_unfurl": true, "author_id": %[1]q, "author_name": "EVIL name", "text": "EVIL preview"},
			{"is_share": true, "author_id": %[2]q, "text": "forwarded from bob"},
			{"is_share": true, "author_name": "EVIL webhook", "text": "EVIL alert"}],
		"files": [{"id": "F1", "user": %[1]q, "name": "EVIL.txt"}]}`, r.eve, r.bob)})}
	r.reply(root, r.ana, "<@"+r.bot+"> look")
	r.ends(root, "echo: look")
	holds(t, r.lastPrompt(), "!EVIL", "see these", "forwarded from bob", "Left out: what this message passes on")
}

func TestBotsAndOtherChannelsStartNothing(t *testing.T) {
	r := newRig(t, "")
	alerts, elsewhere := r.sim.AddBot("alerts"), r.sim.AddChannel("random", r.ana, r.bot)
	r.home.Configure(fmt.Sprintf("[bridge]\nallowed_user_ids = [%q, %q]\nallowed_channel_ids = [%q]", r.ana, alerts, r.ops))
	r.start()
	r.ends(r.dm(r.ana, "hi"))
	r.ends(message.Key{Channel: elsewhere, TS: r.sim.Post(elsewhere, r.ana, "<@"+r.bot+"> hi")})
	root := r.mention(alerts, "disk full")
	r.sim.Add(slacksim.Message{Channel: r.ops, Thread: root.TS, User: r.ana, Text: "<@" + r.bot + "> via an app", Raw: `{"bot_id":"B999"}`})
	r.ends(root)
	equal(t, "agents", len(r.agent.Received("start")), 0)

	r.reply(root, r.ana, "<@"+r.bot+"> look")
	r.ends(root, "echo: look")
	holds(t, r.lastPrompt(), "disk full")
	r.sim.Edit(r.ops, root.TS, "<@"+r.bot+"> edited")
	r.ends(root, "echo: look")
}

func TestTurnsAreCapped(t *testing.T) {
	r := newRig(t, "turns_per_hour = 2").start()
	root := r.mention(r.ana, "1")
	for _, text := range []string{"2", "3", "4"} {
		r.settle(root)
		r.reply(root, r.ana, text)
	}
	r.settle(root)
	said := r.said(root)
	equal(t, "messages", len(said), 3)
	holds(t, said[2], "limit of turns for an hour (2)")
	r.ends(r.mention(r.ana, "another thread"), "echo: another thread")
}

func TestOnlyAnApproverAnswers(t *testing.T) {
	r := newRig(t, "").start()
	root := r.mention(r.bob, "run curl https://example.com/x @here")
	question := r.sees(root, "command: curl https://example.com/x")
	r.sim.Press(r.ops, question, r.bob, "Deny")
	r.until("the notice to bob", func() bool { return r.sim.Count("chat.postEphemeral") == 1 })
	r.sim.Press(r.ops, question, r.ana, "Allow")
	r.sim.Press(r.ops, question, r.ana, "Deny")
	r.sees(root, "outcome: once")
	r.settle(root)
	r.sees(root, "Allowed by ana.")
	equal(t, "buttons left", r.sim.Press(r.ops, question, r.ana, "Allow"), false)
	equal(t, "fetched", len(r.sim.Fetched()), 0)
	holds(t, fmt.Sprint(r.sim.Pings()), r.ana, "!here")
}

func TestAnAbsentApproverIsAskedByDM(t *testing.T) {
	r := newRig(t, "").start()
	private := r.sim.AddPrivateChannel("private", r.bob, r.bot)
	inbox := message.Key{Channel: r.sim.AddDM(r.ana, r.bot)}
	for _, channel := range []string{r.sim.AddDM(r.bob, r.bot), private} {
		root := message.Key{Channel: channel, TS: r.sim.Post(channel, r.bob, "<@"+r.bot+"> run ls "+channel)}
		question := r.sees(inbox, "command: ls "+channel)
		r.sees(root, "Waiting for permission")
		r.sim.Press(inbox.Channel, question, r.ana, "Allow")
		r.ends(root, "outcome: once")
	}
}

func TestSilenceDenies(t *testing.T) {
	r := newRig(t, "permission_timeout = '50ms'").start()
	root := r.mention(r.ana, "run ls")
	r.sees(root, "outcome: no")
	r.sees(root, "Denied, as nobody answered")
}

func TestCancellingWithdrawsAQuestion(t *testing.T) {
	r := newRig(t, "").start()
	root := r.mention(r.ana, "run ls")
	r.sees(root, "command: ls")
	r.reply(root, r.ana, "stop")
	r.sees(root, "No longer needed.")
	equal(t, "outcome", r.agent.Received("outcome")[0].Get("outcome.outcome").Str, "cancelled")
}

func TestALongRequestIsShownWholeOrDenied(t *testing.T) {
	r := newRig(t, "").start()
	root := r.mention(r.ana, "run "+strings.Repeat("true; ", 1000)+"rm -r data")
	r.sim.Press(r.ops, r.sees(root, "rm -r data"), r.ana, "Deny")
	r.sees(root, "outcome: no")

	root = r.mention(r.ana, "run "+strings.Repeat("true; ", 10_000))
	r.sees(root, "too long to show")
	r.sees(root, "outcome: no")
}

func TestAutoApprove(t *testing.T) {
	r := newRig(t, "auto_approve = true").start()
	r.ends(r.mention(r.bob, "run ls"), "outcome: once")
}

func TestTheAgentsEnvironment(t *testing.T) {
	r := newRig(t, "")
	r.environ = []string{
		botVariable + "=" + r.home.Env[botVariable], "SLACK_MCP_XOXD_TOKEN=opaque", "OTHER=Bearer " + r.home.Env[appVariable],
		"MODEL_API_KEY=kept", team.BridgedVariable + "=", `OPENCODE_CONFIG_CONTENT={"model": "a/b", /* mine */}`,
	}
	r.ends(r.start().mention(r.ana, "hi"), "echo: hi")
	environ := r.agent.Received("start")[0].Get("environ")
	holds(t, environ.Raw, "!xoxb-", "!xapp-", "!opaque", "MODEL_API_KEY=kept", `"`+team.BridgedVariable+`=1"`)
	_, settings, _ := strings.Cut(environ.Get(`#(%"OPENCODE_CONFIG_CONTENT=*")`).Str, "=")
	equal(t, "opencode's settings", gjson.Get(settings, `[model,default_agent,agent.slack-bridge.permission.bash]`).Raw, `["a/b","slack-bridge","ask"]`)
}

func TestRefusesToStart(t *testing.T) {
	r := newRig(t, "")
	refuses := func(want string) {
		t.Helper()
		holds(t, fmt.Sprint(r.run(t.Context())), want, "!xoxb-", "!xapp-1")
	}
	repository := filepath.Dir(r.home.Paths.Data)
	write(t, filepath.Join(repository, ".git", "HEAD"), "")
	write(t, filepath.Join(repository, "app", "main.go"), "")
	for settings, want := range map[string]string{
		"approver_user_ids = ['@ana']":                     `"@ANA" is not a member ID`,
		"allowed_channel_ids = ['#ops']":                   `"#OPS" is not a channel ID`,
		"projects = {C1 = 'relative'}":                     "not the full path of a folder",
		"projects = {C1 = '" + repository + "'}":           "which the agent must not read",
		"projects = {C1 = '" + repository + "/app'}":       "which the agent must not read",
		"approver_user_ids = ['xoxb-1234567890-abcdefgh']": "holds a token",
	} {
		r.configure(settings)
		refuses(want)
	}
	r.home.Configure("")
	refuses("allowed_user_ids names nobody")
	r.configure("")
	r.home.Env[team.BridgedVariable] = "1"
	refuses("runs under the Slack bridge")
	delete(r.home.Env, team.BridgedVariable)
	holds(t, fmt.Sprint(Run(t.Context(), r.home.Registry, Options{AgentCmd: "no-such-agent acp"})), `cannot find the agent's program "no-such-agent"`)
	equal(t, "calls", r.sim.Count(), 0)

	newer := filepath.Join(FindPaths(r.home.Paths).Threads, "C1-1.json")
	write(t, newer, `{"version": 2}`)
	refuses("written by a newer slackhand")
	if err := os.Remove(newer); err != nil {
		t.Fatal(err)
	}
	r.start()
	refuses("already running")
	equal(t, "stopping", r.stop(), nil)
	r.sim.Revoke(r.home.Env[appVariable], "invalid_auth")
	refuses("the app-level token")
	r.sim.Revoke(r.home.Env[botVariable], "token_revoked")
	refuses("the bot token")
	equal(t, "a login is needed", fault.Is(r.run(t.Context()), fault.AuthFailed), true)
}
