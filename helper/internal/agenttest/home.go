package agenttest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience is generous, because an agent starts slowly on a busy machine.
const patience = 3 * time.Minute

// offline switches off everything for which the agents would use the network.
var offline = []string{
	"PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1", "PI_TELEMETRY=0",
	"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
	"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
	"npm_config_offline=true", "MCP_INSPECTOR_SECRET_STORE=memory",
}

// Home is a throwaway home folder in which every agent talks to one Model.
type Home struct {
	Dir  string   // HOME
	Work string   // an empty folder, in which commands run
	Env  []string // the whole environment of a command; append to it as needed

	t testing.TB
}

// NewHome writes the settings that point each agent at the model. PATH holds
// the home's .local/bin, the pinned agents and the system's programs.
func NewHome(t testing.TB, model *Model) *Home {
	home := &Home{Dir: t.TempDir(), Work: t.TempDir(), t: t}
	home.Env = slices.Concat(offline, []string{
		"HOME=" + home.Dir, "TMPDIR=" + t.TempDir(), "TERM=xterm-256color", "LANG=C.UTF-8",
		"PATH=" + home.Path(".local/bin") + ":" + Tools(t) + ":/usr/bin:/bin",
		"ANTHROPIC_BASE_URL=" + model.URL, "ANTHROPIC_API_KEY=scripted", "ENABLE_TOOL_SEARCH=false",
		"GOOGLE_GEMINI_BASE_URL=" + model.URL, "GEMINI_API_KEY=scripted", "GEMINI_CLI_TRUST_WORKSPACE=true",
	})
	for name, content := range settings {
		home.Write(name, strings.ReplaceAll(content, "MODEL_URL", model.URL))
	}
	return home
}

// Tools returns the folder into which scripts/tools.sh links the pinned agents.
func Tools(t testing.TB) string {
	bin := filepath.Join(cmp.Or(os.Getenv("SLACKHAND_TOOLS"), os.Getenv("HOME")+"/.cache/slackhand-tools"), "bin")
	if _, err := os.Stat(filepath.Join(bin, "opencode")); err != nil {
		t.Fatalf("the agents are not installed (%v); run scripts/tools.sh agents", err)
	}
	return bin
}

// Path returns the full path of a file in the home.
func (h *Home) Path(name string) string { return filepath.Join(h.Dir, name) }

// Write creates a file in the home, with its folders.
func (h *Home) Write(name, content string) {
	h.t.Helper()
	if err := os.MkdirAll(filepath.Dir(h.Path(name)), 0o700); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(h.Path(name), []byte(content), 0o600); err != nil {
		h.t.Fatal(err)
	}
}

// Command prepares a program from the home's PATH. If it is still running when
// the test ends, it is killed with its children.
func (h *Home) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	h.t.Cleanup(cancel)
	// env searches the PATH that it is given, where exec would search the test's.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", append([]string{program}, args...)...)
	cmd.Dir, cmd.Env = h.Work, h.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// Run returns all that a program printed, and fails the test if it fails.
func (h *Home) Run(program string, args ...string) string {
	h.t.Helper()
	output, err := h.Command(program, args...).CombinedOutput()
	if err != nil {
		h.t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

// settings are the agents' own files, by their place in the home.
var settings = map[string]string{
	".pi/agent/settings.json": `{"defaultProvider": "scripted", "defaultModel": "model"}
`,
	".pi/agent/models.json": `{"providers": {"scripted": {"baseUrl": "MODEL_URL/v1", "api": "openai-completions", "apiKey": "scripted", "models": [{"id": "model"}]}}}
`,
	".config/opencode/opencode.json": `{
  "$schema": "https://opencode.ai/config.json",
  // The scripted model.
  "model": "scripted/model",
  "enabled_providers": ["scripted"],
  "provider": {
    "scripted": {
      "npm": "@ai-sdk/openai-compatible",
      "options": {"baseURL": "MODEL_URL/v1", "apiKey": "scripted"},
      "models": {"model": {}}
    }
  }
}
`,
	".codex/config.toml": `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false

# The scripted model.
[model_providers.scripted]
name = "scripted"
base_url = "MODEL_URL/v1"
wire_api = "responses"
`,
	".gemini/settings.json": `{
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  // The scripted model.
  "model": {"name": "gemini-2.5-flash"},
  "security": {"auth": {"selectedType": "gemini-api-key"}}
}
`,
}
