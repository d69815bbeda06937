package markup

import (
	"encoding/json"
	"strconv"
	"strings"

	"slackhand/helper/internal/plaintext"
)

// element is any node of a rich_text block.
type element struct {
	Type      string     `json:"type"`
	Elements  []*element `json:"elements,omitempty"`
	Text      string     `json:"text,omitempty"`
	URL       string     `json:"url,omitempty"`
	UserID    string     `json:"user_id,omitempty"`
	ChannelID string     `json:"channel_id,omitempty"`
	GroupID   string     `json:"usergroup_id,omitempty"`
	Range     string     `json:"range,omitempty"`
	Name      string     `json:"name,omitempty"`
	SkinTone  int        `json:"skin_tone,omitempty"`
	Style     any        `json:"style,omitempty"` // a list's name, or a leaf's flags
	Indent    int        `json:"indent,omitempty"`
	Offset    int        `json:"offset,omitempty"`
	Border    int        `json:"border,omitempty"`
	Language  string     `json:"language,omitempty"`
}

var elementTypes = [...]string{prose: "rich_text_section", quote: "rich_text_quote", listItem: "rich_text_list", codeBlock: "rich_text_preformatted"}

// richText encodes one message as a list of one rich_text block.
func richText(message []paragraph) json.RawMessage {
	block := &element{Type: "rich_text"}
	var last *element
	add := func(next *element) { last, block.Elements = next, append(block.Elements, next) }
	for i, p := range message {
		before := message[max(i-1, 0)]
		continues := i > 0 && p.continues(before)
		// Slack breaks the line around a list, a quote or code. All other breaks are text.
		switch {
		case i == 0:
		case before.kind == prose || continues && p.kind == quote:
			last.Elements = append(last.Elements, plain(p.separator()).element())
		case p.gap && !p.isQuoted() || p.gap && !before.isQuoted():
			add(&element{Type: elementTypes[prose], Elements: []*element{plain("\n").element()}})
			continues = p.kind == prose
		}
		if !continues {
			add(p.container())
		}
		if p.kind == listItem {
			last.Elements = append(last.Elements, &element{Type: elementTypes[prose], Elements: p.leaves()})
		} else {
			last.Elements = append(last.Elements, p.leaves()...)
		}
	}
	encoded, _ := json.Marshal([]*element{block}) // strings and numbers always encode
	return encoded
}

func (p paragraph) isQuoted() bool { return p.kind == quote || p.inQuote }

// continues reports whether p goes into the same element as the paragraph before it.
func (p paragraph) continues(before paragraph) bool {
	if p.kind == listItem && before.kind == listItem {
		return p.indent == before.indent && p.inQuote == before.inQuote && (p.number == 0 && before.number == 0 || before.number > 0 && p.number == before.number+1)
	}
	return p.kind == before.kind && p.kind != codeBlock
}

func (p paragraph) separator() string {
	if p.gap {
		return "\n\n"
	}
	return "\n"
}

func (p paragraph) container() *element {
	container := &element{Type: elementTypes[p.kind], Indent: p.indent, Language: p.language}
	if p.inQuote {
		container.Border = 1
	}
	switch {
	case p.number > 0:
		container.Style, container.Offset = "ordered", p.number-1
	case p.kind == listItem:
		container.Style = "bullet"
	}
	return container
}

func (p paragraph) leaves() (leaves []*element) {
	if len(p.spans) == 0 { // Slack refuses an empty element
		return []*element{plain(" ").element()}
	}
	for _, piece := range p.spans {
		leaves = append(leaves, piece.element())
	}
	return leaves
}

func (s span) element() *element {
	leaf := &element{Type: s.kind, Text: s.text}
	switch MentionKind(s.kind) {
	case linkSpan:
		leaf.URL = s.target
	case Person:
		leaf.UserID = s.target
	case Conversation:
		leaf.ChannelID = s.target
	case Group:
		leaf.GroupID = s.target
	case Broadcast:
		leaf.Range = s.target
	case emojiSpan:
		name, tone, _ := strings.Cut(s.target, "::skin-tone-")
		leaf.Name = name
		leaf.SkinTone, _ = strconv.Atoi(tone)
	}
	flags := map[string]bool{}
	for _, known := range styles {
		if s.style&known.style != 0 {
			flags[known.name] = true
			leaf.Style = flags
		}
	}
	return leaf
}

// fallback encodes one message as mrkdwn.
func fallback(message []paragraph) string {
	var out strings.Builder
	var markers listMarkers
	for i, p := range message {
		runs := make([]run, len(p.spans))
		for i, piece := range p.spans {
			runs[i] = run{piece.mrkdwn(), piece.style}
		}
		text := styled(runs, 0, asMrkdwn)
		switch p.kind {
		case listItem:
			text = markers.item(p.indent, p.number, "• ", text)
		case codeBlock:
			text = "```\n" + text + "\n```"
		}
		if p.isQuoted() {
			text = "&gt; " + strings.ReplaceAll(text, "\n", "\n&gt; ")
		}
		if i > 0 {
			out.WriteString(p.separator())
		}
		out.WriteString(text)
	}
	return out.String()
}

var targetEscapes = strings.NewReplacer("|", "%7C", " ", "%20")

func (s span) mrkdwn() string {
	switch MentionKind(s.kind) {
	case linkSpan:
		return "<" + plaintext.Join("|", Escape(targetEscapes.Replace(s.target)), Escape(s.text)) + ">"
	case Person:
		return "<@" + s.target + ">"
	case Conversation:
		return "<#" + s.target + ">"
	case Group:
		return "<!subteam^" + s.target + ">"
	case Broadcast:
		return "<!" + s.target + ">"
	case emojiSpan:
		return ":" + s.target + ":"
	}
	if s.inert {
		return Escape(Defang(s.text))
	}
	return Escape(s.text)
}
