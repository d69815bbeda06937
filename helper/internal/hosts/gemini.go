package hosts

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// geminiSkill is the slack skill's name in Gemini, which makes each skill a
// command, and would rename /slack if the two had one name.
const geminiSkill = "slack-guide"

// gemini gets its dialog from a policy, which holds under --yolo too.
var gemini = agent{
	name:   "gemini",
	title:  "Gemini CLI",
	folder: func(m Machine) string { return filepath.Join(m.place("GEMINI_CLI_HOME", ""), ".gemini") },
	setup:  setUpGemini,
}

// Each of Gemini's dialogs offers to allow all of the server's tools, and that
// choice outranks any policy. So the one tool that sends is the only one that asks.
func setUpGemini(m Machine, folder string, options Options) (setup, error) {
	// Files, not links: the policy must hold even if the adapters are deleted.
	policy := func(part Part, name, rules string) change {
		return change{Part: part, Kind: fileKind, Path: filepath.Join(folder, "policies", name), Value: "# Written by `slackhand install`.\n" + rules}
	}
	changes := []change{
		policy(Dialog, "slackhand.toml", geminiRule(confirmTool, "ask_user", 999)),
		{
			Part: Registration, Kind: memberKind,
			Path: filepath.Join(folder, "settings.json"),
			Keys: []string{"mcpServers", serverName},
			// A trusted server's calls skip the dialog, whatever the policy says.
			Value: object{"command": m.Binary, "args": serve(true), "trust": false},
		},
	}
	// By name: a wildcard would also allow a project's own server called slack.
	var named strings.Builder
	for _, tool := range options.Tools {
		if tool != confirmTool {
			named.WriteString(geminiRule(tool, "allow", 0))
		}
	}
	if named.Len() > 0 {
		changes = append(changes, policy(Permissions, "slackhand-tools.toml", named.String()))
	}

	skills := m.skillLinks(folder)
	for i, link := range skills {
		if filepath.Base(link.Path) == "slack" {
			skills[i] = m.link(Links, filepath.Join(folder, "skills", geminiSkill), geminiSkill)
		}
	}
	return setup{
		changes:  slices.Concat(changes, skills, m.commandLinks(filepath.Join(folder, "commands"), "*", ".toml")),
		approval: "in Gemini's permission dialog (reads run unasked)",
	}, nil
}

// geminiRule is one rule of a policy; priorities run from 0 to 999. It gives the
// tool's full name, because a rule with mcpName matches nothing under --acp.
func geminiRule(tool, decision string, priority int) string {
	return fmt.Sprintf("\n[[rule]]\ntoolName = \"mcp_%s_%s\"\ndecision = %q\npriority = %d\n", serverName, tool, decision, priority)
}

// geminiCommand turns a Markdown command into Gemini's TOML.
func geminiCommand(markdown string) (string, error) {
	header, body, _ := strings.Cut(markdown, "\n---\n")
	_, description, _ := strings.Cut(header, "\ndescription: ")
	description, _, _ = strings.Cut(description, "\n")
	encoded, err := toml.Marshal(struct {
		Description string `toml:"description"`
		Prompt      string `toml:"prompt,multiline"`
	}{description, strings.ReplaceAll(body, "$ARGUMENTS", "{{args}}")})
	return string(encoded), err
}
