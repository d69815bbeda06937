package view

import (
	"testing"
	"time"

	"slackhand/helper/internal/outbox"
)

func TestAScheduledPostIsNotCalledSent(t *testing.T) {
	got := Outcome(outbox.Outcome{State: outbox.Sent, Receipt: outbox.Receipt{Created: []string{"Q1"}}, Preview: outbox.Preview{
		Action: outbox.ActionSchedule, Verb: "Schedule a post to", Destination: "#ops", Workspace: "acme", As: "ana",
		At: time.Date(2027, 3, 1, 9, 0, 0, 0, time.FixedZone("", 3600)), Unresolved: []string{"@bobb"},
	}})
	want := "done: Schedule a post to #ops in acme, as ana\nat: Mon 2027-03-01 09:00 +01:00\nid: Q1\nplain text, which pinged nobody: @bobb\n"
	if got != want {
		t.Errorf("got\n%s", got)
	}
}
