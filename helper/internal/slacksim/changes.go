package slacksim

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

// Edit replaces a message's text, drops its blocks and marks it as edited.
func (w *Workspace) Edit(channel string, ts message.TS, text string) {
	defer w.lock()()
	c, p := w.post(channel, ts)
	w.edit(c, p, with(without(p.raw, "blocks"), "text", text))
}

func (w *Workspace) edit(c *conversation, p *post, raw string) {
	w.replace(c, p, with(raw, "edited", object{"user": p.user, "ts": w.tick()}))
}

func (w *Workspace) replace(c *conversation, p *post, raw string) {
	previous := p.json()
	w.rewrite(p, raw)
	w.touch(&c.updated, QuietEdits)
	w.publishChange(c, "message_changed", object{"message": p.json(), "previous_message": previous})
}

func (w *Workspace) rewrite(p *post, raw string) {
	p.raw, p.text, p.words, p.version = raw, gjson.Get(raw, "text").Str, "", w.tick()
}

// Delete removes a message. A root stays as a tombstone while it has replies.
func (w *Workspace) Delete(channel string, ts message.TS) {
	defer w.lock()()
	w.delete(w.post(channel, ts))
}

func (w *Workspace) delete(c *conversation, p *post) {
	previous := p.json()
	w.touch(&c.historyInvalid, QuietDeletes)
	if len(p.replies) > 0 {
		p.tombstone, p.user = true, slackbot
		w.rewrite(p, tombstone(p.ts))
		if !w.switches[NoTombstones] {
			w.publishChange(c, "message_changed", object{"message": p.json(), "previous_message": previous})
			return
		}
	} else {
		delete(c.posts, p.ts)
	}
	c.history = remove(c.history, p)
	w.publishChange(c, "message_deleted", object{"deleted_ts": p.ts, "previous_message": previous})
	if p.thread == 0 {
		return
	}
	root := c.posts[p.thread]
	root.replies, root.version = remove(root.replies, p), w.tick()
	w.touch(&c.updated, QuietDeletes)
	if root.tombstone && len(root.replies) == 0 {
		w.delete(c, root)
		return
	}
	w.publishChange(c, "message_changed", object{"message": root.json(), "previous_message": root.json()})
}

func tombstone(ts message.TS) string {
	return encode(object{
		"type": "message", "subtype": "tombstone", "ts": ts, "user": slackbot, "text": "This message was deleted.", "hidden": true,
	})
}

// React adds a person's reaction, if it is not there.
func (w *Workspace) React(channel string, ts message.TS, user, name string) {
	defer w.lock()()
	c, p := w.post(channel, ts)
	w.react(c, p, user, name, true)
}

// Unreact removes a person's reaction, if it is there.
func (w *Workspace) Unreact(channel string, ts message.TS, user, name string) {
	defer w.lock()()
	c, p := w.post(channel, ts)
	w.react(c, p, user, name, false)
}

type reaction struct {
	Name  string   `json:"name"`
	Users []string `json:"users"`
	Count int      `json:"count"`
}

func (p *post) reactions() (reactions []reaction) {
	if raw := gjson.Get(p.raw, "reactions").Raw; raw != "" {
		check(json.Unmarshal([]byte(raw), &reactions))
	}
	return reactions
}

// react reports whether anything changed.
func (w *Workspace) react(c *conversation, p *post, user, name string, add bool) bool {
	reactions := p.reactions()
	at := slices.IndexFunc(reactions, func(r reaction) bool { return r.Name == name })
	if at < 0 {
		at, reactions = len(reactions), append(reactions, reaction{Name: name})
	}
	changed, event := &reactions[at], "reaction_added"
	switch {
	case slices.Contains(changed.Users, user) == add:
		return false
	case add:
		changed.Users = append(changed.Users, user)
		changed.Count++
	default:
		changed.Users, event = slices.DeleteFunc(changed.Users, func(id string) bool { return id == user }), "reaction_removed"
		changed.Count--
	}
	if reactions = slices.DeleteFunc(reactions, func(r reaction) bool { return r.Count == 0 }); len(reactions) == 0 {
		w.rewrite(p, without(p.raw, "reactions"))
	} else {
		w.rewrite(p, with(p.raw, "reactions", reactions))
	}
	w.touch(&c.updated, QuietEdits)
	w.publish(c, object{
		"type": event, "user": user, "reaction": name, "item_user": p.user, "event_ts": p.version,
		"item": object{"type": "message", "channel": c.ID, "ts": p.ts},
	})
	return true
}

// SetFreePlan puts the workspace on the free plan or takes it off. The plan
// hides messages older than 90 days, and has no lists, user groups or
// canvases outside channels.
func (w *Workspace) SetFreePlan(free bool) {
	defer w.lock()()
	w.freePlan = free
}

// HideBefore hides older messages behind is_limited, as the free plan does. Messages still lists them.
func (w *Workspace) HideBefore(limit time.Time) {
	defer w.lock()()
	w.hiddenBefore = message.At(limit)
}

// horizon is the oldest ts that the API shows.
func (w *Workspace) horizon() message.TS {
	if w.freePlan {
		return max(w.hiddenBefore, message.At(w.now().AddDate(0, 0, -90)))
	}
	return w.hiddenBefore
}

// Expire removes the threads that began before a time, as a retention policy
// does: without events or is_limited. Only history_invalid moves.
func (w *Workspace) Expire(channel string, before time.Time) {
	defer w.lock()()
	c, limit := w.conversation(channel), message.At(before)
	for ts, p := range c.posts {
		if ts < limit || p.thread != 0 && p.thread < limit {
			delete(c.posts, ts)
		}
	}
	c.history = slices.DeleteFunc(c.history, func(p *post) bool { return c.posts[p.ts] == nil })
	c.historyInvalid = w.tick()
}
