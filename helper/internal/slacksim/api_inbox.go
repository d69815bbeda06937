package slacksim

import (
	"cmp"
	"slices"
	"strings"

	"slackhand/helper/message"
)

// Save adds a message to a person's Later list.
func (w *Workspace) Save(channel string, ts message.TS, user string) {
	defer w.lock()()
	c, p := w.post(channel, ts)
	saver := must(w.people, "person", user)
	saver.saved = slices.Insert(saver.saved, 0, hit{c, p})
}

func (t thread) latest() message.TS { return t.root.replies[len(t.root.replies)-1].ts }

func (r *request) threadView() (object, error) {
	threads, before := r.followedThreads(), cmp.Or(message.OptionalTS(r.arg("current_ts")), message.Latest)
	slices.SortFunc(threads, func(a, b thread) int { return cmp.Compare(b.latest(), a.latest()) })
	var newest message.TS
	unread := 0
	for _, t := range threads {
		newest, unread = max(newest, t.latest()), unread+len(t.unread(r.user))
	}
	threads = slices.DeleteFunc(threads, func(t thread) bool { return t.latest() >= before })
	size := min(len(threads), 10)
	return object{
		"threads": each(threads[:size], r.threadPreview), "has_more": size < len(threads),
		"max_ts": marker(newest), "total_unread_replies": unread,
	}, nil
}

func (r *request) threadPreview(t thread) object {
	root := with(with(with(string(t.root.json()), "channel", t.in.ID), "subscribed", true), "last_read", t.root.followers[r.user])
	key, replies := "unread_replies", t.unread(r.user)
	if len(replies) == 0 {
		key, replies = "latest_replies", t.root.replies
	}
	return object{"root_msg": rawJSON(root), key: each(replies[max(0, len(replies)-3):], (*post).json)}
}

func (r *request) threadMark() (object, error) {
	_, root, err := r.message("thread_ts")
	if err != nil {
		return nil, err
	}
	if root.followers[r.user] != 0 {
		root.followers[r.user] = max(root.ts, message.OptionalTS(r.arg("ts")))
	}
	return object{}, nil
}

func (r *request) savedList() (object, error) {
	if r.switches[RefuseCounts] {
		return nil, refusal("team_is_restricted")
	}
	if r.json("limit").Int() > 50 {
		return nil, invalid("limit must be at most 50")
	}
	saved := r.people[r.user].saved
	counts := object{"uncompleted_count": len(saved), "completed_count": 0, "archived_count": 0, "total_count": len(saved)}
	if cmp.Or(r.arg("filter"), "saved") != "saved" {
		saved = nil
	}
	answer, err := paged(r, "saved_items", saved, 15, 50, func(h hit) object {
		return object{
			"item_id": h.in.ID, "item_type": "message", "ts": h.ts, "state": "in_progress",
			"date_created": h.stored.Time().Unix(), "date_due": 0,
		}
	})
	if err == nil {
		answer["counts"] = counts
	}
	return answer, err
}

func (r *request) messagesList() (object, error) {
	data := object{}
	for _, wanted := range r.json("message_ids").Array() {
		c, err := r.channel(wanted.Get("channel").Str)
		if err != nil {
			continue
		}
		messages := []rawJSON{}
		for _, ts := range wanted.Get("timestamps").Array() {
			if p := r.shown(c, message.OptionalTS(ts.Str)); p != nil {
				messages = append(messages, p.json())
			}
		}
		data[c.ID] = object{"messages": messages}
	}
	return object{"messages_data": data}, nil
}

// activity is one entry of the feed.
type activity struct {
	hit
	kind string
	item object
}

func (r *request) activityFeed() (object, error) {
	if r.json("limit").Int() > 50 {
		return nil, invalid("limit must be at most 50")
	}
	types := strings.Split(r.arg("types"), ",")
	feed := slices.DeleteFunc(r.activities(), func(a activity) bool { return !slices.Contains(types, a.kind) })
	slices.SortFunc(feed, func(a, b activity) int { return cmp.Or(cmp.Compare(b.ts, a.ts), cmp.Compare(a.kind, b.kind)) })
	return paged(r, "items", feed, 20, 50, func(a activity) object {
		read := a.in.seats[r.user].lastRead
		if a.thread != 0 {
			read = a.in.root(a.post).followers[r.user]
		}
		a.item["type"] = a.kind
		return object{"key": a.kind + "-" + a.in.ID + "-" + a.ts.String(), "feed_ts": a.ts, "is_unread": a.ts > read, "item": a.item}
	})
}

func (r *request) activities() (feed []activity) {
	for _, c := range r.people[r.user].joined {
		for _, p := range c.posts {
			if p.ts >= r.horizon() {
				feed = append(feed, r.activitiesOf(hit{c, p})...)
			}
		}
	}
	return feed
}

func (r *request) activitiesOf(h hit) (feed []activity) {
	reference := object{"channel": h.in.ID, "ts": h.ts}
	if h.thread != 0 {
		reference["thread_ts"] = h.thread
	}
	if h.user == r.user {
		for _, given := range h.reactions() {
			for _, user := range given.Users {
				feed = append(feed, activity{h, "message_reaction", object{"message": reference, "reaction": object{"user": user, "name": given.Name}}})
			}
		}
		return feed
	}
	if slices.Contains(mentionedIDs(h.text), r.user) {
		feed = append(feed, activity{h, "at_user", object{"message": reference}})
	}
	bundle := func(kind string, payload object) {
		feed = append(feed, activity{h, kind, object{"bundle_info": object{"payload": payload}}})
	}
	if t := (thread{h.in, h.in.root(h.post)}); h.thread != 0 && t.root.followers[r.user] != 0 && t.latest() == h.ts {
		bundle("thread_v2", object{"thread_entry": object{
			"channel_id": h.in.ID, "thread_ts": h.thread, "latest_ts": h.ts, "unread_msg_count": len(t.unread(r.user)),
		}})
	}
	if h.in.Kind.IsDirect() && position(h.in.history, h.ts) == len(h.in.history)-1 && h.thread == 0 {
		bundle("dm", object{"dm_entry": object{"latest_message": reference}})
	}
	return feed
}
