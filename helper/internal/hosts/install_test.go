package hosts

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slackhand/helper/fault"
)

const (
	claudeFile   = ".claude.json"
	opencodeFile = ".config/opencode/opencode.json"
	codexFile    = ".codex/config.toml"
	geminiFile   = ".gemini/settings.json"
)

var usedHome = map[string]string{
	claudeFile:              "{\n  \"numStartups\": 4,\n  \"mcpServers\": {}\n}",
	".claude/settings.json": `{"permissions":{"allow":["Bash(ls)","mcp__slack__status"]}}`,
	opencodeFile + "c":      "{\n\t// Mine.\n\t\"mcp\": {\n\t\t\"docs\": {\"type\": \"remote\"}, // keep\n\t},\n\t\"permission\": {\"*\": \"allow\"}\n}\n",
	codexFile:               "model = \"m\" # mine\n\n[mcp_servers.docs]\ncommand = \"docs\"\n",
	geminiFile:              "{\n  /* theme */\n  \"ui\": {}\n}\n",
	".pi/agent/mcp.json":    `{"mcpServers": {"docs": {"command": "docs"}}}`,
}

func homes() map[string]map[string]string {
	windows := map[string]string{}
	for name, content := range usedHome {
		windows[name] = "\uFEFF" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	return map[string]map[string]string{
		"empty":        nil,
		"used":         usedHome,
		"BOM and CRLF": windows,
		"blank files":  {claudeFile: "", opencodeFile: "\n", codexFile: "", geminiFile: "{}"},
		"no last line": {codexFile: `model = "m"`},
	}
}

func TestInstallIsRepeatableAndUninstallIsExact(t *testing.T) {
	for name, files := range homes() {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, files)
			before := h.snapshot()
			options := Options{Agents: Names(), Tools: []string{"status"}, ReadTools: []string{"status", "read_messages"}, DryRun: true}
			planned := h.run(h.Install, options)
			if h.expectSame(before); exists(h.Paths.Data) {
				t.Error("a dry run made the data folder")
			}
			options.DryRun = false
			if diff := cmp.Diff(planned, h.run(h.Install, options)); diff != "" {
				t.Errorf("the dry run said otherwise:\n%s", diff)
			}
			if faults := h.faults(); len(faults) > 0 {
				t.Errorf("faults after installing: %v", faults)
			}
			h.expect(".claude/settings.json", `"mcp__slack__read_messages"`)
			h.expect(".pi/agent/extensions/slackhand/binary.ts", `binary = "/opt/my tools/slackhand"`)
			h.expect(".gemini/commands/slack-search.toml", "Search Slack", "Query: {{args}}")

			installed := h.snapshot()
			if steps := slices.Concat(h.run(h.Install, options), h.install()); len(steps) > 0 {
				t.Errorf("installing again did %v", steps)
			}
			h.run(h.Uninstall, Options{DryRun: true})
			h.expectSame(installed)

			h.uninstall()
			if h.expectSame(before); exists(h.adapters()) {
				t.Error("the adapters are still there")
			}
		})
	}
}

func TestOnlyAgentsThatAreThereGetIt(t *testing.T) {
	h := newHome(t, map[string]string{"bin/pi": "", "elsewhere/config.toml": ""})
	h.must(os.Chmod(h.path("bin/pi"), 0o700))
	h.env["PATH"], h.env["CODEX_HOME"] = h.path("bin"), h.path("elsewhere")
	report, err := h.Install(Options{})
	if err != nil || len(report.Agents) != 2 || report.Agents[0].Agent != "pi" || report.Agents[1].Agent != "codex" {
		t.Fatalf("report = %+v, %v", report, err)
	}
	h.expect("elsewhere/config.toml", "[mcp_servers.slack]")

	h.install(" Claude-Code")
	h.uninstall("pi", "codex")
	h.expect(".claude/skills/slack/SKILL.md", "name: slack")
	if _, err := h.Install(Options{Agents: []string{"cursor"}}); !fault.Is(err, fault.Invalid) {
		t.Errorf("an unknown agent: %v", err)
	}
}

