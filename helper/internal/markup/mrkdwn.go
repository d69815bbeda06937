package markup

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var (
	unescaper = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	escaper   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// Escape makes text safe to send as mrkdwn: nothing in it becomes a mention or a labelled link.
func Escape(text string) string { return escaper.Replace(text) }

func unescape(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return unescaper.Replace(text)
}

// mrkdwn renders Slack's own text format.
func (r *reader) mrkdwn(text string) string {
	if !strings.ContainsAny(text, "<&*~`") {
		return text
	}
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "```")
		inside, after, closed := strings.Cut(rest, "```")
		if !closed || strings.TrimSpace(inside) == "" {
			r.prose(&out, text)
			return out.String()
		}
		r.prose(&out, before)
		if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteByte('\n')
		}
		out.WriteString(fenced(r.entities(strings.TrimSuffix(strings.TrimPrefix(inside, "\n"), "\n"), true), ""))
		if text = after; text != "" && text[0] != '\n' {
			out.WriteByte('\n')
		}
	}
}

func (r *reader) prose(out *strings.Builder, text string) {
	for line := range strings.Lines(text) {
		if !r.forSearch {
			line = doubled(doubled(line, '*'), '~')
		}
		for line != "" {
			before, rest, _ := strings.Cut(line, "`")
			inside, after, closed := strings.Cut(rest, "`")
			if !closed {
				out.WriteString(r.entities(line, false))
				break
			}
			out.WriteString(r.entities(before, false) + "`" + r.entities(inside, true) + "`")
			line = after
		}
	}
}

// doubled turns *bold* and ~struck~ into Markdown's forms. Marks count only at
// the edges of words, and outside code and links.
func doubled(line string, mark byte) string {
	if strings.IndexByte(line, mark) < 0 {
		return line
	}
	var out strings.Builder
	written, opened, lastAngle := 0, -1, strings.LastIndexByte(line, '>')
	for i := 0; i < len(line); i++ {
		switch char := line[i]; {
		case char == '`':
			i += strings.IndexByte(line[i+1:], '`') + 1
		case char == '<' && i < lastAngle:
			i += strings.IndexByte(line[i:], '>')
		case char == mark:
			before, after := lastRune(line[:i]), firstRune(line[i+1:])
			switch {
			case before == rune(mark) || after == rune(mark):
			case opened >= 0 && !unicode.IsSpace(before) && !isWord(after):
				out.WriteString(line[written:opened] + string(mark) + line[opened:i] + string(mark))
				written, opened = i, -1
			case opensEmphasis(before) && !unicode.IsSpace(after):
				opened = i
			}
		}
	}
	return out.String() + line[written:]
}

// opensEmphasis leaves out the punctuation of paths and patterns, such as src/*.go.
func opensEmphasis(before rune) bool { return !isWord(before) && !strings.ContainsRune(`/\.=`, before) }

// entities renders what stands in angle brackets, and unescapes the rest.
func (r *reader) entities(text string, inCode bool) string {
	var out strings.Builder
	for {
		head, rest, closed := strings.Cut(text, ">")
		if !closed {
			return out.String() + unescape(text)
		}
		if start := strings.LastIndexByte(head, '<'); start < 0 {
			out.WriteString(unescape(head) + ">")
		} else {
			out.WriteString(unescape(head[:start]) + r.entity(unescape(head[start+1:]), inCode))
		}
		text = rest
	}
}

func (r *reader) entity(inside string, inCode bool) string {
	target, label, _ := strings.Cut(inside, "|")
	command, argument, _ := strings.Cut(target, "^")
	scheme, _, hasScheme := strings.Cut(target, ":")
	switch {
	case strings.HasPrefix(target, "@"):
		return r.mention(Person, target[1:], label)
	case strings.HasPrefix(target, "#"):
		return r.mention(Conversation, target[1:], label)
	case command == "!subteam":
		return r.mention(Group, argument, label)
	case command == "!date":
		seconds, _, _ := strings.Cut(argument, "^")
		return date(seconds, label)
	case command == "!here" || command == "!channel" || command == "!everyone" || command == "!group":
		return "@" + command[1:]
	case strings.HasPrefix(target, "!") && label != "":
		return label
	case !hasScheme || scheme == "" || strings.ContainsAny(scheme, " \n") || strings.HasPrefix(target, scheme+"::"):
		return "<" + inside + ">" // a bot did not escape it
	case inCode && isSpelledOut(target, label):
		return cmp.Or(label, target)
	}
	return r.link(target, label)
}

// mention prefers today's name to the label, which is the name at the time of writing.
func (r *reader) mention(kind MentionKind, id, label string) string {
	if r.forSearch {
		return " " + id + " "
	}
	var name string
	switch {
	case r.names == nil:
	case kind == Person:
		name = r.names.Person(id)
	case kind == Group:
		name = r.names.Group(id)
	default:
		name = r.names.Conversation(id)
	}
	sigil := "@"
	if kind == Conversation {
		sigil = "#"
	}
	return sigil + strings.TrimPrefix(cmp.Or(name, label, id), sigil)
}

// link hides no target: it gives the label alone only where that spells the target out.
func (r *reader) link(target, label string) string {
	switch {
	case target == "":
		return label
	case label == "" || target == "https://"+label:
		return target
	case isSpelledOut(target, label):
		return label
	}
	return "[" + label + "](" + target + ")"
}

// isSpelledOut reports whether Slack made the link from an address that was typed.
func isSpelledOut(target, label string) bool {
	scheme, found := strings.CutSuffix(target, label)
	return label == "" || found && (scheme == "" || scheme == "http://" || scheme == "https://" || scheme == "mailto:" || scheme == "tel:")
}

func date(seconds, fallback string) string {
	epoch, err := strconv.ParseInt(seconds, 10, 64)
	if fallback != "" || err != nil {
		return cmp.Or(fallback, seconds)
	}
	return time.Unix(epoch, 0).UTC().Format("2006-01-02 15:04 UTC")
}
