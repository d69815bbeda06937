package outbox_test

import (
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
)

func TestAHostedToolIsCalledOnceWithWhatWasShown(t *testing.T) {
	s := start(t, account.User)
	call := func(channel string) (*outbox.Plan, error) {
		return s.Tool(t.Context(), outbox.Tool{Name: "slack_send_message", Channel: s.ops, Arguments: map[string]any{
			"channel_id": channel, "message": "<!here> <@" + s.bob + "> see data.a.com",
		}})
	}
	sent := s.send(call(s.ops))
	s.same(sent.Preview.String(), `Call Slack's tool slack_send_message on #ops in acme, as ana
WARNING: @here notifies every active member of the conversation
WARNING: link previews cannot be switched off here, so Slack may fetch each link
pings: @here, @bob
links, which Slack may fetch:
  data.a.com
text:
  channel_id: `+s.ops+`
  message: <!here> <@`+s.bob+`> see data.a.com`)
	s.holds(sent.Report, s.sim.Messages(s.ops)[0].TS.String())

	s.refused(fault.Invalid, "not sent: slack_send_message failed")(s.try(call("C0NOWHERE")))
	s.sim.Inject(slacksim.Fault{Kind: slacksim.DropAfter, Method: "mcp/slack_send_message"})
	s.refused(fault.Unavailable, "unknown whether")(s.try(call(s.ops)))
	s.same(len(s.sim.Messages(s.ops)), 2)
}
