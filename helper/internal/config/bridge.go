package config

import "time"

// Bridge sets how Slack threads are relayed to an agent.
type Bridge struct {
	AgentCmd          string            `koanf:"agent_cmd" doc:"The command that starts an ACP agent. It is split as by a shell, but no shell runs it."`
	AllowedUserIDs    []string          `koanf:"allowed_user_ids" doc:"The only people whose messages reach the agent. The bridge does not start while this is empty."`
	AllowedChannelIDs []string          `koanf:"allowed_channel_ids" doc:"If not empty, only these conversations are served. The word dm stands for all DMs with the bot."`
	ApproverUserIDs   []string          `koanf:"approver_user_ids" doc:"Who may answer the agent's permission requests. Empty means the first allowed user."`
	AutoApprove       bool              `koanf:"auto_approve" doc:"True grants every permission request, which gives each allowed user your shell."`
	PermissionTimeout time.Duration     `koanf:"permission_timeout" min:"1" doc:"How long a permission request waits before it is denied."`
	FollowUp          string            `koanf:"follow_up" oneof:"cancel queue" doc:"What a message does to a running turn. cancel: the agent starts again with it. queue: it waits."`
	SystemPrompt      string            `koanf:"system_prompt" doc:"What a session is told first. {skills} stands for the names of the installed skills. Empty means the built-in text."`
	Projects          map[string]string `koanf:"projects" doc:"A working folder for each of these channel IDs. Any other thread has an empty folder of its own."`
	MaxTurns          int               `koanf:"max_concurrent_turns" min:"1" doc:"How many agent processes run at once. Further threads wait."`
	TurnsPerHour      int               `koanf:"turns_per_hour" min:"1" doc:"The most turns that one thread gets in an hour."`
	TurnTimeout       time.Duration     `koanf:"turn_timeout" min:"1" doc:"How long one turn may take."`
	IdleTimeout       time.Duration     `koanf:"idle_timeout" min:"1" doc:"How long an idle agent keeps running. Its session resumes with the next message."`
}

func defaultBridge() Bridge {
	return Bridge{
		AgentCmd: "opencode acp", FollowUp: "cancel", MaxTurns: 4, TurnsPerHour: 30,
		PermissionTimeout: 5 * time.Minute, TurnTimeout: time.Hour, IdleTimeout: 15 * time.Minute,
	}
}
