package slacksim

// listener receives the events of the conversations that a user is in.
// Its function runs under the lock, so it must not block.
type listener struct {
	user    string
	receive func(c *conversation, event string) // c is nil for an event that is the user's alone
}

func (w *Workspace) publish(c *conversation, event any) {
	if len(w.listeners) == 0 {
		return
	}
	text := encode(event)
	for l := range w.listeners {
		if c.seats[l.user] != nil {
			l.receive(c, text)
		}
	}
}

func (w *Workspace) publishTo(user string, event object) {
	for l := range w.listeners {
		if l.user == user {
			l.receive(nil, encode(event))
		}
	}
}

func (w *Workspace) publishMessage(c *conversation, p *post) {
	if len(w.listeners) > 0 {
		w.publish(c, rawJSON(with(with(p.raw, "channel", c.ID), "event_ts", p.ts)))
	}
}

// publishChange sends an event whose own ts is not that of the message it is about.
func (w *Workspace) publishChange(c *conversation, subtype string, event object) {
	now := w.tick()
	event["type"], event["subtype"], event["hidden"] = "message", subtype, true
	event["channel"], event["ts"], event["event_ts"] = c.ID, now, now
	w.publish(c, event)
}
