//go:build agents

// Package agents_test installs the real binary into the real agents, and has a
// scripted model use it against the simulator.
package agents_test

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/agenttest"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

const (
	checkout = "../../.."
	fact     = "the MTU on eth1 is 1400"
)

// binary is slackhand, built once for all the tests.
var binary string

func TestMain(m *testing.M) {
	agenttest.Isolate()
	folder, err := os.MkdirTemp("", "slackhand-agents")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "slackhand")
	if output, err := exec.Command("go", "build", "-tags", "sqlite_fts5", "-o", binary, "slackhand/helper/cmd/slackhand").CombinedOutput(); err != nil {
		log.Panicf("building slackhand: %v\n%s", err, output)
	}
	m.Run()
}

// user is Ana's machine: her agents, and a slackhand that is signed in.
type user struct {
	*agenttest.Home
	t       *testing.T
	model   *agenttest.Model
	sim     *slacksim.Workspace
	id, ops string
}

func newUser(t *testing.T, script agenttest.Script) *user {
	t.Parallel()
	u := &user{t: t, model: agenttest.NewModel(t, script), sim: slacksim.Start(t)}
	u.Home = agenttest.NewHome(t, u.model)
	u.id = u.sim.AddPerson("ana")
	u.ops = u.sim.AddChannel("ops", u.id)
	u.sim.Post(u.ops, u.id, fact)

	for name, value := range teamtest.SignedIn(t, u.sim, u.id, account.Session).Env {
		u.Env = append(u.Env, name+"="+value)
	}
	must(t, os.MkdirAll(u.Path(".local/bin"), 0o700))
	must(t, os.Symlink(binary, u.Path(".local/bin/slackhand")))
	return u
}

// installed returns a user who has run `slackhand install` for one agent.
func installed(t *testing.T, agent string, script agenttest.Script) *user {
	u := newUser(t, script)
	u.Run("slackhand", "install", "--agent", agent, "--allow-reads")
	return u
}

// headless is how each agent takes one prompt, with nobody there to ask.
var headless = map[string][]string{
	"pi":       {"-p"},
	"claude":   {"-p"},
	"opencode": {"run"},
	"codex":    {"exec", "--skip-git-repo-check"},
	"gemini":   {"-p"},
}

func (u *user) prompt(agent, text string) string {
	u.t.Helper()
	return u.Run(agent, append(headless[agent], text)...)
}

var search = agenttest.Calls(agenttest.Reply{Tool: "search_messages", Args: map[string]any{"query": "mtu"}})

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("missing %q in:\n%s", part, text)
		}
	}
}

// snapshot describes everything in a folder: modes, contents and link targets.
func snapshot(t *testing.T, folder string) map[string]string {
	all := map[string]string{}
	must(t, filepath.Walk(folder, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			bytes, err := os.ReadFile(path)
			must(t, err)
			content = string(bytes)
		}
		all[path] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	}))
	return all
}
