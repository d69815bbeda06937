package slacksim

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

// hit is a message with its conversation.
type hit struct {
	in *conversation
	*post
}

// search returns every match that the caller may see, in the order asked for.
func (r *request) search() []hit {
	q := r.parseQuery(r.arg("query"))
	horizon, indexed := r.horizon(), message.Latest
	if r.switches[SearchLags] {
		indexed = message.At(r.now().Add(-5 * time.Minute))
	}
	var hits []hit
	for _, c := range r.conversationOrder {
		if !c.visibleTo(r.user) || len(c.posts) == 0 || !q.covers(c) {
			continue
		}
		for _, p := range c.posts {
			if h := (hit{c, p}); p.ts >= horizon && p.stored <= indexed && !p.tombstone && q.matches(h) {
				hits = append(hits, h)
			}
		}
	}
	byTime := r.arg("sort") == "timestamp"
	slices.SortFunc(hits, func(a, b hit) int {
		// The score is a stand-in whose only merit is that it is not the order of time.
		if score := cmp.Compare(len(a.text), len(b.text)); !byTime && score != 0 {
			return score
		}
		return cmp.Or(cmp.Compare(b.ts, a.ts), cmp.Compare(a.in.ID, b.in.ID))
	})
	if r.arg("sort_dir") == "asc" {
		slices.Reverse(hits)
	}
	return hits
}

// searchPage cuts out a numbered page and describes it.
func (r *request) searchPage(hits []hit, page int) ([]hit, object) {
	size := r.number("count", 20, 100)
	start, end := min((page-1)*size, len(hits)), min(page*size, len(hits))
	return hits[start:end], object{
		"page": page, "page_count": (len(hits) + size - 1) / size, "per_page": size,
		"total_count": len(hits), "first": start + 1, "last": end,
	}
}

func (r *request) searchMessages() (object, error) {
	page, at := r.number("page", 1, 100), cursor{}
	if r.arg("cursor") != "" && r.arg("cursor") != "*" {
		var err error
		if at, err = r.cursor(); err != nil {
			return nil, err
		}
		page = at.page + 1
	}
	all := r.search()
	hits, pagination := r.searchPage(all, page)
	paging := object{"count": pagination["per_page"], "page": page, "pages": pagination["page_count"], "total": len(all)}
	answer := object{"query": r.arg("query"), "messages": object{
		"matches": each(hits, r.matchJSON), "total": len(all), "pagination": pagination, "paging": paging,
	}}
	if r.arg("cursor") != "" {
		next := ""
		if len(hits) > 0 && pagination["last"] != len(all) {
			next = r.cursorAfter(at, 0)
		}
		paging["next_cursor"], pagination["next_cursor"], answer["response_metadata"] = next, next, object{"next_cursor": next}
	}
	return answer, nil
}

// matchJSON is less than the message: it has no thread_ts, reactions, edit mark or reply count.
func (r *request) matchJSON(h hit) object {
	match := object{
		"type": "message", "ts": h.ts, "text": h.text, "user": h.user, "team": r.TeamID,
		"username": gjson.Get(h.raw, "username").Str, "permalink": r.permalink(h.in, h.post), "channel": r.matchChannel(h.in),
	}
	if author := r.people[h.user]; author != nil {
		match["username"] = author.Handle
	}
	for _, name := range []string{"blocks", "attachments", "files"} {
		if value := gjson.Get(h.raw, name); value.Exists() {
			match[name] = rawJSON(value.Raw)
		}
	}
	return match
}

func (r *request) matchChannel(c *conversation) object {
	fields := object{
		"id": c.ID, "name": c.Name, "is_channel": !c.Kind.IsDirect(), "is_private": c.Kind != message.Public,
		"is_im": c.Kind == message.DM, "is_mpim": c.Kind == message.GroupDM, "is_ext_shared": c.External,
	}
	if c.Kind == message.DM {
		fields["name"], fields["user"] = c.peer(r.user), c.peer(r.user)
	}
	return fields
}

func (r *request) searchModules() (object, error) {
	hits, pagination := r.searchPage(r.search(), r.number("page", 1, 100))
	return object{"pagination": pagination, "items": each(hits, func(h hit) object {
		match := r.matchJSON(h)
		delete(match, "channel")
		if r.flag("extra_message_data") && (h.thread != 0 || len(h.replies) > 0) {
			match["thread_ts"] = h.in.root(h.post).ts
		}
		return object{"channel": r.matchChannel(h.in), "messages": []object{match}}
	})}, nil
}
