package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/sjson"

	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/team"
)

var secretForm = plaintext.Pattern(`(?:xoxe\.)?(?:xox[a-z]|xapp)-[A-Za-z0-9%+/=_-]{8,}`)

// Redact hides Slack's tokens and cookies in what an agent said.
func Redact(text string) string { return secretForm().ReplaceAllString(text, "[secret]") }

const (
	opencodeSettings = "OPENCODE_CONFIG_CONTENT"
	opencodeAgent    = "slack-bridge"
)

// environment is the bridge's own without Slack's secrets, marked so that slackhand serves
// the agent no personal account. Of two entries with one name, the later counts.
func (s Spec) environment() (environ []string) {
	kept := map[string]string{}
	for _, entry := range s.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if strings.Contains(name, "SLACK") && (strings.Contains(name, "TOKEN") || strings.Contains(name, "COOKIE")) || secretForm().MatchString(value) {
			continue
		}
		environ, kept[name] = append(environ, entry), value
	}
	// The command may be a wrapper, so every agent gets opencode's variable.
	return append(environ, team.BridgedVariable+"=1", "PWD="+s.Folder, opencodeSettings+"="+s.restrainOpencode(kept))
}

// restrainOpencode adds rules to the owner's settings, since opencode runs tools
// unasked. It follows the last rule that matches, and an agent's rules come after
// all others: so the bridge brings an agent of its own, whose rules none can outrank.
func (s Spec) restrainOpencode(env map[string]string) string {
	// A Slack server other than slackhand would not heed the mark.
	rules := `"*slack*_*":"deny"`
	if !s.Unasked {
		files, _ := json.Marshal(filepath.Join(s.Files, "*"))
		// The long tool results of the owner's own sessions. Only this very rule, with deny, closes them.
		results, _ := json.Marshal(filepath.Join(cmp.Or(env["XDG_DATA_HOME"], env["HOME"]+"/.local/share"), "opencode/tool-output/*"))
		// *_* are the tools of MCP servers. A subagent, started by task, would have its own rules.
		rules = `"*_*":"ask","bash":"ask","edit":"ask","webfetch":"ask","websearch":"ask","task":"deny",` +
			`"external_directory":{"*":"ask",` + string(files) + `:"allow",` + string(results) + `:"deny"},` + rules
	}
	plain, err := hujson.Standardize([]byte(cmp.Or(env[opencodeSettings], "{}")))
	if err != nil {
		plain = []byte("{}")
	}
	settings, _ := sjson.Set(string(plain), "default_agent", opencodeAgent)
	settings, _ = sjson.SetRaw(settings, "agent."+opencodeAgent, `{"mode":"primary","permission":{`+rules+`}}`)
	return settings
}
