// Package config finds slackhand's folders, and reads and edits config.toml.
package config

import "time"

// Config is every setting. The doc tags are the text of docs/configuration.md.
type Config struct {
	Version          int      `koanf:"version" doc:"The format of this file."`
	DefaultWorkspace string   `koanf:"default_workspace" doc:"The workspace to use when none is named. Empty means the first one added."`
	Exclude          []string `koanf:"exclude" holds:"conversations" doc:"Conversations that are never read, searched or stored: names, IDs, globs, @person, or dm for all DMs and group DMs."`
	EnabledTools     []string `koanf:"enabled_tools" doc:"If not empty, only these MCP tools are listed."`
	TokenFile        string   `koanf:"token_file" holds:"path" doc:"A file that holds the token, for secrets kept elsewhere."`
	CookieFile       string   `koanf:"cookie_file" holds:"path" doc:"A file that holds the d cookie, for secrets kept elsewhere."`

	Slack   Slack   `koanf:"slack"`
	Login   Login   `koanf:"login"`
	Archive Archive `koanf:"archive"`
	Writes  Writes  `koanf:"writes"`
	Hosted  Hosted  `koanf:"hosted"`
	Forum   Forum   `koanf:"forum"`
	Bridge  Bridge  `koanf:"bridge"`
}

// Slack sets how the client behaves towards Slack.
type Slack struct {
	CallsPerMinute int    `koanf:"calls_per_minute" min:"1" doc:"The pace of background work, shared by all processes. A user's own call never waits behind it."`
	UserAgent      string `koanf:"user_agent" doc:"The User-Agent header. Empty means slackhand and its version."`
}

// Login sets how signing in works.
type Login struct {
	Browser       string        `koanf:"browser" doc:"The Chrome, Chromium, Edge or Brave to start. Empty means the first one found."`
	Timeout       time.Duration `koanf:"timeout" min:"1" doc:"How long to wait for the person to sign in."`
	OAuthClientID string        `koanf:"oauth_client_id" doc:"The client ID of your own Slack app."`
	OAuthPort     int           `koanf:"oauth_port" doc:"The loopback port of the OAuth callback."`
}

// Archive sets what is stored, and when.
type Archive struct {
	Enabled        bool          `koanf:"enabled" doc:"False stores no message text."`
	AutoSync       bool          `koanf:"auto_sync" doc:"Whether a running server keeps the archive up to date."`
	SyncEnterprise bool          `koanf:"sync_enterprise" doc:"Whether background work may also use an Enterprise browser session."`
	Interval       time.Duration `koanf:"interval" min:"1" doc:"The time between background syncs."`
	Days           int           `koanf:"days" doc:"How far back the first sync reaches. 0 takes everything."`
}

// Writes sets what may be written as the user. No MCP tool changes it.
type Writes struct {
	Mode        string   `koanf:"mode" oneof:"ask off" doc:"ask: a person approves each write. off: nothing is written."`
	Allow       []string `koanf:"allow" holds:"conversations" doc:"If not empty, writes go only to these conversations."`
	Auto        []string `koanf:"auto" holds:"conversations" doc:"Conversations in which writes need no approval."`
	ThreadsOnly bool     `koanf:"threads_only" doc:"True refuses top-level posts."`
	Prefix      string   `koanf:"prefix" doc:"What an agent's message starts with, before the colon. Empty means nothing."`
}

// Off reports whether all writing is switched off.
func (w Writes) Off() bool { return w.Mode == "off" }

// formatVersion is the newest layout of config.toml that this build reads.
const formatVersion = 1

// Default returns the settings of a user who has set nothing.
func Default() Config {
	return Config{
		Version: formatVersion,
		Slack:   Slack{CallsPerMinute: 40},
		Login:   Login{Timeout: 5 * time.Minute, OAuthPort: 3118},
		Archive: Archive{Enabled: true, AutoSync: true, Interval: 5 * time.Minute, Days: 90},
		Writes:  Writes{Mode: "ask", Prefix: "🤖"},
		Hosted:  defaultHosted(),
		Forum:   defaultForum(),
		Bridge:  defaultBridge(),
	}
}
