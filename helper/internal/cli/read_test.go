package cli

import (
	"strings"
	"testing"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

func TestSearchTakesWordsThatStartWithAMinus(t *testing.T) {
	sim := slacksim.StartWith(t, slacksim.Options{})
	me := sim.AddPerson("max")
	general := sim.AddChannel("general", me)
	sim.Post(general, me, "deploy wip")
	sim.Post(general, me, "deploy done")
	home := teamtest.SignedIn(t, sim, me, account.Session)
	for _, line := range []string{
		"search -wip deploy", "search deploy -wip -hotfix --since -1d", "-w " + sim.Domain + " search --limit=5 -wip deploy", "search -- -wip deploy",
	} {
		var out strings.Builder
		process := Process{In: strings.NewReader(""), Out: &out, Err: &out, Getenv: func(name string) string { return home.Env[name] }}
		code := Run(t.Context(), strings.Fields(line), process)
		if code != exitDone || !strings.Contains(out.String(), "max: deploy done") || strings.Contains(out.String(), "max: deploy wip") {
			t.Errorf("%s: exit %d\n%s", line, code, &out)
		}
	}
}
