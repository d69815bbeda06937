package hosts

import "path/filepath"

// codexVariables are those that slackhand reads and Codex would not pass on.
var codexVariables = []any{
	"SLACKHAND_HOME", "SLACKHAND_API_URL", "SLACKHAND_BRIDGED", "TZ",
	"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR",
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
	"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// codex needs no dialog installed, as the server asks through MCP elicitation.
// It has skills, but no slash commands.
var codex = agent{
	name:   "codex",
	title:  "Codex",
	folder: func(m Machine) string { return m.place("CODEX_HOME", ".codex") },
	setup: func(m Machine, folder string, _ []string) (setup, error) {
		server := change{
			Part: Registration, Kind: tableKind,
			Path:  filepath.Join(folder, "config.toml"),
			Keys:  []string{"mcp_servers", serverName},
			Value: object{"command": m.Binary, "args": serve(false), "env_vars": codexVariables},
		}
		return setup{
			changes:  append([]change{server}, m.skillLinks(folder)...),
			approval: "in a form that slackhand shows",
		}, nil
	},
}
