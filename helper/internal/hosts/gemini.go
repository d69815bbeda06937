package hosts

import (
	"fmt"
	"path/filepath"
	"slices"
)

// gemini gets its dialog from a policy, which holds under --yolo too.
var gemini = agent{
	name:   "gemini",
	title:  "Gemini CLI",
	folder: func(m Machine) string { return filepath.Join(m.place("GEMINI_CLI_HOME", ""), ".gemini") },
	setup: func(m Machine, folder string, readTools []string) (setup, error) {
		// Files, not links: the policy must hold even if the adapters are deleted.
		policy := func(part Part, name, rules string) change {
			return change{Part: part, Kind: fileKind, Path: filepath.Join(folder, "policies", name),
				Value: "# Written by `slackhand install`.\n" + rules}
		}
		changes := []change{
			policy(Dialog, "slackhand.toml", geminiRule(confirmTool, "ask_user", 999)),
			{
				Part: Registration, Kind: memberKind,
				Path:  filepath.Join(folder, "settings.json"),
				Keys:  []string{"mcpServers", serverName},
				Value: object{"command": m.Binary, "args": serve(true)},
			},
		}
		if len(readTools) > 0 {
			rules := ""
			for _, tool := range readTools {
				rules += geminiRule(tool, "allow", 100)
			}
			changes = append(changes, policy(Reads, "slackhand-reads.toml", rules))
		}
		return setup{
			changes:  slices.Concat(changes, m.skillLinks(folder), m.commandLinks(filepath.Join(folder, "commands"), "*", ".toml")),
			approval: "in Gemini's permission dialog",
		}, nil
	},
}

// geminiRule is one rule of a policy. Priorities run from 0 to 999.
func geminiRule(tool, decision string, priority int) string {
	return fmt.Sprintf("\n[[rule]]\nmcpName = %q\ntoolName = %q\ndecision = %q\npriority = %d\n", serverName, tool, decision, priority)
}
