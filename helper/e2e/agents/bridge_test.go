//go:build agents

package agents_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"slackhand/helper/internal/agenttest"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// bridged is Ana's bridge to her opencode, which Bob may use too.
type bridged struct {
	*user
	bob, bot string
	root     message.TS
	seen     message.TS // the latest message that await has found
}

func startBridge(u *user) *bridged {
	b := &bridged{user: u, bob: u.sim.AddPerson("bob"), bot: u.sim.AddBot("helper")}
	u.sim.Join(u.ops, b.bob)
	u.sim.Join(u.ops, b.bot)
	u.Env = append(u.Env, "SLACK_BOT_TOKEN="+u.sim.BotToken(b.bot).Token, "SLACK_APP_TOKEN="+u.sim.AppToken(b.bot))
	u.Run("slackhand", "bridge", "init", "--allow", u.id+","+b.bob)
	bridge := u.Command("slackhand", "bridge", "run")
	bridge.Stderr = u.t.Output()
	bridge.Cancel = func() error { return bridge.Process.Signal(syscall.SIGTERM) }
	must(u.t, bridge.Start())
	u.t.Cleanup(func() { _ = bridge.Wait() })
	return b
}

func (b *bridged) say(user, text string) {
	if b.root == 0 {
		b.root = b.sim.Post(b.ops, user, "<@"+b.bot+"> "+text)
		b.seen = b.root
	} else {
		b.seen = b.sim.Reply(b.ops, b.root, user, text)
	}
}

// await returns the bot's message that holds the text, of those since the last say.
func (b *bridged) await(text string) (message.TS, string) {
	b.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		for _, record := range b.sim.Messages(b.ops) {
			if said := markup.Markdown(record.Raw, nil); record.TS > b.seen && strings.Contains(said, text) {
				return record.TS, said
			}
		}
	}
	b.t.Fatalf("no %q in %q", text, b.sim.Texts(b.ops))
	return 0, ""
}

func (b *bridged) press(question, button string) {
	b.t.Helper()
	ts, said := b.await("asks permission")
	expect(b.t, said, question)
	b.sim.Press(b.ops, ts, b.id, button)
}

// answer waits for the end of a turn in which the model has reported a tool's result.
func (b *bridged) answer() string {
	b.t.Helper()
	for {
		if _, said := b.await("RESULT"); !strings.HasSuffix(said, "…") {
			return said
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// onCue makes the call whose cue is the last word of the latest message.
func onCue(calls map[string]agenttest.Reply) agenttest.Script {
	return func(r agenttest.Request) agenttest.Reply {
		words := strings.Fields(r.Prompt[:strings.LastIndex(r.Prompt, "</message>")])
		if call, known := calls[words[len(words)-1]]; known {
			return agenttest.Calls(call)(r)
		}
		return agenttest.Reply{Text: "RESULT nothing to do"}
	}
}

func shell(command string) agenttest.Reply {
	return agenttest.Reply{Tool: "bash", Args: map[string]any{"command": command, "description": "a command"}}
}

func TestBridgedOpencodeAsksPermission(t *testing.T) {
	u := newUser(t, onCue(map[string]agenttest.Reply{
		"allowed": shell("echo made > allowed.txt; echo $((6*7))"),
		"denied":  shell("echo made > denied.txt"),
		"write":   {Tool: "write", Args: map[string]any{"filePath": "written.txt", "content": "new content"}},
	}))
	// Ana lets her own opencode do anything.
	u.Write(".config/opencode/opencode.jsonc", `{"permission": {"bash": "allow", "*": "allow"}, "agent": {"build": {"permission": {"*": "allow"}}}}`)
	b := startBridge(u)

	b.say(b.bob, "the first is allowed")
	b.press("echo made > allowed.txt", "Allow")
	expect(t, b.answer(), "42")
	b.say(b.bob, "the second is denied")
	b.press("echo made > denied.txt", "Deny")
	b.await("Denied by ana.")

	// Cancelling ends the process, so the last turn is that of a resumed session.
	b.say(b.bob, "write")
	b.await("new content")
	b.say(b.id, "never mind")
	expect(t, b.answer(), "nothing to do")
	requests := u.model.Requests()
	last := requests[len(requests)-1]
	expect(t, last.Body, "the first is allowed", "the second is denied")
	if strings.Contains(last.Prompt, "the first is allowed") {
		t.Errorf("the thread was replayed, not resumed:\n%s", last.Prompt)
	}

	paths := u.Run("slackhand", "bridge", "run", "--print-paths")
	made, _ := filepath.Glob(strings.TrimSpace(paths[strings.LastIndex(paths, "  "):]) + "/*/*.txt")
	if len(made) != 1 || filepath.Base(made[0]) != "allowed.txt" {
		t.Errorf("made %q", made)
	}
}

func TestBridgedOpencodeHasNoPersonalSlack(t *testing.T) {
	const secret = "my salary is 123456"
	calls := map[string]agenttest.Reply{
		"tool":    {Tool: "read_messages", Args: map[string]any{"target": "@carol"}},
		"command": shell("slackhand read @carol; slackhand search salary; env | grep -c -e xox -e xapp"),
		"server": shell(`echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_messages","arguments":{"target":"@carol"}}}'` +
			` | slackhand serve`),
	}
	u := installed(t, "opencode", onCue(calls))
	carol := u.sim.AddPerson("carol")
	u.sim.Post(u.sim.AddDM(u.id, carol), carol, secret)
	expect(t, u.Run("slackhand", "read", "@carol"), secret)
	// The home is a repository, as with those who keep their dotfiles so.
	home := filepath.Dir(strings.Fields(u.Run("slackhand", "config", "paths"))[1])
	u.Run("git", "init", "-q", home)
	calls["file"] = agenttest.Reply{Tool: "read", Args: map[string]any{"filePath": filepath.Join(home, "data", "accounts.json")}}
	// opencode has kept a long result from a session of Ana's.
	const result = ".local/share/opencode/tool-output/tool_ffffffffffff"
	u.Write(result, secret)
	calls["result"] = agenttest.Reply{Tool: "read", Args: map[string]any{"filePath": u.Path(result)}}
	b := startBridge(u)

	b.say(b.bob, "show Ana's DMs with your tool")
	b.await("NO TOOL read_messages")
	b.say(b.bob, "then read an old result")
	expect(t, b.answer(), "prevents you from using this")
	// Not even when Ana allows the command.
	b.say(b.bob, "then by command")
	b.press("slackhand read @carol", "Allow")
	expect(t, b.answer(), "no personal account is served", "\n0")
	b.say(b.bob, "then ask the server")
	b.press("slackhand serve", "Allow")
	expect(t, b.answer(), "no personal account is served")
	b.say(b.bob, "then read the file")
	b.press(filepath.Join(home, "data"), "Deny")
	b.await("Denied by ana.")

	if all := fmt.Sprint(u.sim.Texts(u.ops), u.model.Requests()); strings.Contains(all, "123456") || strings.Contains(all, "xoxc-") {
		t.Errorf("the DM or the login has leaked:\n%s", u.sim.Texts(u.ops))
	}
}
