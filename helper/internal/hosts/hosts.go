// Package hosts puts slackhand into coding agents, checks that it is there, and
// takes it out again. Each agent is described as a list of changes to its
// files; a ledger records the changes that were made.
package hosts

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

// The names under which an agent knows the server, and its one tool that sends.
const (
	serverName  = "slack"
	confirmTool = "confirm_write"
)

// Machine is one user's agents and the slackhand that they are to run.
type Machine struct {
	Binary string // the full path of slackhand
	Paths  config.Paths
	Getenv func(string) string
}

// Here returns the Machine of the running program.
func Here(paths config.Paths, getenv func(string) string) (Machine, error) {
	machine := Machine{Paths: paths, Getenv: getenv}
	if getenv("HOME") == "" {
		return machine, fault.New(fault.Invalid, "HOME is not set").Then("set it to the folder that holds your agents' settings")
	}
	running, err := os.Executable()
	machine.Binary = running
	// A package manager's link on PATH outlives the version that it points to.
	if link := machine.find("slackhand"); link != "" && resolve(link) == resolve(running) {
		machine.Binary = link
	}
	return machine, err
}

// Variables names the environment variables that steer slackhand.
func Variables() []string {
	return []string{
		"SLACKHAND_HOME", "SLACKHAND_API_URL", "TZ",
		"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME",
		"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
	}
}

// agent describes one coding agent.
type agent struct {
	name  string // its program, and its name after --agent
	title string
	// folder is where it keeps its settings.
	folder func(m Machine) string
	// setup lists what slackhand needs there. The dialog comes before the
	// registration, so that the server never relies on one that is missing.
	setup func(m Machine, folder string, options Options) (setup, error)
}

// setup is what one agent is to have.
type setup struct {
	changes  []change
	approval string // how its user approves a write, in words
}

var agents = []agent{pi, claude, opencode, codex, gemini}

// Names lists the agents as --agent takes them.
func Names() (names []string) {
	for _, a := range agents {
		names = append(names, a.name)
	}
	return names
}

// choose returns the named agents, or with no names those that pass the test.
func choose(names []string, otherwise func(agent) bool) ([]agent, error) {
	var named []string
	for _, typed := range names {
		// "Claude Code" and "gemini-cli" mean what their first words do.
		name, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), " ", "-"), "-")
		if !slices.Contains(Names(), name) {
			return nil, fault.New(fault.Invalid, "unknown agent %q", typed).Suggest(Names()...).
				Then("for any other MCP client, run `slackhand install --print`")
		}
		named = append(named, name)
	}
	return slices.DeleteFunc(slices.Clone(agents), func(a agent) bool {
		if len(named) == 0 {
			return !otherwise(a)
		}
		return !slices.Contains(named, a.name)
	}), nil
}

// has reports whether the agent is on PATH or has been used.
func (m Machine) has(a agent) bool {
	return m.find(a.name) != "" || exists(a.folder(m))
}

// find returns the full path of a program on PATH, or "".
func (m Machine) find(program string) string {
	for _, folder := range filepath.SplitList(m.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(folder, program)); err == nil && filepath.IsAbs(folder) {
			return path
		}
	}
	return ""
}

// place returns the folder that a variable names, or else the usual one under HOME.
func (m Machine) place(variable, usual string) string {
	folder := config.ExpandHome(cmp.Or(m.Getenv(variable), "~/"+usual), m.Getenv)
	if full, err := filepath.Abs(folder); err == nil {
		return full
	}
	return folder
}

// serve is the server's arguments. It trusts the agent's dialog only if there is one.
func serve(withDialog bool) []any {
	if withDialog {
		return []any{"serve", "--approval", "host"}
	}
	return []any{"serve"}
}

// Snippet is the entry that registers the server in any other MCP client.
func (m Machine) Snippet() any {
	return object{"mcpServers": object{serverName: object{"command": m.Binary, "args": serve(false)}}}
}
