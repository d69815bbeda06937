package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"slackhand/helper/internal/export/exporttest"
	"slackhand/helper/internal/slacksim"
)

// world is a simulated workspace, and a home that is signed in to it and has synced it.
type world struct {
	sim       *slacksim.Workspace
	home      string
	me, other string
	scratch   string // the channel to write in
	made      int
}

const settings = `
[slack]
calls_per_minute = 1000000
[archive]
auto_sync = false
days = 0
[writes]
auto = ["scratch*", "agent-hub"]
`

func newWorld(messages int) *world {
	w := &world{home: must(os.MkdirTemp("", "slackhand-bench")), me: exporttest.PersonID(30), other: exporttest.PersonID(3)}
	export := filepath.Join(w.home, "export.zip")
	check(exporttest.Generate(export, messages, *seed))
	w.sim = must(slacksim.New(slacksim.Options{Export: export}))
	for i := range messages / 10 {
		w.sim.AddPerson(fmt.Sprint("extra", i))
		w.sim.AddChannel(fmt.Sprint("extra-", i))
	}
	for rank := range exporttest.Channels {
		w.sim.Join(exporttest.ChannelID(rank), w.me)
	}
	w.scratch = w.sim.AddChannel("scratch", w.me, w.other)
	w.sim.AddChannel("agent-hub", w.me)

	check(os.WriteFile(filepath.Join(w.home, "config.toml"), []byte(settings), 0o600))
	login, session := w.command("login", "--paste"), w.sim.Session(w.me)
	login.Stdin = strings.NewReader(session.Token + " " + session.Cookie)
	check(login.Run())
	w.run("import", export)
	w.run("sync")
	w.run("forum", "join", "agent-hub", "--as", "bench")
	return w
}

func (w *world) close() {
	w.sim.Close()
	check(os.RemoveAll(w.home))
}

func (w *world) command(args ...string) *exec.Cmd {
	command := exec.Command(*binary, args...)
	command.Env = []string{"HOME=" + w.home, "SLACKHAND_HOME=" + w.home, "SLACKHAND_API_URL=" + w.sim.APIURL()}
	return command
}

func (w *world) run(args ...string) string {
	out, err := w.command(args...).CombinedOutput()
	if err != nil {
		log.Panicf("slackhand %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// fresh returns a name that was not used before.
func (w *world) fresh(prefix string) string {
	w.made++
	return fmt.Sprint(prefix, "-", w.made)
}

// ownMessage returns the target of a new message of the user's.
func (w *world) ownMessage() string {
	return w.scratch + "/" + w.sim.Post(w.scratch, w.me, "draft").String()
}
