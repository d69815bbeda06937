package slacksim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

// Message is something to put into a conversation.
type Message struct {
	Channel   string
	User      string
	Text      string     // in Slack's own form, such as "<@U1> a &lt; b"; stored as it is
	At        time.Time  // the ts in Raw when zero, else now; moved on by microseconds while it is taken
	Thread    message.TS // the root, for a reply
	Broadcast bool       // a reply that is also sent to the channel
	Files     []string   // IDs from AddFile, AddCanvas or AddList
	Raw       string     // a JSON object of further fields, such as blocks; the fields above win
}

// post is a stored message. What it says about its replies is added on the way out.
type post struct {
	ts, thread message.TS // thread is zero on a root
	user, text string
	raw        string
	stored     message.TS
	version    message.TS
	broadcast  bool
	tombstone  bool
	wasThread  bool
	replies    []*post               // oldest first
	followers  map[string]message.TS // how far each has read the thread
	words      string                // for search, made on first use
}

// Post adds a message now and returns its ts.
func (w *Workspace) Post(channel, user, text string) message.TS {
	return w.Add(Message{Channel: channel, User: user, Text: text})
}

// PostAt adds a message at a chosen time and returns its ts.
func (w *Workspace) PostAt(at time.Time, channel, user, text string) message.TS {
	return w.Add(Message{Channel: channel, User: user, Text: text, At: at})
}

// Reply adds a reply now and returns its ts.
func (w *Workspace) Reply(channel string, root message.TS, user, text string) message.TS {
	return w.Add(Message{Channel: channel, User: user, Text: text, Thread: root})
}

// Add adds any message and returns its ts. The author need not be a member.
func (w *Workspace) Add(m Message) message.TS {
	defer w.lock()()
	return w.add(m).ts
}

func (w *Workspace) add(m Message) *post {
	c := w.conversation(m.Channel)
	p := w.compose(c, m)
	c.posts[p.ts] = p
	for _, id := range m.Files {
		w.files[id].shares = append(w.files[id].shares, hit{c, p})
	}
	if p.thread == 0 || p.broadcast {
		c.history = insert(c.history, p)
		if own := c.seats[p.user]; own != nil {
			own.lastRead = max(own.lastRead, p.ts)
		}
	}
	if c.Kind.IsDirect() {
		for _, s := range c.seats {
			s.closed = false
		}
	}
	w.publishMessage(c, p)
	if p.thread != 0 {
		root := c.posts[p.thread]
		root.replies, root.wasThread, root.version = insert(root.replies, p), true, p.version
		root.follow(p)
		w.touch(&c.updated, QuietReplies)
		w.publishChange(c, "message_replied", object{"message": root.json()})
	}
	return p
}

func (w *Workspace) compose(c *conversation, m Message) *post {
	raw := cmp.Or(m.Raw, `{"type":"message"}`)
	if !gjson.Valid(raw) {
		panic("slacksim: this is not JSON: " + raw)
	}
	given := gjson.Parse(raw).Map()
	p := &post{
		ts:        message.OptionalTS(given["ts"].String()),
		thread:    cmp.Or(m.Thread, message.OptionalTS(given["thread_ts"].String())),
		user:      cmp.Or(m.User, given["user"].Str),
		text:      cmp.Or(m.Text, given["text"].Str),
		stored:    w.tick(),
		tombstone: given["subtype"].Str == "tombstone",
	}
	if p.thread == p.ts {
		p.thread = 0
	}
	if !m.At.IsZero() {
		p.ts = message.At(m.At)
	}
	p.ts, p.version = cmp.Or(p.ts, p.stored), p.stored
	for c.posts[p.ts] != nil {
		p.ts++
	}
	if given["thread_ts"].Exists() {
		raw = without(raw, "thread_ts", "reply_count", "reply_users", "reply_users_count", "latest_reply", "replies", "is_locked")
	}
	fields := object{"type": "message", "ts": p.ts, "text": p.text}
	if p.user != "" {
		fields["user"] = p.user
	}
	if author := w.people[p.user]; author != nil && author.BotID != "" && !given["bot_id"].Exists() {
		fields["bot_id"], fields["app_id"], fields["bot_profile"] = author.BotID, appID, botJSON(author)
	}
	if len(m.Files) > 0 {
		fields["files"] = each(m.Files, w.fileInMessage)
	}
	if p.thread != 0 {
		root := c.root(must(c.posts, "message", p.thread))
		p.thread = root.ts
		p.broadcast = m.Broadcast || strings.HasSuffix(given["subtype"].Str, "_broadcast")
		fields["thread_ts"], fields["parent_user_id"] = root.ts, root.user
		if m.Broadcast {
			fields["subtype"], fields["root"] = "thread_broadcast", root.json()
		}
	}
	if m.Raw == "" {
		fields["team"] = w.TeamID
		p.raw = encode(fields)
		return p
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if old, ok := given[name]; !ok || name == "thread_ts" || old.Raw != encode(fields[name]) {
			raw = with(raw, name, fields[name])
		}
	}
	p.raw = strings.TrimSpace(raw)
	return p
}

