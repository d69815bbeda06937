package slacksim

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

const (
	advisedLength = 4000
	longestText   = 40000
	appBotID      = "B0USERAPP00"
)

// destination finds where the caller may post: by ID, by name, or the DM of a user ID.
func (r *request) destination(id string) (*conversation, error) {
	if r.people[id] != nil {
		id = r.direct(message.DM, []string{r.user, id}).ID
	} else if named := r.conversationKeys[strings.TrimPrefix(id, "#")]; named != nil {
		id = named.ID
	}
	c, err := r.joined(id)
	if err == nil && c.ReadOnly {
		err = refusal("restricted_action_read_only_channel")
	}
	return c, err
}

// joined finds a live conversation that the caller is in.
func (r *request) joined(id string) (*conversation, error) {
	c, err := r.channel(id)
	switch {
	case err != nil:
		return nil, err
	case c.Archived:
		return nil, refusal("is_archived")
	case c.seats[r.user] == nil:
		return nil, refusal("not_in_channel")
	}
	return c, nil
}

// content reads what a message is to say, as a JSON object.
func (r *request) content() (string, error) {
	text, blocks := r.arg("text"), r.arg("blocks")
	if markdown := r.arg("markdown_text"); markdown != "" {
		switch {
		case r.login.kind == bySession && r.switches[RefuseSessionMarkdown]:
			return "", invalid("markdown_text is not available to this token")
		case text != "" || blocks != "":
			return "", refusal("markdown_text_conflict")
		case utf8.RuneCountInString(markdown) > 12000:
			return "", refusal("msg_too_long")
		}
		text, blocks = markdown, encode([]object{{"type": "markdown", "text": markdown}})
	}
	fields := object{"team": r.TeamID}
	if blocks != "" && blocks != "[]" && blocks != "null" {
		stored, err := r.storedBlocks(blocks)
		if err != nil {
			return "", err
		}
		fields["blocks"], text = stored, strings.ReplaceAll(text, "\n", " ")
	}
	if attachments := r.json("attachments"); attachments.Get("0").Exists() {
		fields["attachments"] = rawJSON(attachments.Raw)
	}
	if strings.TrimSpace(text) == "" && fields["blocks"] == nil && fields["attachments"] == nil {
		return "", refusal("no_text")
	}
	if metadata := r.json("metadata"); r.arg("metadata") != "" {
		if r.login.kind == bySession || r.login.kind == byUser && r.switches[RefuseUserMetadata] {
			return "", refusal("metadata_must_be_sent_from_app")
		}
		if metadata.Get("event_type").Str == "" || !metadata.Get("event_payload").IsObject() {
			return "", refusal("invalid_metadata_format")
		}
		fields["metadata"] = rawJSON(metadata.Raw)
	}
	if id := r.arg("client_msg_id"); id != "" {
		fields["client_msg_id"] = id
	}
	runes := []rune(text)
	fields["text"] = r.storedText(string(runes[:min(len(runes), longestText)]))
	return encode(fields), nil
}

// outgoing reads a message to post now or later.
func (r *request) outgoing() (Message, error) {
	c, err := r.destination(r.arg("channel"))
	if err != nil {
		return Message{}, err
	}
	raw, err := r.content()
	if err == nil && r.login.kind == byUser { // Slack marks what an app posts, also in a person's name
		raw = with(with(with(raw, "bot_id", appBotID), "app_id", appID), "bot_profile", object{"id": appBotID, "app_id": appID, "name": "app"})
	}
	return Message{
		Channel: c.ID, User: r.user, Raw: raw,
		Thread: c.threadFor(r.arg("thread_ts")), Broadcast: r.flag("reply_broadcast"),
	}, err
}

// threadFor reads a thread_ts. One that names no message is dropped, and the post goes to the channel.
func (c *conversation) threadFor(text string) message.TS {
	if p := c.posts[message.OptionalTS(text)]; p != nil {
		return c.root(p).ts
	}
	return 0
}