func TestAnAgentThatCannotTakeItIsLeftAlone(t *testing.T) {
	const theirs = `{"mcpServers": {"slack": {"command": "npx"}}}`
	for _, c := range []struct{ agent, file, content, cause string }{
		{"pi", ".pi/agent/mcp.json", theirs, "mcpServers.slack is not slackhand's"},
		{"claude", claudeFile, theirs, "mcpServers.slack is not slackhand's"},
		{"gemini", geminiFile, theirs, "mcpServers.slack is not slackhand's"},
		{"gemini", ".gemini/policies/slackhand.toml", "# mine", "slackhand.toml is not slackhand's"},
		{"opencode", opencodeFile, `{"mcp": {"slack": {"type": "remote"}}}`, "mcp.slack is not slackhand's"},
		{"opencode", ".config/opencode/config.json", `{"mcp": {"slack": {"type": "remote"}}}`, "mcp.slack is not slackhand's"},
		{"codex", codexFile, "[mcp_servers.slack]\nurl = \"x\"\n", "mcp_servers.slack is not slackhand's"},
		{"claude", claudeFile, "{\n\"a\" 1}", "line 2"},
		{"gemini", geminiFile, `{"mcpServers": null}`, `"mcpServers" is not an object`},
		{"codex", codexFile, "model = ", "cannot edit"},
		{"codex", codexFile, "mcp_servers = {docs = {command = 'docs'}}\n", "not written as [tables]"},
	} {
		h := newHome(t, map[string]string{c.file: c.content})
		before := h.snapshot()
		report, err := h.Install(Options{Agents: []string{c.agent}})
		h.must(err)
		if failure := report.Agents[0].Failure; failure == nil || !strings.Contains(failure.Message, c.cause) || failure.Next == "" {
			t.Errorf("%s with %s: failure = %v, want %q", c.agent, c.content, failure, c.cause)
		}
		h.expectSame(before)
		h.uninstall()
		h.expectSame(before)
	}
}

func TestTheUsersOwnCommandStays(t *testing.T) {
	h := newHome(t, map[string]string{".claude/commands/slack-post.md": "mine"})
	before := h.snapshot()
	if steps := h.install(); !slices.Contains(steps, Step{Keep, Links, h.path(".claude/commands/slack-post.md")}) {
		t.Errorf("steps = %v", steps)
	}
	h.expect(".claude/commands/slack-search.md", "search_messages")
	h.uninstall()
	h.expectSame(before)
}

func TestLaterEditsSurviveAnUpdateAndUninstall(t *testing.T) {
	h := newHome(t, nil)
	h.install("claude", "codex", "gemini")
	h.edit(claudeFile, "{", "{\n  \"numStartups\": 9,")
	h.edit(claudeFile, `"type"`, `"env": {"TZ": "UTC"}, "type"`)
	h.write(codexFile, h.read(codexFile)+"# slow\ntool_timeout_sec = 600\n\n# Mine.\n[tui]\nmouse = true\n\n[mcp_servers.slack.tools.status]\napproval_mode = \"approve\"\n")
	h.edit(geminiFile, h.Binary, "npx")

	h.Binary = "/new/slackhand"
	h.install("claude", "codex")
	h.expect(claudeFile, h.Binary, `"TZ": "UTC"`)
	h.expect(codexFile, h.Binary, "tool_timeout_sec = 600\n", "approval_mode")

	h.uninstall()
	h.expect(geminiFile, "npx", `"--approval"`)
	h.expect(".gemini/policies/slackhand.toml", "ask_user") // that server still relies on it
	if got := h.read(claudeFile) + h.read(codexFile); got != "{\n  \"numStartups\": 9\n}\n\n# Mine.\n[tui]\nmouse = true\n" {
		t.Errorf("left behind: %q", got)
	}
}

