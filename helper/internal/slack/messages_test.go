package slack

import (
	"fmt"
	"testing"

	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func TestOnlyBoundsThatSlackTakesAreSent(t *testing.T) {
	w := newWorld(t)
	ts := w.sim.Post(w.ops, w.ana, "hello")
	for span, want := range map[message.Range]string{
		{}:          "1 from  to ",
		{Since: 1}:  "1 from  to ", // just after the last_read of a conversation that was never opened
		{Until: ts}: "1 from  to " + ts.String(),
		{Since: ts}: "1 from " + ts.String() + " to " + message.Latest.String(),
		{Until: 1}:  "0",
	} {
		w.sim.ResetCalls()
		page, err := w.client().Messages(t.Context(), PageRequest{Channel: w.ops, Range: span})
		check(t, err)
		got := fmt.Sprint(len(page.Records))
		if calls := w.sim.Calls(); len(calls) > 0 {
			got += " from " + calls[0].Args["oldest"] + " to " + calls[0].Args["latest"]
		}
		if got != want {
			t.Errorf("%+v: want %q, got %q", span, want, got)
		}
	}
}

func TestNoWriteIsTakenForARead(t *testing.T) {
	for name, method := range slacksim.Methods() {
		// An upload address that is asked for twice shows nobody anything.
		if method.Writes && onlyReads(name) && name != "files.getUploadURLExternal" {
			t.Errorf("%s would be sent again", name)
		}
	}
}