func (r *request) postMessage() (object, error) {
	m, err := r.outgoing()
	if err != nil {
		return nil, err
	}
	p := r.duplicate(r.conversations[m.Channel])
	if p == nil {
		r.noteReach(m.Raw, "")
		text := []rune(gjson.Get(m.Raw, "text").Str)
		for r.switches[SplitLongText] && len(text) > advisedLength && r.arg("blocks") == "" {
			m.Text, text = string(text[:advisedLength]), text[advisedLength:]
			r.add(m)
		}
		m.Text = string(text)
		p = r.add(m)
	}
	return object{"channel": m.Channel, "ts": p.ts, "message": p.json()}, nil
}

func (r *request) duplicate(c *conversation) *post {
	if id := r.arg("client_msg_id"); id != "" && r.switches[DeduplicatePosts] {
		for _, p := range c.posts {
			if gjson.Get(p.raw, "client_msg_id").Str == id {
				return p
			}
		}
	}
	return nil
}

// message finds the message that the argument names in the call's channel.
func (r *request) message(name string) (*conversation, *post, error) {
	c, err := r.channel(r.arg("channel"))
	if err != nil {
		return nil, nil, err
	}
	p := r.shown(c, message.OptionalTS(r.arg(name)))
	if p == nil || p.tombstone {
		return nil, nil, refusal("message_not_found")
	}
	return c, p, nil
}

func (r *request) update() (object, error) {
	c, p, err := r.message("ts")
	switch {
	case err != nil:
		return nil, err
	case p.user != r.user:
		return nil, refusal("cant_update_message")
	case utf8.RuneCountInString(r.arg("text")) > advisedLength:
		return nil, refusal("msg_too_long")
	}
	content, err := r.content()
	if err != nil {
		return nil, err
	}
	r.noteReach(content, p.raw)
	raw := without(p.raw, "blocks")
	gjson.Parse(content).ForEach(func(key, value gjson.Result) bool {
		raw = with(raw, key.Str, rawJSON(value.Raw))
		return true
	})
	r.edit(c, p, raw)
	return object{"channel": c.ID, "ts": p.ts, "text": p.text, "message": rawJSON(without(string(p.json()), "ts"))}, nil
}

func (r *request) deleteMessage() (object, error) {
	c, p, err := r.message("ts")
	if err != nil {
		return nil, err
	}
	if p.user != r.user {
		return nil, refusal("cant_delete_message")
	}
	r.delete(c, p)
	return object{"channel": c.ID, "ts": p.ts}, nil
}

// postEphemeral leaves no trace but the call.
func (r *request) postEphemeral() (object, error) {
	m, err := r.outgoing()
	if err != nil {
		return nil, err
	}
	if r.conversations[m.Channel].seats[r.arg("user")] == nil {
		return nil, refusal("user_not_in_channel")
	}
	return object{"message_ts": r.tick()}, nil
}

func (r *request) getPermalink() (object, error) {
	c, p, err := r.message("message_ts")
	if err != nil {
		return nil, err
	}
	return object{"channel": c.ID, "permalink": r.permalink(c, p)}, nil
}

func (r *request) changeReaction() (object, error) {
	c, p, err := r.message("timestamp")
	name, _, _ := strings.Cut(r.arg("name"), "::skin-tone-")
	add := r.call.Method == "reactions.add"
	switch {
	case err != nil:
		return nil, err
	case name == "" || strings.Trim(name, nameLetters+"+'") != "":
		return nil, refusal("invalid_name")
	case c.Archived:
		return nil, refusal("is_archived")
	case r.react(c, p, r.user, r.arg("name"), add):
		return object{}, nil
	case add:
		return nil, refusal("already_reacted")
	}
	return nil, refusal("no_reaction")
}

const nameLetters = "abcdefghijklmnopqrstuvwxyz0123456789_-"

func (r *request) getReactions() (object, error) {
	c, p, err := r.message("timestamp")
	if err != nil {
		return nil, err
	}
	return object{"type": "message", "channel": c.ID, "message": rawJSON(with(string(p.json()), "permalink", r.permalink(c, p)))}, nil
}
