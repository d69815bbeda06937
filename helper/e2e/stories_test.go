package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"slackhand/helper/internal/slacksim"
)

// TestStories runs the scripts in testdata, each in an empty home beside a small
// Slack. The file "session" holds what Max would paste to sign in.
func TestStories(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			sim, err := slacksim.New(slacksim.Options{})
			if err != nil {
				return err
			}
			env.Defer(sim.Close)
			me, ana := sim.AddPerson("max"), sim.AddPerson("ana")
			ops := sim.AddChannel("operations", me, ana)
			root := sim.PostAt(sim.Now().Add(-time.Hour), ops, ana, "What is the MTU, <@"+me+">?")
			sim.Reply(ops, root, ana, "Found it: 1400")
			env.Vars = append(env.Vars, "HOME="+env.WorkDir, "TZ=UTC", "SLACKHAND_API_URL="+sim.APIURL(), "ROOT="+root.String(), noExitPause)
			session := sim.Session(me)
			return os.WriteFile(filepath.Join(env.WorkDir, "session"), []byte(session.Token+"\n"+session.Cookie), 0o600)
		},
	})
}

// exits CODE ARGS… runs slackhand and wants that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("slackhand", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d", code)
	}
}
