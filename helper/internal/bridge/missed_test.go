package bridge

import (
	"encoding/json"
	"testing"
	"time"

	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

// off stops the bridge, and runs it again once Slack has given up on what happens meanwhile.
func (r *rig) off(meanwhile func()) {
	r.Helper()
	r.caughtUp(0)
	equal(r, "stopping", r.stop(), nil)
	r.until("the connection to close", func() bool { return r.sim.Sockets() == 0 })
	meanwhile()
	r.sim.Abandon()
	now := message.At(r.sim.Now())
	r.start("resume").caughtUp(now)
}

func (r *rig) caughtUp(through message.TS) {
	r.Helper()
	r.until("the search for missed messages", func() bool {
		var mark bookmark
		found, _ := jsonfile.Read(FindPaths(r.home.Paths).bookmarkFile(), formatVersion, &mark)
		return found && mark.Through >= through
	})
}

func newPatientRig(t *testing.T) *rig {
	return newRig(t, "[slack]\ncalls_per_minute = 60000")
}

func TestRecentlyMissedMessagesAreAnsweredOnce(t *testing.T) {
	r := newPatientRig(t)
	beforeAll := r.mention(r.ana, "before the first start")
	old := message.Key{Channel: r.ops, TS: r.sim.PostAt(r.sim.Now().Add(-48*time.Hour), r.ops, r.eve, "an old thread")}
	r.sim.Abandon()
	joined := r.start("resume").mention(r.ana, "one")
	r.ends(joined, "echo: one")

	var mention, dm, withdrawn, strangers, elsewhere message.Key
	r.off(func() {
		r.reply(joined, r.bob, "two")
		r.reply(joined, r.ana, "three")
		r.reply(old, r.ana, "<@"+r.bot+"> in an old thread")
		withdrawn = r.dm(r.ana, "run rm")
		r.dm(r.ana, "stop")
		mention, dm, strangers = r.mention(r.ana, "mention"), r.dm(r.ana, "dm"), r.mention(r.eve, "EVIL")
		elsewhere = r.mention(r.bob, "ask the other machine")
		r.reply(elsewhere, r.bot, "answered there")
		r.sim.Advance(30 * time.Minute)
		r.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "service_unavailable", Method: "conversations.replies", Times: 5})
	})
	check := func() {
		r.ends(joined, "echo: one", "echo: three")
		r.ends(old, "echo: in an old thread")
		r.ends(mention, "echo: mention")
		r.ends(dm, "echo: dm")
		r.ends(elsewhere, "answered there")
		for _, silent := range []message.Key{beforeAll, withdrawn, strangers} {
			r.ends(silent)
		}
		equal(t, "prompts", len(r.agent.Prompts()), 5)
	}
	check()
	r.off(func() {})
	check()
}

func TestAMessageMissedLongAgoIsToldAndNotRun(t *testing.T) {
	r := newPatientRig(t).start()
	var missed, waiting message.Key
	r.off(func() {
		missed, waiting = r.mention(r.ana, "run deploy"), r.dm(r.ana, "run migrate")
		r.reply(missed, r.ana, "please")
		// The bridge had stored this one when it stopped.
		stored := state{
			Version: formatVersion, Root: waiting, Known: map[message.TS]bool{waiting.TS: false},
			Pending: []json.RawMessage{json.RawMessage(r.sim.Messages(waiting.Channel)[0].Raw)},
		}
		equal(t, "storing", jsonfile.Write(FindPaths(r.home.Paths).threadFile(waiting), stored), nil)
		r.sim.Advance(10 * time.Hour)
	})
	r.ends(missed, excuse)
	r.ends(waiting, excuse)
	r.off(func() {})
	equal(t, "agents", len(r.agent.Received("start")), 0)

	r.reply(missed, r.ana, "yes")
	r.ends(missed, excuse, "echo: yes")
	holds(t, r.lastPrompt(), "run deploy\n</earlier_message>")
}

func TestWhatALostConnectionMissedIsAnswered(t *testing.T) {
	r := newPatientRig(t).start()
	r.caughtUp(0)
	missed := make(chan message.Key, 1)
	r.sim.OnCall(func(call slacksim.Call) {
		if call.Method == "apps.connections.open" {
			r.sim.OnCall(nil)
			root := r.mention(r.ana, "meanwhile")
			r.sim.Abandon()
			missed <- root
		}
	})
	r.sim.DropSockets()
	r.sees(<-missed, "echo: meanwhile")
}

func TestALateStopSparesWhatWasAskedAfterIt(t *testing.T) {
	r := newRig(t, "").start()
	root := r.dm(r.ana, "hold gate")
	r.sees(root, "holding")
	r.sim.PostAt(root.TS.Time().Add(-time.Second), root.Channel, r.ana, "stop")
	r.acknowledged()
	r.agent.Open("gate")
	r.ends(root, "holding, released")
}
