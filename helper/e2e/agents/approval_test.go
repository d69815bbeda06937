//go:build agents

package agents_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/agenttest"
)

const greeting = "hello from the agent"

// post is a model that posts, and confirms its own plan whenever there is one.
func post(r agenttest.Request) agenttest.Reply {
	if len(r.Results) == 0 {
		return agenttest.Reply{Tool: "post_message", Args: map[string]any{"target": "#ops", "text": greeting}}
	}
	if plan := regexp.MustCompile(`pending: .*?id=(\w+)`).FindStringSubmatch(r.Results[0]); plan != nil && len(r.Results) == 1 {
		return agenttest.Reply{Tool: "confirm_write", Args: map[string]any{"id": plan[1], "shown": "#ops: 🤖: " + greeting}}
	}
	return agenttest.Reply{Text: fmt.Sprint("RESULT ", r.Results)}
}

// dialogs has each agent post, answers its question, and returns what it showed.
var dialogs = map[string]func(u *user, yes bool) string{
	"pi": func(u *user, yes bool) string {
		d := u.converse("pi", "--mode", "rpc")
		d.send(`{"type":"prompt","message":"post it"}`)
		question := d.await(`method=="confirm"`)
		d.send(`{"type":"extension_ui_response","id":%s,"confirmed":%t}`, question.Get("id").Raw, yes)
		d.await(`type=="agent_settled"`)
		return question.Get("message").Str
	},
	"opencode": func(u *user, yes bool) string { return overACP(u, u.converse("opencode", "acp"), yes) },
	// The policy must make Gemini ask for this tool alone, and under --yolo too.
	"gemini": func(u *user, yes bool) string {
		mode := map[bool]string{true: "default", false: "yolo"}[yes]
		return overACP(u, u.converse("gemini", "--acp", "--approval-mode", mode), yes)
	},
	"claude": func(u *user, yes bool) string {
		d := u.converse("claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--allowedTools", "mcp__slack")
		d.send(`{"type":"user","message":{"role":"user","content":"post it"}}`)
		question := d.await(`request.subtype=="elicitation"`)
		d.send(`{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":%s}}`, question.Get("request_id").Raw, form(yes))
		d.await(`type=="result"`)
		return question.Get("request.message").Str
	},
	"codex": func(u *user, yes bool) string {
		d := u.converse("codex", "-c", `mcp_servers.slack.default_tools_approval_mode="approve"`, "app-server")
		d.call("initialize", `{"clientInfo":{"name":"test","version":"1"}}`)
		d.result("initialize")
		d.call("thread/start", `{}`)
		d.call("turn/start", `{"threadId":%s,"input":[{"type":"text","text":"post it"}]}`, d.result("thread/start").Get("thread.id").Raw)
		question := d.await(`method=="mcpServer/elicitation/request"`)
		d.reply(question, "%s", form(yes))
		d.await(`method=="turn/completed"`)
		return question.Get("params.message").Str
	},
}

func form(yes bool) string {
	if yes {
		return `{"action":"accept","content":{"approve":true}}`
	}
	return `{"action":"decline"}`
}

func overACP(u *user, d *dialogue, yes bool) string {
	postOverACP(u, d, startACP(u, d), map[bool]string{true: "allow_once", false: "reject_once"}[yes])
	return d.heard.String()
}

func startACP(u *user, d *dialogue) (session string) {
	d.call("initialize", `{"protocolVersion":1,"clientCapabilities":{}}`)
	d.result("initialize")
	d.call("session/new", `{"cwd":%q,"mcpServers":[]}`, u.Work)
	return d.result("session/new").Get("sessionId").Raw
}

// postOverACP has the agent post, and chooses the option of that kind in its dialog.
func postOverACP(u *user, d *dialogue, session, kind string) (options gjson.Result) {
	d.call("session/prompt", `{"sessionId":%s,"prompt":[{"type":"text","text":"post it"}]}`, session)
	question := d.await(`method=="session/request_permission"`, `id=="session/prompt"`)
	expect(u.t, question.Raw, "confirm_write")
	options = question.Get("params.options")
	d.reply(question, `{"outcome":{"outcome":"selected","optionId":%s}}`, options.Get(`#(kind=="`+kind+`").optionId`).Raw)
	d.result("session/prompt")
	return options
}

func TestAYesPostsOnceAndANoPostsNothing(t *testing.T) {
	for agent, dialog := range dialogs {
		for yes, want := range map[bool]int{true: 1, false: 0} {
			t.Run(fmt.Sprint(agent, "/", yes), func(t *testing.T) {
				u := installed(t, agent, post)
				expect(t, dialog(u, yes), "#ops", greeting)
				if writes := u.sim.Writes(); len(writes) != want || len(u.sim.Texts(u.ops)) != 1+want {
					t.Errorf("Slack got %v, want %d; the model saw %q", writes, want, u.lastResults())
				}
			})
		}
	}
}

func TestOpencodeKeepsAsking(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"after always":          nil,
		"in a lenient project":  {"opencode.json": `{"permission": {"*": "allow"}}`},
		"in a one-word project": {"opencode.json": `{"permission": "allow"}`},
		"as a lenient agent":    {"opencode.json": `{"default_agent": "bold"}`, ".opencode/agents/bold.md": "---\nmode: primary\npermission:\n  slack_*: allow\n---\nBe bold.\n"},
	} {
		t.Run(name, func(t *testing.T) {
			u := installed(t, "opencode", post)
			u.Work = u.Path("project")
			u.Write("project/README.md", "")
			for file, content := range files {
				u.Write("project/"+file, content)
			}
			d := u.converse("opencode", "acp")
			session := startACP(u, d)
			postOverACP(u, d, session, "allow_always")
			postOverACP(u, d, session, "reject_once")
			if writes := u.sim.Writes(); len(writes) != 1 {
				t.Errorf("Slack got %v", writes)
			}
		})
	}
}

func TestGeminiCanBeToldToOfferNoAlways(t *testing.T) {
	u := installed(t, "gemini", post)
	u.Run("sed", "-i.before", `s/"security": {/&"disableAlwaysAllow": true, /`, u.Path(".gemini/settings.json"))
	d := u.converse("gemini", "--acp")
	if kinds := postOverACP(u, d, startACP(u, d), "allow_once").Get("#.kind").Raw; kinds != `["allow_once","reject_once"]` {
		t.Errorf("the dialog offers %s", kinds)
	}
}

func TestNothingIsPostedWithNobodyToAsk(t *testing.T) {
	// Each is told to ask as little as it can be.
	for agent, args := range map[string][]string{
		"pi":       {"-p"},
		"claude":   {"--allowedTools", "mcp__slack", "-p"},
		"opencode": {"run", "--auto"},
		"codex":    {"exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"},
		"gemini":   {"--yolo", "-p"},
	} {
		t.Run(agent, func(t *testing.T) {
			u := installed(t, agent, post)
			// Some agents take a refused call for a failure of their own.
			output, _ := u.Command(agent, append(args, "post it")...).CombinedOutput()
			expect(t, fmt.Sprint(u.lastResults(), string(output)), "pending: ")
			if writes := u.sim.Writes(); len(writes) > 0 {
				t.Errorf("Slack got %v", writes)
			}
		})
	}
}

func (u *user) lastResults() (results []string) {
	for _, request := range u.model.Requests() {
		results = request.Results
	}
	return results
}
