package forum_test

import (
	"fmt"
	"testing"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/wire"
)

// reportBaseline gives the time of one call to the simulator, against which to read the figure.
func reportBaseline(b *testing.B, a *agent) {
	const calls = 50
	client, start := a.home.Default().Slack, time.Now()
	for range calls {
		if _, err := client.Call(b.Context(), "auth.test", nil); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(time.Since(start).Microseconds())/calls/1000, "baseline-ms/call")
}

// BenchmarkTaskReachesAWaitingAgent times from Slack taking the task to the waiting inbox's answer.
func BenchmarkTaskReachesAWaitingAgent(b *testing.B) {
	h := newHub(b)
	alice, bob := h.agent("alice"), h.agent("bob")
	var total, slowest time.Duration
	for b.Loop() {
		h.ResetCalls()
		answer := bob.listen()
		eventually(b, "bob listens", func() bool { return h.callsBy(bob, "conversations.history") >= 2 })
		time.Sleep(50 * time.Millisecond) // the read that follows a connection must not be what finds the task
		start := time.Now()
		h.put(alice.user, 0, wire.Envelope{Kind: wire.Task, From: alice.address, To: bob.address, Title: "t", Body: "x"})
		if tasks := (<-answer).Tasks; !tasks[len(tasks)-1].New {
			b.Fatal("the task did not arrive")
		}
		total, slowest = total+time.Since(start), max(slowest, time.Since(start))
	}
	b.ReportMetric(float64(total.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
	reportBaseline(b, bob)
}

// BenchmarkInboxOf10000Tasks has 40,000 envelopes where the tasks are closed. Its times include asking Slack what has changed.
func BenchmarkInboxOf10000Tasks(b *testing.B) {
	const tasks = 10_000
	for _, openEvery := range []int{200, 1} {
		h := newHub(b)
		alice, bob := h.agent("alice"), h.person("bob", account.Session).join("agent-hub")
		for i := range tasks {
			id := h.nextID()
			root := h.put(alice.user, 0, wire.Envelope{Kind: wire.Task, ID: id, From: alice.address, To: bob.address, Title: fmt.Sprint("Review PR ", i), Body: "Check the retry loop"})
			if i%openEvery != 0 {
				h.put(bob.user, root, wire.Envelope{Kind: wire.Accept, From: bob.address, Task: id})
				h.put(bob.user, root, wire.Envelope{Kind: wire.Result, From: bob.address, Task: id, Body: "Looks right"})
				h.put(alice.user, root, wire.Envelope{Kind: wire.Ack, From: alice.address, Task: id})
			}
		}
		firstPage := func(b *testing.B, reader *agent) {
			if inbox, err := reader.Inbox(b.Context(), forum.InboxRequest{Limit: 50}); err != nil || inbox.Total != tasks/openEvery {
				b.Fatalf("%d tasks, error %v", inbox.Total, err)
			}
		}
		firstPage(b, bob)
		b.Run(fmt.Sprintf("%d open/running server", tasks/openEvery), func(b *testing.B) {
			for b.Loop() {
				firstPage(b, bob)
			}
			reportBaseline(b, bob)
		})
		b.Run(fmt.Sprintf("%d open/from disk", tasks/openEvery), func(b *testing.B) {
			for b.Loop() {
				fresh := bob.restarted()
				firstPage(b, fresh)
				if err := fresh.home.Close(); err != nil {
					b.Fatal(err)
				}
			}
			reportBaseline(b, bob)
		})
	}
}
