//go:build agents

package agents_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/agenttest"
)

func TestEveryAgentSearchesUntilUninstall(t *testing.T) {
	for agent := range headless {
		t.Run(agent, func(t *testing.T) {
			u := installed(t, agent, search)
			expect(t, u.prompt(agent, "what is the MTU?"), "RESULT", fact)
			// Codex lists its skills without their descriptions.
			if !regexp.MustCompile(`Read, search and post in the user|- slack: `).MatchString(u.model.Requests()[0].Body) {
				t.Error("the model was not told of the skill")
			}

			// The agent has now rewritten some of its own files.
			expect(t, u.Run("slackhand", "install", "--agent", agent), "already set up")
			u.Run("slackhand", "uninstall")
			expect(t, u.prompt(agent, "what is the MTU?"), "NO TOOL search_messages")
		})
	}
}

func TestInstallTwiceThenUninstall(t *testing.T) {
	u := newUser(t, search)
	unchanged := func(want map[string]string, args ...string) string {
		t.Helper()
		output := u.Run("slackhand", args...)
		if diff := cmp.Diff(want, snapshot(t, u.Dir)); diff != "" {
			t.Fatalf("after %q (-want +got):\n%s", args, diff)
		}
		return output
	}
	before := snapshot(t, u.Dir)
	expect(t, unchanged(before, "install", "--dry-run"), "add "+u.Path(".codex/config.toml")+": mcp_servers.slack")
	if command := gjson.Get(unchanged(before, "install", "--print"), "mcpServers.slack.command"); command.Str != u.Path(".local/bin/slackhand") {
		t.Errorf("--print names %q", command.Str)
	}
	expect(t, u.Run("slackhand", "install", "--allow-reads"),
		"pi: set up", "Claude Code: set up", "opencode: set up", "Codex: set up", "Gemini CLI: set up", "service install")
	unchanged(snapshot(t, u.Dir), "install", "--allow-reads")
	u.Run("slackhand", "uninstall")
	unchanged(before, "uninstall")
}

func TestAgentsListTheServer(t *testing.T) {
	colours := regexp.MustCompile(`\x1b\[\d*m`)
	for _, agent := range []string{"claude", "opencode", "gemini"} {
		t.Run(agent, func(t *testing.T) {
			u := installed(t, agent, search)
			u.Work = u.Dir // Claude Code starts no server in a folder that it does not trust
			if list := u.Run(agent, "mcp", "list"); !regexp.MustCompile(`(?i)[✓✔] slack|slack.*[✓✔] connected`).MatchString(colours.ReplaceAllString(list, "")) {
				t.Errorf("not connected:\n%s", list)
			}
		})
	}
}

func TestSlashCommands(t *testing.T) {
	for _, c := range []struct {
		agent string
		args  []string
		want  string
	}{
		{"pi", []string{"-p", "/slack-search mtu in:#ops"}, "Query: mtu in:#ops"},
		{"claude", []string{"-p", "/slack-search mtu in:#ops"}, "Query: mtu in:#ops"},
		{"claude", []string{"-p", "/slack ops 20"}, "`/slack ops 20` reads"},
		{"gemini", []string{"-p", "/slack-search mtu in:#ops"}, "Query: mtu in:#ops"},
		{"gemini", []string{"-p", "/slack ops 20"}, "Arguments: ops 20"},
		{"opencode", []string{"run", "--command", "slack-search", "mtu", "in:#ops"}, "Query: mtu in:#ops"},
		{"opencode", []string{"run", "--command", "slack", "ops", "20"}, "Arguments: ops 20"},
	} {
		t.Run(c.agent, func(t *testing.T) {
			u := installed(t, c.agent, search)
			expect(t, u.Run(c.agent, c.args...), "RESULT", fact)
			expect(t, u.model.Requests()[0].Prompt, c.want)
		})
	}
}

func TestManifestsPassTheirValidators(t *testing.T) {
	u := installed(t, "pi", agenttest.Calls())
	adapters := gjson.Get(u.Run("slackhand", "config", "paths", "--json"), "data").Str + "/adapters/bundle"
	expect(t, u.Run("claude", "plugin", "validate", "--strict", adapters), "Validation passed")
	expect(t, u.Run("gemini", "extensions", "validate", adapters), "successfully validated")
}

func TestInspectorAcceptsEveryTool(t *testing.T) {
	u := newUser(t, search)
	u.Write("mcp.json", `{"mcpServers": {"slack": {"command": "env", "args": ["`+strings.Join(u.Env, `", "`)+`", "slackhand", "serve", "--approval", "host"]}}}`)
	output := u.Run("mcp-inspector", "--cli", "--config", u.Path("mcp.json"), "--server", "slack", "--method", "tools/list", "--strict")
	if strings.Contains(strings.ToLower(output), "warning") {
		t.Errorf("Inspector warns:\n%s", output)
	}
	expect(t, output, `"search_messages"`, `"post_message"`, `"confirm_write"`)
}
