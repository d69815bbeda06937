package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"slackhand/helper/internal/plaintext"
)

const typedName = `[@#][\pL\pN_][\pL\pM\pN_.-]*`

var linkable = plaintext.Pattern(`(?i:https?://)|` + typedName + `|:(?:[0-9_+-]{0,9}[a-z][a-z0-9_+-]{0,99}|[+-]1|100)(?:::skin-tone-[2-6])?:`)

// linker finds the addresses, mentions and emoji in text, and notes them.
type linker struct {
	Options
	known      map[string]Mention
	pings      []Mention
	links      []string
	unresolved []string
	err        error
}

func (l *linker) link(spans []span) (linked []span) {
	before := ' '
	for _, piece := range merged(spans) {
		if piece.kind == textSpan && !piece.literal {
			linked = l.scan(linked, piece, before)
		} else {
			linked = append(linked, piece)
		}
		before = lastRune(piece.text)
	}
	var out []span
	for _, piece := range linked {
		piece.inert, piece.literal = l.InertLinks, false
		if piece.kind != linkSpan || !l.InertLinks {
			out = append(out, piece)
			continue
		}
		address := piece.with(piece.target)
		if address.style |= code; piece.text == "" || piece.text == piece.target {
			out = append(out, address)
		} else {
			out = append(out, piece.with(piece.text+" ("), address, piece.with(")"))
		}
	}
	out = merged(out)
	for _, piece := range out {
		if l.links = append(l.links, Addresses(piece.text)...); piece.kind == linkSpan {
			l.links = append(l.links, piece.target)
		}
	}
	return out
}

// scan appends piece to spans, cut around all that it finds.
func (l *linker) scan(spans []span, piece span, before rune) []span {
	text, written := piece.text, 0
	for next := 0; ; {
		at := linkable().FindStringIndex(text[next:])
		if at == nil {
			return append(spans, piece.with(text[written:]))
		}
		start, end := next+at[0], next+at[1]
		if start > 0 {
			before = lastRune(text[:start])
		}
		found := span{run: run{style: piece.style}}
		switch text[start] {
		case ':':
			if strings.HasPrefix(text[end:], "//") { // the colon before an address, and its scheme
				end = start + 1
			} else if !isASCIIWord(before) && (before != ':' || start == written) && !isASCIIWord(firstRune(text[end:])) {
				found.kind, found.target = emojiSpan, text[start+1:end-1]
			}
		case '@', '#':
			mention, typed := l.mentionAt(text, start, end, before)
			found.kind, found.target, end = string(mention.Kind), mention.ID, start+len(typed)
		default:
			end = start + addressLength(text[start:])
			if isAddress(text[start:end]) && plain(text[start:end]).size() <= maxLink {
				found.kind, found.target = linkSpan, text[start:end]
			}
			if label, closed := bracketed(text[end:]); closed && found.kind != "" && start > written && before == '<' {
				found.text, start, end = strings.TrimPrefix(label, "|"), start-1, end+len(label)+1
			}
		}
		if next = end; found.kind != "" {
			spans, written = append(spans, piece.with(text[written:start]), found), end
		}
	}
}

// bracketed returns what stands between an address and its closing bracket: nothing, or as in Slack's own <https://…|label>.
func bracketed(after string) (label string, closed bool) {
	const longest = 90 // escaped, it fits beside the longest link and prefix
	label, _, closed = strings.Cut(after[:min(len(after), longest)], ">")
	return label, closed && (label == "" || label[0] == '|' && !strings.ContainsAny(label, "<\n"))
}

func isASCIIWord(char rune) bool { return char < utf8.RuneSelf && isWord(char) }

// isScopedName tells @types/node and @ana@host from a mention by what follows the name.
func isScopedName(after string) bool {
	return len(after) > 1 && (after[0] == '/' || after[0] == '@') && isWord(firstRune(after[1:]))
}

// mentionAt passes over a name that is part of something else, such as an email address or a path.
func (l *linker) mentionAt(text string, start, end int, before rune) (Mention, string) {
	if isASCIIWord(before) || strings.ContainsRune(`/\.&=@#`, before) || isScopedName(text[end:]) {
		return Mention{}, text[start:end]
	}
	return l.mention(strings.TrimRight(text[start:end], "._-"), before)
}

// mention also returns how much of typed it took for the name.
func (l *linker) mention(typed string, before rune) (Mention, string) {
	var found Mention
	if before != '<' { // Slack's own <@U1> is text like any other
		found = l.resolve(typed)
		// A script without spaces runs on after a name, as in @anaさん.
		if end := strings.IndexFunc(typed, isUnspaced); found.Kind == "" && end > 1 {
			typed = typed[:end]
			found = l.resolve(typed)
		}
	}
	switch {
	case found.Kind == "" && typed[0] == '@':
		l.unresolved = append(l.unresolved, typed)
	case found.Kind != "" && found.Kind != Conversation && !slices.Contains(l.pings, found):
		l.pings = append(l.pings, found)
	}
	return found, typed
}

func isUnspaced(char rune) bool {
	return unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func (l *linker) resolve(typed string) Mention {
	switch name := strings.ToLower(typed); {
	case name == "@here" || name == "@channel" || name == "@everyone":
		if l.MassPings {
			return Mention{Broadcast, name[1:], name[1:]}
		}
		return Mention{}
	case l.Resolve == nil || l.err != nil || !strings.ContainsFunc(typed, unicode.IsLetter): // #123 is an issue
		return Mention{}
	}
	found, asked := l.known[typed]
	if !asked {
		found, l.err = l.Resolve(typed)
		l.known[typed] = found
	}
	return found
}
