package hosts

import "path/filepath"

// codexVariables lists what Codex is to pass on, as by itself it passes almost
// nothing: the settings, the bridge's mark, and what a browser window needs.
func codexVariables() (names []any) {
	for _, name := range append(Variables(), "SLACKHAND_BRIDGED",
		"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS") {
		names = append(names, name)
	}
	return names
}

// codex needs no dialog installed, as the server asks through MCP elicitation.
// It has skills, but no slash commands.
var codex = agent{
	name:   "codex",
	title:  "Codex",
	folder: func(m Machine) string { return m.place("CODEX_HOME", ".codex") },
	setup: func(m Machine, folder string, _ Options) (setup, error) {
		server := change{
			Part: Registration, Kind: tableKind,
			Path:  filepath.Join(folder, "config.toml"),
			Keys:  []string{"mcp_servers", serverName},
			Value: object{"command": m.Binary, "args": serve(false), "env_vars": codexVariables()},
		}
		return setup{
			changes:  append([]change{server}, m.skillLinks(folder)...),
			approval: "in a form that slackhand shows",
		}, nil
	},
}