// follow subscribes those whom a reply concerns, as Slack does.
func (p *post) follow(reply *post) {
	if p.followers == nil {
		p.followers = map[string]message.TS{}
	}
	for _, user := range slices.Concat([]string{p.user}, mentionedIDs(p.text), mentionedIDs(reply.text)) {
		p.followers[user] = max(p.followers[user], p.ts)
	}
	p.followers[reply.user] = max(p.followers[reply.user], reply.ts)
}

func (c *conversation) root(p *post) *post {
	if p.thread == 0 {
		return p
	}
	return c.posts[p.thread]
}

func (p *post) json() rawJSON {
	if !p.wasThread {
		return rawJSON(p.raw)
	}
	users := []string{}
	var latest message.TS
	for _, reply := range p.replies {
		if latest = reply.ts; reply.user != "" && !slices.Contains(users, reply.user) {
			users = append(users, reply.user)
		}
	}
	summary := encode(object{
		"thread_ts": p.ts, "reply_count": len(p.replies), "latest_reply": marker(latest),
		"reply_users": users[:min(len(users), 5)], "reply_users_count": len(users), "is_locked": false,
	})
	return rawJSON(p.raw[:len(p.raw)-1] + "," + summary[1:])
}

// position is where a message with that ts is, or would be, in a sorted list.
func position(posts []*post, ts message.TS) int {
	at, _ := slices.BinarySearchFunc(posts, ts, func(p *post, ts message.TS) int { return cmp.Compare(p.ts, ts) })
	return at
}

func insert(posts []*post, p *post) []*post { return slices.Insert(posts, position(posts, p.ts), p) }

func remove(posts []*post, p *post) []*post {
	if at := position(posts, p.ts); at < len(posts) && posts[at] == p {
		return slices.Delete(posts, at, at+1)
	}
	return posts
}

// touch moves a change marker, unless the switch says that Slack does not.
func (w *Workspace) touch(mark *message.TS, quiet Switch) {
	if !w.switches[quiet] {
		*mark = w.tick()
	}
}

func (w *Workspace) post(channel string, ts message.TS) (*conversation, *post) {
	c := w.conversation(channel)
	return c, must(c.posts, "message", ts)
}

// Messages returns all that a conversation holds, replies and tombstones
// included, oldest first, exactly as the API gives it.
func (w *Workspace) Messages(channel string) []message.Record {
	defer w.settled()()
	c := w.conversation(channel)
	return each(slices.Sorted(maps.Keys(c.posts)), c.record)
}

// Texts returns the text of each of Messages.
func (w *Workspace) Texts(channel string) []string {
	return each(w.Messages(channel), func(r message.Record) string { return gjson.Get(r.Raw, "text").Str })
}

func (c *conversation) record(ts message.TS) message.Record {
	record, err := message.ParseRecord(c.ID, string(c.posts[ts].json()))
	check(err)
	return record
}

// Permalink returns the link to a message.
func (w *Workspace) Permalink(channel string, ts message.TS) string {
	defer w.lock()()
	return w.permalink(w.post(channel, ts))
}

func (w *Workspace) permalink(c *conversation, p *post) string {
	link := w.URL() + "archives/" + c.ID + "/p" + strings.Replace(p.ts.String(), ".", "", 1)
	if p.thread != 0 || len(p.replies) > 0 {
		link += "?thread_ts=" + c.root(p).ts.String() + "&cid=" + c.ID
	}
	return link
}
