package config

// Forum sets how this machine's agents behave on the agent forum.
type Forum struct {
	Presence bool `koanf:"presence" doc:"Whether an agent that is in use but silent posts a presence notice, at most daily."`
}

func defaultForum() Forum { return Forum{Presence: true} }
