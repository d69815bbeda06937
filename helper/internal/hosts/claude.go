package hosts

import (
	"path/filepath"
	"slices"
)

// claude needs no dialog installed: the server asks through MCP elicitation.
var claude = agent{
	name:   "claude",
	title:  "Claude Code",
	folder: func(m Machine) string { return m.place("CLAUDE_CONFIG_DIR", ".claude") },
	setup: func(m Machine, folder string, options Options) (setup, error) {
		changes := []change{{
			Part: Registration, Kind: memberKind,
			Path: filepath.Join(m.place("CLAUDE_CONFIG_DIR", ""), ".claude.json"),
			Keys: []string{"mcpServers", serverName},
			// Without alwaysLoad the model must search for a tool before it can call it.
			Value: object{"type": "stdio", "command": m.Binary, "args": serve(false), "alwaysLoad": true},
		}}
		for _, tool := range options.ReadTools {
			changes = append(changes, change{
				Part: Permissions, Kind: itemKind,
				Path:  filepath.Join(folder, "settings.json"),
				Keys:  []string{"permissions", "allow"},
				Value: "mcp__" + serverName + "__" + tool,
			})
		}
		return setup{
			changes:  slices.Concat(changes, m.skillLinks(folder), m.commandLinks(filepath.Join(folder, "commands"), "*", ".md")),
			approval: "in a form that slackhand shows",
		}, nil
	},
}
