package tools

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

func TestSyncToolReportsProgressAndWhatIsLeft(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	ops := sim.AddChannel("ops", ana)
	root := sim.Post(ops, ana, "MTU is 1400")
	home := teamtest.New(t, sim)
	peer := newStdioPeer(t, home)
	peer.call("status", nil, "login tool")
	peer.call("sync", nil, "auth_failed")

	home.SignIn(sim, ana, account.Session)
	sim.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "client.counts", Times: 1})
	_ = peer.requests.Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
		"params": map[string]any{"name": "sync", "_meta": map[string]any{"progressToken": "p"}}})
	for peer.answers.Scan() && gjson.Get(peer.answers.Text(), "params.progressToken").Str != "p" {
		continue
	}
	for sim.Count() == 0 {
		time.Sleep(time.Millisecond)
	}
	sim.ClearFaults()
	for peer.answers.Scan() && !gjson.Get(peer.answers.Text(), "id").Exists() {
		continue
	}
	peer.call("status", nil, "1 message in 1 conversation")

	sim.Reply(ops, root, ana, "why?")
	sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, Method: "conversations.replies", RetryAfter: time.Hour})
	peer.call("sync", map[string]any{"full": true}, "rate limit, with 1 conversation left")
	peer.call("status", nil, "backlog 1 of 1 conversation")
}
