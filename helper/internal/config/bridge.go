package config

// Bridge sets how Slack threads are relayed to an agent.
type Bridge struct {
	AgentCmd string `koanf:"agent_cmd" doc:"The command that starts an ACP agent, such as opencode acp."`
}

func defaultBridge() Bridge { return Bridge{} }
