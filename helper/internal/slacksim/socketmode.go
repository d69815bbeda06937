package slacksim

import (
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

// Envelope is an event or a button press for a Socket Mode app.
type Envelope struct {
	Type         string // "message", "app_mention", "block_actions"…
	Payload      string // JSON
	Sent         int    // how often
	Acknowledged bool
}

type envelope struct {
	Envelope
	to  *app
	ids []string // one for each time it was sent
}

// app is a bot whose events go out over Socket Mode.
type app struct {
	bot  *person
	turn int // events are divided among its sockets
}

// retryWaits are the waits for an acknowledgement before each further attempt.
var retryWaits = []time.Duration{3 * time.Second, time.Minute, 5 * time.Minute}

// AppToken gives the xapp token of a bot from AddBot. From then on the bot's
// events are kept until a Socket Mode connection acknowledges them.
func (w *Workspace) AppToken(bot string) string {
	defer w.lock()()
	if w.apps[bot] == nil {
		a := &app{bot: must(w.people, "person", bot)}
		w.apps[bot] = a
		w.listeners[&listener{bot, func(c *conversation, event string) { w.forward(a, c, event) }}] = true
	}
	return w.newLogin(byApp, "xapp-1-", bot, nil).Token
}

// forward turns an event of the websocket into those of the Events API.
func (w *Workspace) forward(a *app, c *conversation, event string) {
	fields := gjson.Parse(event).Map()
	if c == nil || fields["subtype"].Str == "message_replied" {
		return
	}
	if fields["files"].Exists() && !fields["subtype"].Exists() {
		event = with(event, "subtype", "file_share")
	}
	if fields["type"].Str != "message" {
		w.enqueueEvent(a, event)
		return
	}
	w.enqueueEvent(a, with(event, "channel_type", c.family()))
	if c.Kind != message.DM && slices.Contains(mentionedIDs(fields["text"].Str), a.bot.ID) {
		w.enqueueEvent(a, with(without(event, "subtype"), "type", "app_mention"))
	}
}

func (w *Workspace) enqueueEvent(a *app, event string) {
	e := w.enqueue(a, gjson.Get(event, "type").Str, object{
		"type": "event_callback", "team_id": w.TeamID, "api_app_id": appID, "event": rawJSON(event),
		"event_id": w.newID("Ev"), "event_time": w.now().Unix(),
		"authorizations": []object{{"team_id": w.TeamID, "user_id": a.bot.ID, "is_bot": true}},
	})
	if w.switches[RepeatEnvelopes] {
		w.deliver(e)
	}
}

func (w *Workspace) enqueue(a *app, kind string, payload object) *envelope {
	e := &envelope{Envelope: Envelope{Type: kind, Payload: encode(payload)}, to: a}
	w.envelopes = append(w.envelopes, e)
	w.deliver(e)
	return e
}

func (w *Workspace) socketsOf(a *app) []*socket {
	return slices.DeleteFunc(slices.Clone(w.sockets), func(s *socket) bool { return s.app != a })
}

// deliver sends an envelope if the app is connected, and again later unless it is acknowledged.
func (w *Workspace) deliver(e *envelope) {
	sockets := w.socketsOf(e.to)
	if len(sockets) == 0 {
		return
	}
	attempt, id := e.Sent, w.newID("envelope-")
	frame := object{"envelope_id": id, "type": "interactive", "payload": rawJSON(e.Payload), "accepts_response_payload": false}
	if e.retried() {
		frame["type"], frame["retry_attempt"], frame["retry_reason"] = "events_api", attempt, ""
		if attempt > 0 {
			frame["retry_reason"] = "timeout"
		}
	}
	e.Sent, e.ids, e.to.turn = e.Sent+1, append(e.ids, id), e.to.turn+1
	sockets[e.to.turn%len(sockets)].send(encode(frame))
	if e.retried() && attempt < len(retryWaits) {
		time.AfterFunc(retryWaits[attempt], func() {
			defer w.lock()()
			if !e.Acknowledged && e.Sent == attempt+1 {
				w.deliver(e)
			}
		})
	}
}

func (e *envelope) retried() bool { return e.Type != "block_actions" }

// Envelopes returns all that apps were or will be sent, oldest first.
func (w *Workspace) Envelopes() []Envelope {
	defer w.lock()()
	return each(w.envelopes, func(e *envelope) Envelope { return e.Envelope })
}

// Redeliver sends every event so far again, as if no acknowledgement had arrived.
func (w *Workspace) Redeliver() {
	defer w.lock()()
	for _, e := range w.envelopes {
		if e.retried() {
			e.Acknowledged, e.ids = false, nil
			w.deliver(e)
		}
	}
}

// Abandon forgets the events that were not acknowledged, as Slack does after its last attempt.
func (w *Workspace) Abandon() {
	defer w.lock()()
	w.envelopes = slices.DeleteFunc(w.envelopes, func(e *envelope) bool { return !e.Acknowledged })
}

// Disconnect tells each Socket Mode connection why it ends: "warning",
// "refresh_requested" or "link_disabled". After a warning it stays open.
func (w *Workspace) Disconnect(reason string) {
	defer w.lock()()
	for _, s := range slices.Clone(w.sockets) {
		if s.app == nil {
			continue
		}
		if s.send(encode(object{"type": "disconnect", "reason": reason})); reason != "warning" {
			w.hangUp(s)
		}
	}
}

// Press has a person press the button of a bot's message that has this label,
// action ID or value. It reports whether there is one.
func (w *Workspace) Press(channel string, ts message.TS, user, button string) bool {
	defer w.lock()()
	c, p := w.post(channel, ts)
	for _, block := range gjson.Get(p.raw, "blocks").Array() {
		for _, element := range append(block.Get("elements").Array(), block.Get("accessory")) {
			names := []string{element.Get("text.text").Str, element.Get("action_id").Str, element.Get("value").Str}
			if element.Get("type").Str != "button" || !slices.Contains(names, button) {
				continue
			}
			container := object{"type": "message", "message_ts": ts, "channel_id": c.ID, "is_ephemeral": false}
			if p.thread != 0 {
				container["thread_ts"] = p.thread
			}
			w.enqueue(must(w.apps, "app of", p.user), "block_actions", object{
				"type": "block_actions", "api_app_id": appID, "trigger_id": w.newID("trigger-"), "container": container,
				"user": object{"id": user, "username": must(w.people, "person", user).Handle, "team_id": w.TeamID},
				"team": object{"id": w.TeamID, "domain": w.Domain}, "channel": object{"id": c.ID, "name": c.Name}, "message": p.json(),
				"actions": []rawJSON{rawJSON(with(with(element.Raw, "block_id", block.Get("block_id").Str), "action_ts", w.tick()))},
			})
			return true
		}
	}
	return false
}

func (r *request) openConnection() (object, error) {
	ticket := rand.Text()
	r.tickets[ticket] = r.apps[r.user]
	return object{"url": r.socketURL("/link/" + r.TeamID + "?ticket=" + ticket)}, nil
}

func (s *site) serveSocketMode(out http.ResponseWriter, in *http.Request) {
	w, ticket := s.workspace(in.PathValue("team")), in.URL.Query().Get("ticket")
	w.admit(out, in, &Call{Method: "socketmode"}, func(out http.ResponseWriter) {
		unlock := w.lock()
		a := w.tickets[ticket]
		delete(w.tickets, ticket)
		refused := a == nil || len(w.socketsOf(a)) >= 10
		unlock()
		if refused {
			http.Error(out, "this address is used up, or the app has ten connections", http.StatusForbidden)
			return
		}
		w.converse(out, in, func(s *socket) {
			s.app = a
			s.send(encode(object{"type": "hello", "num_connections": len(w.socketsOf(a)), "connection_info": object{"app_id": appID}}))
			for _, e := range w.envelopes {
				if e.to == a && e.retried() && !e.Acknowledged {
					w.deliver(e)
				}
			}
		}, func(_ *socket, frame gjson.Result) {
			id := frame.Get("envelope_id").Str
			for _, e := range slices.Backward(w.envelopes) {
				if slices.Contains(e.ids, id) {
					e.Acknowledged = true
					return
				}
			}
		})
	})
}
