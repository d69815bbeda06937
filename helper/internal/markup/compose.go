package markup

import (
	"encoding/json"
	"slices"
	"strings"
)

// MaxText is the longest text of one message, in UTF-16 units. Slack refuses a longer edit.
const MaxText = 4000

// maxPrefix is the most room that a message keeps for Options.Prefix.
const maxPrefix = 500

// MentionKind is what a mention points to. Its values are the names of Slack's rich_text elements.
type MentionKind string

// The kinds of mention.
const (
	Person       MentionKind = "user"
	Conversation MentionKind = "channel"
	Group        MentionKind = "usergroup"
	Broadcast    MentionKind = "broadcast" // its ID and name are here, channel or everyone
)

// Mention is an @name or #name that Slack makes a link of.
type Mention struct {
	Kind MentionKind
	ID   string
	Name string // bare
}

// Options say how Markdown becomes messages. With the zero value nobody is pinged.
type Options struct {
	// Resolve looks up "@ana" or "#ops", once each. The zero Mention leaves it as text.
	Resolve func(typed string) (Mention, error)
	// MassPings lets @here, @channel and @everyone ping.
	MassPings bool
	// InertLinks sends addresses as code, and defanged in Text, so that Slack fetches none.
	InertLinks bool
	// Prefix is plain text that each message starts with.
	Prefix string
	// LastAsText makes the last message one without blocks, as an upload's comment must be.
	LastAsText bool
}

// Part is one Slack message. Send both Text and Blocks where the method takes both.
type Part struct {
	Text     string          `json:"text"`             // mrkdwn, which notifications show
	Blocks   json.RawMessage `json:"blocks,omitempty"` // one rich_text block, which is exact
	Markdown string          `json:"markdown"`         // how it reads back
}

// Composed is Markdown made ready for Slack.
type Composed struct {
	Parts      []Part    // in order; none if the Markdown is blank
	Pings      []Mention // people, groups and broadcasts, each once
	Links      []string  // full targets, each once, also of addresses in code
	Unresolved []string  // @names that stayed text
}

// Compose converts Markdown into as many messages as its length needs.
// Its only errors are those of Options.Resolve.
func Compose(markdown string, options Options) (Composed, error) {
	linker := linker{Options: options, known: map[string]Mention{}}
	paragraphs := parse(markdown)
	for i := range paragraphs {
		paragraphs[i].spans = linker.link(paragraphs[i].spans)
	}
	if linker.err != nil {
		return Composed{}, linker.err
	}
	composed := Composed{Pings: linker.pings, Links: distinct(linker.links), Unresolved: distinct(linker.unresolved)}
	names := mentionNames{}
	for _, mention := range linker.known {
		names[mention.ID] = mention.Name
	}
	prefix := plain(options.Prefix)
	prefix.inert = options.InertLinks
	for _, message := range split(paragraphs, MaxText-min(prefix.size()+len("\n"), maxPrefix)) {
		message = prefixed(message, prefix)
		blocks := richText(message)
		composed.Parts = append(composed.Parts, Part{
			Text:     fallback(message),
			Blocks:   blocks,
			Markdown: Markdown(`{"blocks":`+string(blocks)+`}`, names),
		})
	}
	if last := len(composed.Parts) - 1; options.LastAsText && last >= 0 {
		text := composed.Parts[last].Text
		composed.Parts[last] = Part{Text: text, Markdown: Text(text, names)}
	}
	return composed, nil
}

// Literal returns the blocks that show text exactly as it is.
func Literal(text string) json.RawMessage {
	return richText([]paragraph{{spans: []span{plain(text)}}})
}

func prefixed(message []paragraph, prefix span) []paragraph {
	message[0].gap = false
	switch {
	case prefix.text == "":
	case message[0].kind == prose:
		message[0].spans = slices.Insert(slices.Clip(message[0].spans), 0, prefix.with(prefix.text+" "))
	default:
		message = slices.Insert(message, 0, paragraph{spans: []span{prefix}})
	}
	return message
}

type mentionNames map[string]string

func (n mentionNames) Person(id string) string       { return n[id] }
func (n mentionNames) Conversation(id string) string { return n[id] }
func (n mentionNames) Group(id string) string        { return n[id] }

type paragraphKind uint8

const (
	prose paragraphKind = iota
	quote
	listItem
	codeBlock
)

// paragraph is one of the flat pieces of which Slack builds a message.
type paragraph struct {
	kind     paragraphKind
	spans    []span
	gap      bool // a blank line comes before it
	inQuote  bool // of a list item or code
	indent   int
	number   int // of an item in an ordered list
	language string
}

// span is a piece of text, or with a target a link, an emoji or a mention.
type span struct {
	run
	kind    string // the type of its rich_text element
	target  string
	literal bool // escaped in the source, so never part of a mention
	inert   bool // Slack must find no address in it
}

const (
	textSpan  = "text"
	linkSpan  = "link"
	emojiSpan = "emoji"
)

func plain(text string) span { return span{run: run{text: text}, kind: textSpan} }

// with returns a piece of text that looks like s.
func (s span) with(text string) span {
	return span{run: run{text, s.style}, kind: textSpan, literal: s.literal, inert: s.inert}
}

// merged joins neighbours that differ only in their text, and drops empty text.
func merged(spans []span) (joined []span) {
	spans = slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.kind == textSpan && s.text == "" })
	for len(spans) > 0 {
		first, count := spans[0], 1
		var text strings.Builder
		text.WriteString(first.text)
		for ; count < len(spans) && first.kind == textSpan && spans[count].kind == textSpan && spans[count].with("") == first.with(""); count++ {
			text.WriteString(spans[count].text)
		}
		first.text = text.String()
		joined, spans = append(joined, first), spans[count:]
	}
	return joined
}
