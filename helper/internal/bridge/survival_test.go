package bridge

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func TestEventsCountOnce(t *testing.T) {
	r := newRig(t, "")
	r.sim.Set(slacksim.RepeatEnvelopes, true)
	root := r.start("resume").mention(r.ana, "one")
	r.ends(root, "echo: one")
	r.sim.Disconnect("refresh_requested")
	r.reply(root, r.ana, "two")
	r.ends(root, "echo: one", "echo: two")

	equal(t, "stopping", r.stop(), nil)
	// slack-go cannot decode this message.
	r.sim.Add(slacksim.Message{Channel: r.ops, Thread: root.TS, User: r.ana, Text: "three", Raw: `{"reactions": 7}`})
	r.start("resume").sim.Redeliver()
	r.ends(root, "echo: one", "echo: two", "echo: three")
	equal(t, "prompts", len(r.agent.Prompts()), 3)
}

func TestIdleSessionsEndAndGoOn(t *testing.T) {
	for abilities, resumes := range map[string]bool{"resume": true, "load": true, "": false, "load fragile": false} {
		t.Run(abilities, func(t *testing.T) {
			r := newRig(t, "idle_timeout = '1ms'").start(abilities)
			root := r.mention(r.ana, "one")
			r.ends(root, "echo: one")
			r.until("the idle agent to end", func() bool { return r.agent.Running() == 0 })
			r.reply(root, r.ana, "two")
			r.ends(root, "echo: one", "echo: two")
			if resumes {
				equal(t, "resumptions", len(r.agent.Received("session/"+abilities)), 1)
				holds(t, r.lastPrompt(), "!one", "!Slack thread")
			} else {
				holds(t, r.lastPrompt(), "Slack thread", "\n@helper one\n", `from="you"`, "\necho: one\n")
			}
		})
	}
}

func TestStoppingTellsTheThreadAndKeepsWhatWaits(t *testing.T) {
	r := newRig(t, "max_concurrent_turns = 1").start()
	running := r.mention(r.ana, "hold never")
	r.sees(running, "holding")
	waiting := r.mention(r.bob, "later")
	r.sees(waiting, "Waiting for other threads")
	equal(t, "stopping", r.stop(), nil)
	r.start()
	r.ends(running, "holding\n"+string(interrupted))
	r.ends(waiting, string(interrupted), "echo: later")
}

func TestAHalfSentAnswerIsCompleted(t *testing.T) {
	r := newRig(t, "")
	root := message.Key{Channel: r.ops, TS: r.sim.Post(r.ops, r.eve, "a question")}
	text := strings.Repeat("a", 3000) + "\n\n" + strings.Repeat("b", 3000)
	left := func(what content) message.TS {
		blocks, _ := json.Marshal(what.args(r.ops)["blocks"])
		return r.sim.Add(slacksim.Message{Channel: r.ops, Thread: root.TS, User: r.bot, Raw: `{"blocks":` + string(blocks) + `}`})
	}
	left(content{marker: "working-ID", footer: "Working…"})
	question := left(content{footer: "May I?"})
	left(content{marker: answerMarker + "ID-0", part: compose(text, false)[0]})
	if err := jsonfile.Write(FindPaths(r.home.Paths).threadFile(root), state{
		Version: formatVersion, Root: root, Answer: &answer{ID: "ID", Ended: true, Text: text}, Questions: []message.Key{{Channel: r.ops, TS: question}},
	}); err != nil {
		t.Fatal(err)
	}
	r.start().ends(root, "This permission request lapsed when the bridge stopped.", text[:3000], text[3002:])
}

func TestADeletedPlaceholderLosesNothing(t *testing.T) {
	r := newRig(t, "").start()
	root := r.mention(r.ana, "hold gate")
	r.sim.Delete(r.ops, r.sees(root, "holding"))
	r.agent.Open("gate")
	r.ends(root, "holding, released")
}

func TestARefusedAnswerIsSentPlainOrReported(t *testing.T) {
	for code, want := range map[string]string{"invalid_blocks": "see https://example.com", "msg_too_long": "Slack refused some of this answer: msg_too_long"} {
		t.Run(code, func(t *testing.T) {
			r := newRig(t, "").start()
			r.agent.Answer("see https://example.com")
			root := r.mention(r.ana, "recite 99 go")
			r.sees(root, "see")
			r.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: code, Method: "chat.postMessage", Times: 1})
			r.agent.Open("go")
			r.ends(root, want)
		})
	}
}

func TestFiftyThreads(t *testing.T) {
	const threads, atOnce = 50, 10
	r := newRig(t, fmt.Sprintf("max_concurrent_turns = %d", atOnce))
	if r.second = 50 * time.Millisecond; os.Getenv("SLACKHAND_LONG") != "" {
		r.second = time.Second
	}
	r.start()
	roots := make([]message.Key, threads)
	for i := range roots {
		open := []func(string, string) message.Key{r.mention, r.dm}[i%2]
		roots[i] = open([]string{r.ana, r.bob}[i/2%2], fmt.Sprintf("drip gate t%dt", i))
	}
	r.until("progress", func() bool { return len(r.agent.Prompts()) == atOnce && r.sim.Count("chat.update") >= atOnce })
	equal(t, "agents", r.agent.Running(), atOnce)
	r.agent.Open("gate")
	for i, root := range roots {
		r.settle(root)
		own := fmt.Sprintf("t%dt", i)
		equal(t, own, strings.TrimSpace(strings.ReplaceAll(strings.Join(r.said(root), " "), own+" ", "")), "end of "+own)
	}
	equal(t, "prompts", len(r.agent.Prompts()), threads)
	equal(t, "more agents than allowed", r.agent.Running() > atOnce, false)

	// A loaded machine can only stretch these spans.
	updates, last := r.sim.Calls("chat.update"), map[string]time.Time{}
	for i, update := range updates {
		at := update.Args["channel"] + update.Args["ts"]
		if update.At.Sub(last[at]) < r.second {
			t.Errorf("a message changed twice in %s", update.At.Sub(last[at]))
		}
		if last[at] = update.At; i >= editsPerMinute && update.At.Sub(updates[i-editsPerMinute].At) < 50*r.second {
			t.Errorf("%d updates in %s", editsPerMinute+1, update.At.Sub(updates[i-editsPerMinute].At))
		}
	}
	t.Logf("%v in %s", r.sim.Counts(), time.Since(roots[0].TS.Time()))
}

func TestFinalEditsGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared, began := newBudget(time.Second), time.Now()
		var edits []time.Time
		var releases []func()
		for range 30 {
			releases = append(releases, shared.owe())
		}
		for time.Since(began) < 5*time.Minute {
			if shared.spareEdit(t.Context()) {
				edits = append(edits, time.Now())
			}
		}
		equal(t, "progress in five minutes", len(edits), 5*(editsPerMinute-30))

		ended := time.Now()
		for _, release := range releases {
			shared.finalEdit(t.Context())
			release()
			edits = append(edits, time.Now())
		}
		equal(t, "the wait of 30 final edits", time.Since(ended), 0)
		for range 100 {
			shared.finalEdit(t.Context())
			edits = append(edits, time.Now())
		}
		for i, edit := range slices.Backward(edits[editsPerMinute:]) {
			equal(t, "over the limit", edit.Sub(edits[i]) <= time.Minute, false)
		}
	})
}
