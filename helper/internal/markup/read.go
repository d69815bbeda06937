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

	"slackhand/helper/internal/plaintext"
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

// Searchable is what a message can be found by.
type Searchable struct {
	Text         string   // with mentions as bare IDs
	Files        []string // the IDs of those that it shares
	HasReactions bool
}

// ForSearch reads a raw message for the index.
func ForSearch(raw string) Searchable {
	parts := partsOf(gjson.Parse(raw))
	return Searchable{Text: (&reader{forSearch: true}).render(parts), Files: parts.fileIDs(), HasReactions: parts.reactions.Get("0").Exists()}
}

// FileIDs lists the files that a raw message shares.
func FileIDs(raw string) []string { return partsOf(gjson.Parse(raw)).fileIDs() }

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

// parts are the fields of a message that a reader sees.
type parts struct {
	subtype, comment                           string
	text, blocks, attachments, room, reactions gjson.Result
	files                                      []gjson.Result
}

func partsOf(message gjson.Result) (p parts) {
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "subtype":
			p.subtype = value.Str
		case "text":
			p.text = value
		case "comment":
			p.comment = value.Get("comment").Str
		case "blocks":
			p.blocks = value
		case "attachments":
			p.attachments = value
		case "room":
			p.room = value
		case "reactions":
			p.reactions = value
		case "files", "file": // old messages have one
			p.files = append(p.files, slices.DeleteFunc(value.Array(), func(file gjson.Result) bool { return !file.IsObject() })...)
		}
		return true
	})
	return p
}

func (p parts) fileIDs() (ids []string) {
	for _, file := range p.files {
		ids = append(ids, file.Get("id").Str)
	}
	return ids
}

func (r *reader) message(message gjson.Result) string { return r.render(partsOf(message)) }

func (r *reader) render(p parts) string {
	body := r.body(p.blocks, p.text)
	if remark := r.mrkdwn(p.comment); !strings.Contains(body, remark) {
		body = plaintext.Join("\n", body, remark)
	}
	files := make([]string, len(p.files))
	for i, file := range p.files {
		files[i] = r.file(file)
	}
	all := plaintext.Join("\n", body, r.huddle(p.room),
		each(p.attachments, "\n", func(attachment gjson.Result) string { return r.attachment(attachment, body) }),
		plaintext.Join(" ", files...))
	if all == "" && p.subtype != "" {
		return r.note(strings.ReplaceAll(p.subtype, "_", " "), "")
	}
	return all
}

// body prefers blocks, beside which text is only what a notification shows.
func (r *reader) body(blocks, rawText gjson.Result) string {
	text, shown := rawText.String(), strings.Trim(rawText.Str, "\n")
	if !onlyRepeats(blocks.Raw, rawText.Raw) {
		shown = r.blocks(blocks)
	}
	switch {
	case shown == "":
		return r.mrkdwn(text)
	case r.forSearch && shown != text && !strings.Contains(blocks.Raw, `"rich_text"`):
		return plaintext.Join("\n", shown, r.mrkdwn(text))
	}
	return shown
}

// onlyRepeats recognises, without parsing them, the blocks that most messages
// have: one unstyled piece of text, the same as the message's own.
func onlyRepeats(blocks, text string) bool {
	head, rest, _ := strings.Cut(blocks, `,"elements":[{"type":"rich_text_section","elements":[{"type":"text","text":`)
	rest, same := strings.CutPrefix(rest, text)
	return same && rest == `}]}]}]` && strings.HasPrefix(head, `[{"type":"rich_text"`) && strings.Count(head, "{") == 1
}

func (r *reader) huddle(room gjson.Result) string {
	if !room.IsObject() {
		return ""
	}
	people := each(room.Get("participant_history"), ", ", func(id gjson.Result) string { return r.mention(Person, id.Str, "") })
	return r.note("huddle", plaintext.Join(" with ", room.Get("name").Str, people))
}

func (r *reader) file(file gjson.Result) string {
	if !file.IsObject() {
		return ""
	}
	field := file.Map()
	name, title := field["name"].Str, unescape(field["title"].Str)
	transcript := field["transcription"].Get("preview.content").Str // of a voice or video clip
	if r.forSearch {
		return plaintext.Join("\n", name, title, field["preview"].Str, transcript)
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
	return plaintext.Join(separator, parts...)
}

func quoted(text string) string {
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = plaintext.Join(" ", ">", line)
	}
	return strings.Join(lines, "\n")
}
