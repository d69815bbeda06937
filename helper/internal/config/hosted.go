package config

// Hosted sets how the tools of Slack's hosted MCP server are offered.
type Hosted struct {
	Enabled bool `koanf:"enabled" doc:"Whether OAuth workspaces also offer the tools of Slack's hosted MCP server."`
}

func defaultHosted() Hosted { return Hosted{} }
