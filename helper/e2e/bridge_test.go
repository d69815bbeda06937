package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"slackhand/helper/internal/bridge/acptest"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slacksim"
)

func init() { acptest.Main() }

func TestTheBridgeSurvivesAKill(t *testing.T) {
	sim := slacksim.Start(t)
	ana, bot := sim.AddPerson("ana"), sim.AddBot("helper")
	dm, u, scripted := sim.AddDM(ana, bot), newUser(t, sim), acptest.Agent(t.TempDir())
	u.env = append(u.env, "PATH=/usr/bin:/bin")

	setup := u.command("bridge", "init")
	setup.Stdin = strings.NewReader(sim.BotToken(bot).Token + "\r\n" + sim.AppToken(bot) + "\r\n" + ana + "\r\n")
	printed, _ := setup.CombinedOutput()
	wantIn(t, string(printed), "The bot is @helper", "Allowed: "+ana)
	wantIn(t, u.run("bridge", "run", "--print-paths"), u.home+"/data/bridge.json")

	start := func() *exec.Cmd {
		bridge := u.command("bridge", "run", "--agent-cmd", scripted.Command("resume"))
		bridge.Stderr = t.Output()
		if err := bridge.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = bridge.Process.Kill(), bridge.Wait() })
		return bridge
	}
	thread := func() string {
		var texts []string
		for _, record := range sim.Messages(dm) {
			texts = append(texts, markup.Markdown(record.Raw, nil))
		}
		return strings.Join(texts, " | ")
	}
	until := func(holds func() bool) {
		t.Helper()
		for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("waited in vain; the thread holds %q", thread())
			}
		}
	}

	bridge, root := start(), sim.Post(dm, ana, "one")
	until(func() bool { return thread() == "one | echo: one" })
	sim.Reply(dm, root, ana, "deaf")
	until(func() bool { return strings.Contains(thread(), "not listening") })
	_, _ = bridge.Process.Kill(), bridge.Wait()
	until(func() bool { return scripted.Running() == 0 && sim.Sockets() == 0 })

	sim.Reply(dm, root, ana, "two")
	sim.Redeliver()
	start()
	const want = "one | echo: one | deaf | This turn was interrupted, as the bridge stopped. | two | echo: two"
	until(func() bool {
		return thread() == want && !slices.ContainsFunc(sim.Envelopes(), func(e slacksim.Envelope) bool { return !e.Acknowledged })
	})
	if prompts, sessions := scripted.Prompts(), scripted.Received("session/new"); len(prompts) != 3 || len(sessions) != 1 {
		t.Errorf("%d sessions had the prompts %q", len(sessions), prompts)
	}
}
