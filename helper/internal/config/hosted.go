package config

import "time"

// Hosted sets how the tools of Slack's hosted MCP server are offered.
type Hosted struct {
	Enabled        bool          `koanf:"enabled" doc:"Whether an OAuth workspace also offers the tools of Slack's hosted MCP server."`
	Timeout        time.Duration `koanf:"timeout" min:"1" doc:"How long one request to it may take."`
	Queue          int           `koanf:"queue" doc:"How many calls may wait while four are running. More are refused."`
	MaxResultBytes int           `koanf:"max_result_bytes" min:"100" doc:"Where a tool's result is cut."`
}

func defaultHosted() Hosted {
	return Hosted{Timeout: 30 * time.Second, Queue: 16, MaxResultBytes: 40_000}
}
