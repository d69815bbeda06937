package slacksim

import (
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

// Draft is a message that is not posted yet.
type Draft struct {
	ID        string
	User      string
	Channel   string
	Thread    message.TS
	Broadcast bool
	Text      string    // of a draft, its text leaves joined
	Blocks    string    // JSON
	At        time.Time // when it will be posted; zero if never
}

type draft struct {
	Draft
	raw           string
	composer      bool
	updated       message.TS
	sent, deleted bool
}

func (d *draft) active() bool { return !d.sent && !d.deleted }

// Drafts returns the drafts and scheduled messages that are waiting, by either route.
func (w *Workspace) Drafts() []Draft {
	defer w.settled()()
	var waiting []Draft
	for _, d := range w.drafts {
		if d.active() {
			waiting = append(waiting, d.Draft)
		}
	}
	return waiting
}

// sendDue posts the scheduled messages whose time has come.
func (w *Workspace) sendDue() {
	for _, d := range w.drafts {
		if d.active() && !d.At.IsZero() && !d.At.After(w.now()) {
			d.sent = true
			thread := w.conversations[d.Channel].threadFor(d.Thread.String())
			w.add(Message{Channel: d.Channel, User: d.User, Raw: d.raw, Thread: thread, Broadcast: d.Broadcast})
		}
	}
}

func (r *request) scheduledTime(name string) (time.Time, error) {
	seconds, err := strconv.ParseInt(r.arg(name), 10, 64)
	at := time.Unix(seconds, 0)
	switch {
	case err != nil:
		return at, refusal("invalid_time")
	case !at.After(r.now()):
		return at, refusal("time_in_past")
	case at.After(r.now().AddDate(0, 0, 120)):
		return at, refusal("time_too_far")
	}
	return at, nil
}

func (r *request) scheduleMessage() (object, error) {
	m, err := r.outgoing()
	if err != nil {
		return nil, err
	}
	at, err := r.scheduledTime("post_at")
	if err != nil {
		return nil, err
	}
	d := &draft{raw: m.Raw, composer: true, Draft: Draft{
		ID: r.newID("Q"), User: r.user, Channel: m.Channel, Thread: m.Thread, Broadcast: m.Broadcast,
		Text: gjson.Get(m.Raw, "text").Str, Blocks: gjson.Get(m.Raw, "blocks").Raw, At: at,
	}}
	r.drafts = append(r.drafts, d)
	r.noteReach(m.Raw, "")
	return object{"channel": m.Channel, "scheduled_message_id": d.ID, "post_at": at.Unix(), "message": rawJSON(m.Raw)}, nil
}

func (r *request) ownDrafts(keep func(*draft) bool) []*draft {
	return slices.DeleteFunc(slices.Clone(r.drafts), func(d *draft) bool { return d.User != r.user || !keep(d) })
}

func (r *request) scheduledList() (object, error) {
	scheduled := r.ownDrafts(func(d *draft) bool {
		return d.active() && d.ID[0] == 'Q' && (r.arg("channel") == "" || r.arg("channel") == d.Channel)
	})
	return paged(r, "scheduled_messages", scheduled, 100, 1000, func(d *draft) object {
		return object{"id": d.ID, "channel_id": d.Channel, "post_at": d.At.Unix(), "text": d.Text}
	})
}

// readDraft reads the arguments that drafts.create and drafts.update share.
func (r *request) readDraft() (*draft, error) {
	target := r.json("destinations").Get("0")
	c, err := r.joined(target.Get("channel_id").Str)
	if err != nil {
		return nil, err
	}
	blocks, err := r.storedBlocks(r.arg("blocks"))
	if err != nil {
		return nil, err
	}
	if r.json("blocks").Get(`#(type!="rich_text")`).Exists() {
		return nil, refusal("invalid_blocks")
	}
	if uuid.Validate(r.arg("client_msg_id")) != nil {
		return nil, invalid("client_msg_id must be a UUID")
	}
	d := &draft{composer: r.flag("is_from_composer"), updated: r.tick(), Draft: Draft{
		User: r.user, Channel: c.ID, Thread: c.threadFor(target.Get("thread_ts").Str), Broadcast: target.Get("broadcast").Bool(),
		Text: plainText(r.json("blocks")), Blocks: string(blocks),
	}}
	d.raw = encode(object{"text": escaper.Replace(d.Text), "blocks": blocks, "client_msg_id": r.arg("client_msg_id")})
	if when := r.arg("date_scheduled"); when == "" || when == "0" {
		return d, nil
	}
	if !d.composer {
		return nil, refusal("scheduled_draft_cannot_be_attached")
	}
	if d.At, err = r.scheduledTime("date_scheduled"); err == nil {
		r.noteReach(d.raw, "")
	}
	return d, err
}

func (r *request) draftsCreate() (object, error) {
	d, err := r.readDraft()
	if err != nil {
		return nil, err
	}
	attached := r.ownDrafts(func(other *draft) bool {
		return other.active() && !other.composer && other.Channel == d.Channel && other.Thread == d.Thread
	})
	if !d.composer && len(attached) > 0 {
		return nil, refusal("attached_draft_exists")
	}
	d.ID, r.drafts = r.newID("Dr"), append(r.drafts, d)
	return object{"draft": d.json()}, nil
}

func (d *draft) json() object {
	target := object{"channel_id": d.Channel}
	if d.Thread != 0 {
		target["thread_ts"], target["broadcast"] = d.Thread, d.Broadcast
	}
	return object{
		"id": d.ID, "user_id": d.User, "client_msg_id": gjson.Get(d.raw, "client_msg_id").Str, "last_updated_ts": d.updated,
		"blocks": rawJSON(d.Blocks), "destinations": []object{target}, "file_ids": []string{}, "is_from_composer": d.composer,
		"date_scheduled": max(d.At.Unix(), 0), "is_sent": d.sent, "is_deleted": d.deleted,
	}
}

func (r *request) draftsList() (object, error) {
	before := message.OptionalTS(r.arg("next_ts"))
	drafts := r.ownDrafts(func(d *draft) bool {
		return d.ID[0] == 'D' && (d.active() || !r.flag("is_active")) && (before == 0 || d.updated < before)
	})
	slices.SortFunc(drafts, func(a, b *draft) int { return int(b.updated - a.updated) })
	size := min(len(drafts), r.number("limit", 100, 100))
	return object{"drafts": each(drafts[:size], (*draft).json), "has_more": size < len(drafts)}, nil
}

func (r *request) draftToChange() (*draft, error) {
	found := r.ownDrafts(func(d *draft) bool { return d.ID == r.arg("draft_id") && d.active() })
	if len(found) == 0 {
		return nil, refusal("draft_not_found")
	}
	stamp := r.arg("client_last_updated_ts")
	accepted := stamp == found[0].updated.String()+"0"
	if !r.switches[DraftsWantServerStamp] {
		millis, _ := strconv.ParseInt(stamp, 10, 64) // anything else counts as long ago
		accepted = millis >= found[0].updated.Time().UnixMilli()
	}
	if !accepted {
		return nil, refusal("draft_has_conflict")
	}
	return found[0], nil
}

func (r *request) draftsUpdate() (object, error) {
	old, err := r.draftToChange()
	if err != nil {
		return nil, err
	}
	d, err := r.readDraft()
	if err != nil {
		return nil, err
	}
	d.ID = old.ID
	*old = *d
	return object{"draft": d.json()}, nil
}

func (r *request) draftsDelete() (object, error) {
	d, err := r.draftToChange()
	if err != nil {
		return nil, err
	}
	d.deleted = true
	return object{}, nil
}
