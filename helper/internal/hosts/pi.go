package hosts

import (
	"path/filepath"
	"slices"
)

// pi gets the server and the dialog from one extension, so neither is ever
// there without the other. The extension also brings /slack itself.
var pi = agent{
	name:   "pi",
	title:  "pi",
	folder: func(m Machine) string { return m.place("PI_CODING_AGENT_DIR", ".pi/agent") },
	setup: func(m Machine, folder string, _ Options) (setup, error) {
		return setup{
			changes: slices.Concat(
				[]change{m.link(Registration, filepath.Join(folder, "extensions", "slackhand"), "extension")},
				m.skillLinks(folder),
				m.commandLinks(filepath.Join(folder, "prompts"), "slack-*", ".md"),
			),
			approval: "in the extension's dialog",
		}, m.noOtherServer(filepath.Join(folder, "mcp.json"), "mcpServers")
	},
}
