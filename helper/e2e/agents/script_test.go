//go:build agents

package agents_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"slackhand/helper/internal/agenttest"
)

const nobody = 65534

// newcomer has agents, and no slackhand.
func newcomer(t *testing.T, script agenttest.Script) *agenttest.Home {
	t.Parallel()
	return agenttest.NewHome(t, agenttest.NewModel(t, script))
}

func absolute(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join(checkout, name))
	must(t, err)
	return path
}

// exit runs a command that is expected to end with the code.
func exit(t *testing.T, code int, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%q: %v, want exit code %d\n%s", cmd.Args, err, code, output)
	}
	return string(output)
}

func TestFromACloneToASearchInAnAgent(t *testing.T) {
	home := newcomer(t, agenttest.Calls(agenttest.Reply{Tool: "search_messages", Args: map[string]any{"query": "uploads"}}))
	// The home is empty, but Go keeps its caches, or this would take minutes and the network.
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	places := strings.Split(string(goEnv), "\n")
	home.Env = append(home.Env, "GOCACHE="+places[1], "GOMODCACHE="+places[2], "GOPROXY=off",
		"GIT_AUTHOR_NAME=Test", "GIT_COMMITTER_NAME=Test", "EMAIL=test@example.com")
	home.Run("sh", "-ec", `
		mkdir -p origin ~/.local/bin && ln -s "$2/bin/go" ~/.local/bin
		(cd "$1" && tar -c install.sh embed.go go.mod go.sum commands skills extension manifests helper) | tar -x -C origin
		cd origin && git init -qb main && git add . && git commit -qm first
		git clone -q "file://$PWD" ../clone
		echo 'A later line.' >>skills/slack/SKILL.md && git commit -qam second`, "sh", absolute(t, "."), places[0])

	expect(t, home.Run("clone/install.sh", "--demo"), "pi: set up", "Gemini CLI: set up", "$ slackhand search")
	expect(t, home.Run("cat", home.Path(".claude/skills/slack/SKILL.md")), "A later line.")

	home.Run("rm", "-rf", "origin")
	expect(t, home.Run("clone/install.sh", "--agent", "pi"), "Could not pull", "pi: already set up")

	home.Run("rm", "-rf", "clone")
	expect(t, home.Run("pi", "-p", "/slack-search uploads"), "RESULT", "demo", "uploads")
}

// release packs the binary as `make dist` does, and returns the archive.
func release(t *testing.T, home *agenttest.Home) string {
	pack := exec.Command(absolute(t, "scripts/dist.sh"), binary, filepath.Join(home.Work, "dist"))
	home.Run("cp", absolute(t, "install.sh"), ".")
	return strings.TrimSpace(exit(t, 0, pack))
}

func TestAnArchiveNeedsNeitherGoNorRoot(t *testing.T) {
	home := newcomer(t, search)
	release(t, home)
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(home.Work, "dist"))))
	defer server.Close()
	version := strings.Fields(home.Run(binary, "version"))[1]

	install := home.Command("./install.sh", "--demo")
	install.Env = append(install.Env, "VERSION=v"+version, "RELEASES="+server.URL, "BIN_DIR="+home.Path("my tools"), "PATH=/usr/bin:/bin")
	if os.Getuid() == 0 {
		home.Run("chown", "-R", "65534", filepath.Dir(home.Dir))
		install.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	output := exit(t, 0, install)
	if strings.Contains(output, "Building") {
		t.Errorf("it was built:\n%s", output)
	}
	expect(t, output, "my tools is not on your PATH", "Codex: set up", "$ slackhand search")
	expect(t, home.Run("cat", home.Path(".codex/config.toml")), home.Path("my tools/slackhand"))
}

func TestInstallScriptRefusals(t *testing.T) {
	home := newcomer(t, search)
	archive := release(t, home)
	expect(t, home.Run("./install.sh", "--help"), "--demo", "BIN_DIR")
	expect(t, exit(t, 2, home.Command("./install.sh", "--dmeo")), "unknown argument --dmeo")
	expect(t, home.Run("./install.sh", archive, "--dry-run", "--agent", "codex"), "Would install", "Codex: would be set up")

	home.Run("sh", "-c", `echo damage >>"$1"`, "sh", archive)
	expect(t, exit(t, 1, home.Command("./install.sh", archive)), "checksum")
	home.Run("rm", "dist/checksums.txt")
	expect(t, exit(t, 1, home.Command("./install.sh", archive)), "checksums.txt is missing")

	// A machine with Go, no compiler, and a package manager that fails.
	home.Run("sh", "-ec", `
		mkdir few && touch go.mod
		for program in sh dirname mktemp rm uname id sed true; do ln -s "$(which $program)" few; done
		ln -s "$(which false)" few/go && ln -s "$(which false)" few/apt-get`)
	bare := home.Command("./install.sh")
	bare.Env = append(bare.Env, "PATH="+filepath.Join(home.Work, "few"))
	expect(t, exit(t, 1, bare), "A C compiler is missing. Run this", "apt-get install -y gcc libc6-dev")

	if _, err := os.Stat(home.Path(".local")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("something was installed: %v", err)
	}
}
