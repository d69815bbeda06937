package slacksim_test

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
)

// dial opens a websocket, and returns it with a function that gives its next frame.
func (c client) dial(address string) (*websocket.Conn, func() gjson.Result) {
	c.t.Helper()
	conn, answer, err := websocket.DefaultDialer.Dial(address, http.Header{"Cookie": {"d=" + c.login.EncodedCookie}})
	if err != nil {
		c.t.Fatal(err)
	}
	answer.Body.Close()
	c.t.Cleanup(func() { conn.Close() })
	return conn, func() gjson.Result {
		_ = conn.SetReadDeadline(time.Now().Add(30 * time.Second))
		_, frame, _ := conn.ReadMessage()
		return gjson.ParseBytes(frame)
	}
}

func TestSessionWebsocket(t *testing.T) {
	o := newOffice(t)
	address := o.ok("client.getWebSocketURL").Get("primary_websocket_url").Str + "?token=" + o.login.Token
	_, next := o.as(slacksim.Credentials{}).dial(address)
	has(t, next(), "error.msg", `"invalid_auth"`)

	conn, next := o.dial(address)
	has(t, next(), "type", `"hello"`)
	equal(t, conn.WriteJSON(map[string]any{"type": "ping", "id": 7}), nil)
	has(t, next(), "[type,reply_to]", `["pong",7]`)

	o.sim.Post(o.sim.AddPrivateChannel("secret", o.bob), o.bob, "unseen")
	root := o.sim.Post(o.ops, o.bob, "root")
	reply := o.sim.Reply(o.ops, root, o.bob, "reply")
	o.sim.Edit(o.ops, root, "edited")
	o.sim.React(o.ops, root, o.bob, "eyes")
	o.sim.MarkRead(o.ops, o.ana, root)
	o.sim.Delete(o.ops, reply)
	has(t, next(), "[text,channel]", `["root","`+o.ops+`"]`)
	has(t, next(), "text", `"reply"`)
	has(t, next(), "[subtype,message.reply_count]", `["message_replied",1]`)
	changed := next()
	has(t, changed, "[message.text,previous_message.text]", `["edited","root"]`)
	equal(t, changed.Get("ts").Str == root.String(), false)
	has(t, next(), "[type,item.ts]", `["reaction_added","`+root.String()+`"]`)
	has(t, next(), "type", `"channel_marked"`)
	equal(t, next().Get("deleted_ts").Str, reply.String())
	has(t, next(), "message.reply_count", "0")
	o.sim.DropSockets()
	equal(t, next().Exists(), false)
}

func TestUnacknowledgedEventsComeAgain(t *testing.T) {
	o := newOffice(t)
	bot := o.sim.AddBot("bot")
	app := o.as(slacksim.Credentials{Token: o.sim.AppToken(bot)})
	o.sim.Post(o.sim.AddDM(o.ana, bot), o.ana, "while away")
	for _, want := range []string{`[0,"im"]`, `[1,"im"]`} {
		_, next := app.dial(app.ok("apps.connections.open").Get("url").Str)
		has(t, next(), "type", `"hello"`)
		has(t, next(), "[retry_attempt,payload.event.channel_type]", want)
		o.sim.DropSockets()
	}
}

func TestSocketModeWithSlackGo(t *testing.T) {
	o := newOffice(t)
	bot := o.sim.AddBot("bot")
	o.sim.Join(o.ops, bot)
	api := slack.New(o.sim.BotToken(bot).Token, slack.OptionAPIURL(o.sim.APIURL()), slack.OptionAppLevelToken(o.sim.AppToken(bot)))
	socket := socketmode.New(api)
	ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
	defer stop()
	go func() { _ = socket.RunContext(ctx) }()
	next := func(kind socketmode.EventType) any {
		for {
			select {
			case event := <-socket.Events:
				if event.Request != nil && event.Request.EnvelopeID != "" {
					equal(t, socket.Ack(*event.Request), nil)
				}
				if event.Type == kind {
					return event.Data
				}
			case <-ctx.Done():
				t.Fatalf("no %s event", kind)
			}
		}
	}
	next(socketmode.EventTypeHello)
	o.sim.Disconnect("refresh_requested")
	next(socketmode.EventTypeHello)

	root := o.sim.Post(o.ops, o.ana, "<@"+bot+"> hi")
	for _, want := range []string{"message", "app_mention"} {
		equal(t, next(socketmode.EventTypeEventsAPI).(slackevents.EventsAPIEvent).InnerEvent.Type, want)
	}
	button := slack.NewButtonBlockElement("allow", "once", slack.NewTextBlockObject("plain_text", "Allow", false, false))
	if _, _, err := api.PostMessage(o.ops, slack.MsgOptionTS(root.String()), slack.MsgOptionBlocks(slack.NewActionBlock("ask", button))); err != nil {
		t.Fatal(err)
	}
	equal(t, o.sim.Press(o.ops, root, o.bob, "Allow"), false)
	equal(t, o.sim.Press(o.ops, o.sim.Messages(o.ops)[1].TS, o.bob, "Allow"), true)
	press := next(socketmode.EventTypeInteractive).(slack.InteractionCallback)
	action := press.ActionCallback.BlockActions[0]
	equal(t, []string{press.User.ID, press.Container.ThreadTs, action.BlockID, action.Value}, []string{o.bob, root.String(), "ask", "once"})
	eventually(t, "every acknowledgement", func() bool {
		return !slices.ContainsFunc(o.sim.Envelopes(), func(e slacksim.Envelope) bool { return !e.Acknowledged })
	})
}