func TestOpencodeIsTrustedOnlyWhereItAsks(t *testing.T) {
	for settings, asks := range map[string]bool{
		`{"permission": {"*": "allow"}}`:                                                      true,
		`{"permission": {"slack_confirm_write": "ask", "slack_*": "allow"}}`:                  true,
		`{"agent": {"build": {"permission": {"bash": "allow"}}}}`:                             true,
		`{"agent": {"build": {"permission": {"*": "allow", "slack_confirm_write": "deny"}}}}`: true,
		`{"permission": "allow"}`:                                                             false,
		`{"permission": {"slack_confirm_write": "allow"}}`:                                    false,
		`{"agent": {"build": {"permission": "allow"}}}`:                                       false,
		`{"agent": {"build": {"permission": {"slack*": {"*": "allow"}}}}}`:                    false,
		`{"agent": {"build": {"tools": {"slack_*": true}}}}`:                                  false,
	} {
		h := newHome(t, map[string]string{opencodeFile: settings})
		h.install()
		rules, _ := readList(h.path(opencodeFile), "permission")
		if trusted := strings.Contains(h.read(opencodeFile), `"--approval"`); trusted != asks || asks && allows(rules) {
			t.Errorf("%s became %s", settings, h.read(opencodeFile))
		}
		if steps := h.install(); len(steps) > 0 {
			t.Errorf("%s: installing again did %v", settings, steps)
		}
	}
}

func TestOpencodeFollowsItsUserToAnotherFile(t *testing.T) {
	h := newHome(t, nil)
	h.install("opencode")
	h.write(opencodeFile+"c", "{}")
	h.install()
	if h.expect(opencodeFile+"c", `"--approval"`, `"ask"`); exists(h.path(opencodeFile)) {
		t.Errorf("left behind: %s", h.read(opencodeFile))
	}
}

func TestCheckNamesWhatInstallRepairs(t *testing.T) {
	h := newHome(t, usedHome)
	h.install()
	h.must(os.Remove(h.path(".codex/skills/slack")))
	h.must(os.Remove(h.path(".gemini/policies/slackhand.toml")))
	h.must(os.WriteFile(filepath.Join(h.adapters(), "commands", "retired.md"), []byte("old"), 0o600))
	h.edit(opencodeFile+"c", `"ask"`, `"ask", "slack_*": "allow"`)
	h.edit(claudeFile, `"serve"`, `"surf"`)

	want := []string{"Claude Code registration", "Codex links", "Gemini CLI dialog", "adapters", "opencode dialog"}
	if got := slices.Sorted(maps.Keys(h.faults())); !slices.Equal(got, want) {
		t.Errorf("faults = %q, want %q", got, want)
	}
	if h.install(); len(h.faults()) > 0 {
		t.Errorf("faults after installing again: %v", h.faults())
	}
}

func TestLinkedSettingsStayLinked(t *testing.T) {
	h := newHome(t, map[string]string{"dotfiles/claude.json": "{}\n"})
	h.must(os.Symlink("dotfiles/claude.json", h.path(claudeFile)))
	before := h.snapshot()
	h.install("claude")
	h.expect("dotfiles/claude.json", h.Binary)
	h.uninstall()
	h.expectSame(before)
}

func TestInstallsAtTheSameTimeLoseNothing(t *testing.T) {
	h := newHome(t, usedHome)
	before := h.snapshot()
	var installs sync.WaitGroup
	for _, name := range Names() {
		installs.Go(func() {
			if _, err := h.Install(Options{Agents: []string{name}}); err != nil {
				t.Error(err)
			}
		})
	}
	installs.Wait()
	if len(h.uninstall()) == 0 {
		t.Error("nothing was installed")
	}
	h.expectSame(before)
}

func TestANewerLedgerIsRefused(t *testing.T) {
	h := newHome(t, usedHome)
	h.must(os.MkdirAll(h.Paths.Data, 0o700))
	h.must(writeText(filepath.Join(h.Paths.Data, "installed.json"), `{"version": 2, "agents": []}`))
	before := h.snapshot()
	if _, err := h.Install(Options{}); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("err = %v", err)
	}
	h.expectSame(before)
}
