package slacksim

import (
	"slices"
	"strings"

	"slackhand/helper/message"
)

func (r *request) clientCounts() (object, error) {
	if r.switches[RefuseCounts] {
		return nil, refusal("team_is_restricted")
	}
	rows := map[string][]object{"channels": {}, "mpims": {}, "ims": {}}
	for _, c := range r.people[r.user].joined {
		if c.Archived || c.seats[r.user].closed {
			continue
		}
		list := "channels"
		if c.Kind.IsDirect() {
			list = c.family() + "s"
		}
		rows[list] = append(rows[list], r.countsRow(c))
	}
	return object{"channels": rows["channels"], "mpims": rows["mpims"], "ims": rows["ims"], "threads": r.threadCounts()}, nil
}

func (r *request) countsRow(c *conversation) object {
	id, lastRead := c.ID, marker(c.seats[r.user].lastRead)
	if r.switches[CountsOfSibling] {
		id += "X"
	}
	if r.arg("counts_last_fetched") != "" {
		return object{"id": id, "last_read": lastRead}
	}
	unread := c.unread(r.user)
	row := r.markers(c)
	row["id"], row["last_read"], row["has_unreads"] = id, lastRead, len(unread) > 0
	row["mention_count"] = r.countMentions(c, unread)
	return row
}

func (w *Workspace) markers(c *conversation) object {
	var latest message.TS
	if len(c.history) > 0 {
		latest = c.history[len(c.history)-1].ts
	}
	if w.switches[CountsWithoutMarkers] {
		return object{"latest": marker(latest)}
	}
	return object{"latest": marker(latest), "updated": c.updated, "history_invalid": c.historyInvalid}
}

func (c *conversation) unread(user string) []*post {
	return c.history[position(c.history, c.seats[user].lastRead+1):]
}

// countMentions counts what would put a badge on the conversation, which in a DM is everything.
func (r *request) countMentions(c *conversation, posts []*post) int {
	count := 0
	for _, p := range posts {
		if p.user != r.user && (c.Kind.IsDirect() || r.mentions(p.text, r.user)) {
			count++
		}
	}
	return count
}

// mentions reports whether the text pings a member of its conversation.
func (w *Workspace) mentions(text, user string) bool {
	return slices.ContainsFunc(mentionedIDs(text), func(id string) bool {
		return id == user || id[0] == '!' ||
			slices.ContainsFunc(w.groups, func(g group) bool { return g.id == id && slices.Contains(g.members, user) })
	})
}

// mentionedIDs returns the users and groups that a text names, and "!here", "!channel" and "!everyone".
func mentionedIDs(text string) (ids []string) {
	for {
		var found bool
		if _, text, found = strings.Cut(text, "<"); !found {
			return ids
		}
		end := strings.IndexAny(text, "|>")
		switch target := text[:max(end, 0)]; {
		case len(target) > 1 && target[0] == '@':
			ids = append(ids, target[1:])
		case strings.HasPrefix(target, "!subteam^S"):
			ids = append(ids, strings.TrimPrefix(target, "!subteam^"))
		case target == "!here", target == "!channel", target == "!everyone":
			ids = append(ids, target)
		}
	}
}

// thread is a root with its conversation.
type thread struct {
	in   *conversation
	root *post
}

func (t thread) unread(user string) []*post {
	return t.root.replies[position(t.root.replies, t.root.followers[user]+1):]
}

func (r *request) followedThreads() (threads []thread) {
	horizon := r.horizon()
	for _, c := range r.people[r.user].joined {
		for _, p := range c.history[position(c.history, horizon):] {
			if len(p.replies) > 0 && p.followers[r.user] != 0 {
				threads = append(threads, thread{c, p})
			}
		}
	}
	return threads
}

func (r *request) threadCounts() object {
	unread, mentions, total := map[string]int{}, map[string]int{}, 0
	for _, t := range r.followedThreads() {
		replies := t.unread(r.user)
		if len(replies) > 0 {
			unread[t.in.ID]++
		}
		if count := r.countMentions(t.in, replies); count > 0 {
			mentions[t.in.ID] += count
			total += count
		}
	}
	counts := object{"has_unreads": len(unread) > 0, "mention_count": total}
	if r.flag("thread_counts_by_channel") {
		counts["unread_count_by_channel"], counts["mention_count_by_channel"] = unread, mentions
	}
	return counts
}

func (r *request) userBoot() (object, error) {
	channels, ims, open, mutes := []object{}, []object{}, []string{}, object{}
	for _, c := range r.people[r.user].joined {
		fields, own := r.conversationJSON(c), c.seats[r.user]
		if c.Kind == message.GroupDM {
			fields["members"] = c.Members
		}
		if c.Kind == message.DM {
			ims = append(ims, fields)
		} else {
			channels = append(channels, fields)
		}
		if c.Kind.IsDirect() && !own.closed {
			open = append(open, c.ID)
		}
		if own.muted {
			mutes[c.ID] = object{"muted": true}
		}
	}
	groups := []string{}
	for _, g := range r.groups {
		if slices.Contains(g.members, r.user) {
			groups = append(groups, g.id)
		}
	}
	return object{
		"self": r.personJSON(r.people[r.user]), "team": r.teamJSON(), "channels": channels, "ims": ims,
		"is_open": open, "starred": []string{}, "subteams": object{"self": groups},
		"prefs": object{"all_notifications_prefs": encode(object{"channels": mutes, "global": object{}})},
	}, nil
}
