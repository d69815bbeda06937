package markup

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// split fills messages whose mrkdwn is at most limit long. It cuts between
// paragraphs where it can, so that code and lists stay whole; a paragraph that
// is cut goes on in the same form.
func split(paragraphs []paragraph, limit int) (messages [][]paragraph) {
	var message []paragraph
	room := limit
	for _, p := range paragraphs {
		head, tail, used := p.cut(room)
		for ; used > room; head, tail, used = p.cut(room) {
			if _, _, alone := p.cut(limit); alone > limit && room > limit/4 && head != nil {
				p.spans = head
				message = append(message, p)
				if p.spans = tail; p.kind == listItem {
					p = paragraph{spans: tail} // a second marker would make it two items
				}
			}
			messages, message, room = append(messages, message), nil, limit
		}
		message, room = append(message, p), room-used
	}
	if message != nil {
		messages = append(messages, message)
	}
	return messages
}

// cut parts the spans that fit into room from the rest. used is above room unless all fit.
func (p paragraph) cut(room int) (head, tail []span, used int) {
	perLine := 0
	if p.isQuoted() {
		perLine += len("&gt; ")
	}
	if p.kind == listItem {
		perLine += (p.indent + 1) * len("999999999. ")
	}
	used = len("\n\n") + perLine
	if p.kind == codeBlock {
		used += 2 * (len("```\n") + perLine)
	}
	size := func(s span) int { return s.size() + perLine*strings.Count(s.text, "\n") }
	for i, piece := range p.spans {
		// No character takes more than four bytes, so longer text need not be measured.
		if len(piece.text) <= 4*room && used+size(piece) <= room {
			used += size(piece)
			continue
		}
		head, tail = slices.Clone(p.spans[:i]), slices.Clone(p.spans[i:])
		if piece.kind == textSpan {
			left := max(room-used, 0)
			fits := min(len(piece.text), 4*left)
			for needs := size(piece.with(piece.text[:fits])); needs > left && fits > 0; needs = size(piece.with(piece.text[:fits])) {
				fits = fits * left / needs
			}
			first, rest := breakAt(piece.text, fits, i == 0)
			head, tail[0] = append(head, piece.with(first)), piece.with(rest)
		}
		return merged(head), merged(tail), room + 1
	}
	return p.spans, nil, used
}

// breakAt cuts text at or before end: at a line's end if one is near, else after a word, else between characters.
func breakAt(text string, end int, mustTake bool) (first, rest string) {
	if at := strings.LastIndexByte(text[:min(end+1, len(text))], '\n'); at > end/2 {
		return text[:at], text[at+1:]
	}
	if at := strings.LastIndexByte(text[:end], ' '); at > end/2 || !mustTake && end < 100 {
		return text[:at+1], text[at+1:]
	}
	for end > 0 && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], text[end:]
}

// size is the most that the span adds to a message's mrkdwn.
func (s span) size() (units int) {
	for _, char := range s.mrkdwn() {
		units += utf16.RuneLen(char)
	}
	if s.style != 0 {
		units += 2 * len(styles)
	}
	return units
}
