package bridge

import (
	"context"
	"time"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/slack"
)

// listen hands on events until ctx ends or Slack refuses the token. One is
// acknowledged only once it is stored, so Slack sends again what a kill loses.
func (b *bridge) listen(ctx context.Context, network *slack.Network, appToken string) error {
	client := network.HTTP()
	client.Timeout = 30 * time.Second
	api := slackgo.New("", slackgo.OptionAppLevelToken(appToken), slackgo.OptionAPIURL(network.APIURL()), slackgo.OptionHTTPClient(client))
	socket := socketmode.New(api, socketmode.OptionDialer(network.Dialer()))
	ended := make(chan error, 1)
	go func() { ended <- socket.RunContext(ctx) }()
	for {
		select {
		case err := <-ended:
			return rejection("app-level", fault.New(fault.AuthFailed, "Slack refused the connection (%s)", agent.Redact(err.Error())))
		case event := <-socket.Events:
			if id := b.receive(event); id != "" {
				// While the socket is down its queue can be full. Slack then sends the event again.
				soon, cancel := context.WithTimeout(ctx, time.Second)
				_ = socket.AckCtx(soon, id, nil)
				cancel()
			}
		}
	}
}

// receive returns the ID of the envelope to acknowledge, if any.
func (b *bridge) receive(event socketmode.Event) string {
	var id string
	var payload gjson.Result
	switch data := event.Data.(type) {
	case *socketmode.ConnectedEvent:
		b.log.Info("connected", "workspace", b.self.TeamName, "bot", b.self.UserName)
		select {
		case b.connected <- struct{}{}:
		default:
		}
	case *slackgo.ConnectionErrorEvent:
		b.log.Warn("cannot connect to Slack", "error", agent.Redact(data.Error()), "retry_in", data.Backoff)
	case *socketmode.ErrorBadMessage: // slack-go does not know every block that a message can hold
		envelope := gjson.ParseBytes(data.Message)
		id, payload = envelope.Get("envelope_id").Str, envelope.Get("payload")
	}
	if event.Request != nil {
		id, payload = event.Request.EnvelopeID, gjson.ParseBytes(event.Request.Payload)
	}
	switch payload.Get("type").Str {
	case "event_callback":
		if err := b.accept(payload.Get("event")); err != nil {
			b.fail(err)
			return ""
		}
	case "block_actions":
		b.press(payload)
	}
	return id
}
