// Package markup turns Slack's text and blocks into Markdown, and Markdown into
// what Slack takes. What it reads is not escaped: a reader gets the characters
// that the author typed.
package markup

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Names gives the bare name behind an ID, or "" where it is unknown.
type Names interface {
	Person(id string) string
	Conversation(id string) string
	Group(id string) string
}

// Refs are the IDs that a message mentions, each once.
type Refs struct {
	People, Conversations, Groups []string
}

// Markdown renders all that is visible of a raw message: its blocks or text,
// its attachments and forwards, and its files. names may be nil.
func Markdown(raw string, names Names) string {
	return (&reader{names: names}).message(gjson.Parse(raw))
}

// Text renders one mrkdwn string, such as a topic. names may be nil.
func Text(mrkdwn string, names Names) string {
	return (&reader{names: names}).mrkdwn(mrkdwn)
}

// SearchText returns the words by which a raw message can be found, with
// mentions as bare IDs.
func SearchText(raw string) string {
	return (&reader{forSearch: true}).message(gjson.Parse(raw))
}

// References returns the IDs for which Markdown will ask its Names.
func References(raw string) Refs {
	var asked recorder
	Markdown(raw, &asked)
	return Refs{distinct(asked.People), distinct(asked.Conversations), distinct(asked.Groups)}
}

type recorder Refs

func (r *recorder) Person(id string) string       { return record(&r.People, id) }
func (r *recorder) Conversation(id string) string { return record(&r.Conversations, id) }
func (r *recorder) Group(id string) string        { return record(&r.Groups, id) }

func record(ids *[]string, id string) string {
	*ids = append(*ids, id)
	return ""
}

func distinct(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}

// maxDepth bounds blocks within blocks and forwards within forwards. Slack's own stay below 8.
const maxDepth = 16

type reader struct {
	names     Names
	forSearch bool // leave out what we add ourselves, and add what only a search needs
	depth     int
}

// nested renders something that may hold more of its own kind.
func (r *reader) nested(render func() string) string {
	if r.depth == maxDepth {
		return r.note("nested too deeply", "")
	}
	r.depth++
	text := render()
	r.depth--
	return text
}

// note stands for something that is not text, such as [image: a cat].
func (r *reader) note(kind, detail string) string {
	switch {
	case r.forSearch:
		return detail
	case detail == "":
		return "[" + kind + "]"
	}
	return "[" + kind + ": " + detail + "]"
}

func (r *reader) message(message gjson.Result) string {
	var text, blocks, attachments, files, file, room, comment gjson.Result
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "text":
			text = value
		case "blocks":
			blocks = value
		case "attachments":
			attachments = value
		case "files":
			files = value
		case "file":
			file = value
		case "room":
			room = value
		case "comment":
			comment = value.Get("comment")
		}
		return true
	})
	body := r.body(blocks, text.String())
	if remark := r.mrkdwn(comment.Str); !strings.Contains(body, remark) {
		body = join("\n", body, remark)
	}
	all := join("\n", body, r.huddle(room),
		each(attachments, "\n", func(attachment gjson.Result) string { return r.attachment(attachment, body) }),
		r.file(file), each(files, " ", r.file))
	if all == "" && message.Get("subtype").Str != "" {
		return r.note(strings.ReplaceAll(message.Get("subtype").Str, "_", " "), "")
	}
	return all
}

// body prefers blocks, beside which text is only what a notification shows.
func (r *reader) body(blocks gjson.Result, text string) string {
	shown := r.blocks(blocks)
	switch {
	case shown == "":
		return r.mrkdwn(text)
	case r.forSearch && shown != text && !strings.Contains(blocks.Raw, `"rich_text"`):
		return join("\n", shown, r.mrkdwn(text))
	}
	return shown
}

func (r *reader) huddle(room gjson.Result) string {
	if !room.IsObject() {
		return ""
	}
	people := each(room.Get("participant_history"), ", ", func(id gjson.Result) string { return r.mention(Person, id.Str, "") })
	return r.note("huddle", join(" with ", room.Get("name").Str, people))
}

func (r *reader) file(file gjson.Result) string {
	if !file.IsObject() {
		return ""
	}
	field := file.Map()
	name, title := field["name"].Str, unescape(field["title"].Str)
	transcript := field["transcription"].Get("preview.content").Str // of a voice or video clip
	if r.forSearch {
		return join("\n", name, title, field["preview"].Str, transcript)
	}
	missing := "unnamed"
	switch field["mode"].Str {
	case "tombstone":
		missing = "deleted"
	case "hidden_by_limit":
		missing = "hidden by the plan's limit"
	}
	name = cmp.Or(name, title, "("+missing+")")
	shown := r.note("file", name+" id="+field["id"].Str)
	if title != "" && title != name && !strings.EqualFold(spaced(title), spaced(strings.TrimSuffix(name, path.Ext(name)))) {
		shown += " (" + title + ")"
	}
	if transcript != "" {
		shown += " " + r.note("transcript", transcript)
	}
	return shown
}

// spaced undoes the difference between a file's name and the title that Slack makes of it.
func spaced(name string) string { return strings.ReplaceAll(name, "_", " ") }

// each renders the items of a JSON array and joins those that are not empty.
func each(list gjson.Result, separator string, render func(gjson.Result) string) string {
	if !list.IsArray() {
		return ""
	}
	parts := make([]string, 0, 4)
	list.ForEach(func(_, item gjson.Result) bool {
		parts = append(parts, render(item))
		return true
	})
	return join(separator, parts...)
}

// join leaves out empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = join(" ", ">", line)
	}
	return strings.Join(lines, "\n")
}
